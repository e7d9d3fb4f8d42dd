/* Accessors for the fields of Kubernetes objects in the configuration tree. A `map` or `spec`
 * parameter may be nullptr, which is treated as an empty map. */
#pragma once

#include "policies/kueue/config.h"
#include "sim/config/tree/config_node.h"

/* The children of a list or map node, borrowed from that node. */
typedef typeof((ConfigNode){}.items) ManifestItems;

/* Returns the children of the value of `key`; an empty array if the key is absent. */
ManifestItems manifest_get_items(const ConfigNode *map, const char *key);
/* Follows the nullptr-terminated keys from `map`. Returns nullptr if any key is absent. */
const ConfigNode *manifest_get_nested(const ConfigNode *map, ...) G_GNUC_NULL_TERMINATED;

/* Returns whether the value of `key` is exactly `text`. */
bool manifest_field_equals(const ConfigNode *map, const char *key, const char *text);
/* Returns whether the value of `key` is a YAML 1.1 literal for true. */
bool manifest_field_is_true(const ConfigNode *map, const char *key);

/* `quantity` must be validated. manifest_parse_amount() returns the value in the unit of
 * `resource`. */
double manifest_parse_quantity(const ConfigNode *quantity);
int64_t manifest_parse_amount(const ConfigNode *quantity, KueueResource resource);

/* Returns the field of a ClusterQueue's or Cohort's `spec` that names its parent Cohort, or
 * nullptr. */
const ConfigNode *manifest_get_parent_cohort(const ConfigNode *spec);
