/* Validates objects against the API schema, as Kueue and the Kubernetes API server would. */
#pragma once

#include "policies/kueue/manifests/api_schema.h"

/* Also inserts Kueue's defaults into `object`, removes its null fields, and reports its unmodelled
 * fields to `diagnostics`. `object->key` is the object's name. */
[[nodiscard]] bool manifest_validate_object(const ApiKind *kind, ConfigNode *object,
                                            Scenario *diagnostics, Error *error);

/* Returns nullptr if the YAML type of `value` is valid for a field of `type`. Otherwise returns an
 * error message, which the caller prefixes with the value. */
const char *manifest_describe_type_mismatch(const ConfigNode *value, ApiFieldType type);
