/* Evaluates validated Kubernetes label selectors. */
#pragma once

#include "policies/kueue/manifests/fields.h"

/* Returns whether the map `labels`, which may be nullptr, contains all `required_labels`. */
bool labels_contain_all(const ConfigNode *labels, ManifestItems required_labels);

/* `namespace_object` is nullptr if the manifests do not define the Namespace. As in Kubernetes, a
 * nullptr `selector` matches nothing and an empty one matches everything. */
bool label_selector_matches_namespace(const ConfigNode *selector, const char *namespace_name,
                                      const ConfigNode *namespace_object);

/* Returns whether `selector` tests a label that cannot be derived from the namespace's name. */
bool label_selector_needs_namespace_object(const ConfigNode *selector);
