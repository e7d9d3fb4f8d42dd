/* Queries on a validated Node object. A nullptr `node` has no labels and is not schedulable. */
#pragma once

#include "policies/kueue/manifests/fields.h"

/* The kubelet's default maxPods. */
constexpr int DEFAULT_PODS_PER_NODE = 110;
/* Allocatable amounts are clamped to this value, so that sums over all nodes cannot overflow. */
constexpr int64_t MAX_ALLOCATABLE = INT64_C(1) << 44;

/* Returns `status.allocatable` in the unit of `resource`. The default is 0, except for pods. */
int64_t node_object_get_allocatable(const ConfigNode *node, KueueResource resource);

/* Returns whether `node` is Ready and not cordoned. */
bool node_object_is_schedulable(const ConfigNode *node);

/* Returns whether pods that are assigned a flavor can run on `node`. `flavor_spec` is nullptr for a
 * flavor without a ResourceFlavor object, which matches no node. */
bool node_object_matches_flavor(const ConfigNode *node, const ConfigNode *flavor_spec);
