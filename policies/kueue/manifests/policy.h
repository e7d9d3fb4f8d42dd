/* A loaded Kueue policy: the scheduler's input, and the data that the diagnostics need in addition.
 * The policy is immutable once loaded. */
#pragma once

#include "policies/kueue/config.h"
#include "policies/kueue/manifests/queue_gpu_limits.h"
#include "sim/config/tree/config_node.h"

typedef struct {
    KueueConfig config;
    KueueRoutes routes;
    QueueGpuLimits *gpu_limits; /* parallel to `config.cluster_queues` */
    /* The validated object tree, which the scenario's tree owns. Except for Nodes, object i of a
     * kind corresponds to item i of that kind's array in `config`. The flavors and Cohorts that
     * have no object are at the end of their arrays. */
    const ConfigNode *objects;
} KueuePolicy;

void kueue_policy_clear(KueuePolicy *policy);

const ConfigNode *kueue_get_queue_spec(const KueuePolicy *policy, int32_t queue_index);
/* Returns nullptr if the flavor has no ResourceFlavor object. */
const ConfigNode *kueue_get_flavor_spec(const KueuePolicy *policy, int32_t flavor_index);
