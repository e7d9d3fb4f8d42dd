/* Builds the object tree, {kind: {key: object}}, from the scenario's `policy` section. An object's
 * key is its name, or "namespace/name" if its kind is namespaced. The object of a singleton kind is
 * stored directly under the kind. */
#pragma once

#include "sim/config/tree/config_node.h"
#include "sim/model/scenario.h"

/* Returns whether `policy_section` has the key `kueue`, or its `preset` is a path to manifests. */
bool is_kueue_policy(const ConfigNode *policy_section);

/* Reads the files that `policy_section` names, applies its inline objects and patches, and
 * validates every object. The tree replaces the content of `policy_section`, under the key `kueue`,
 * so the section no longer depends on any file. Returns the tree, or nullptr on error. */
[[nodiscard]] ConfigNode *object_tree_build(ConfigNode *policy_section, Scenario *diagnostics,
                                            Error *error);
