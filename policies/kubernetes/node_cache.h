/* The scheduler's cache of nodes: their free resources, and their bound and nominated pods. */
#pragma once

#include "policies/kubernetes/kube_job.h"

typedef struct {
    Pods bound_pods; /* by descending priority, and then in order of binding */
    Pods nominated_pods;
    int32_t zero_cpu_pod_count, zero_memory_pod_count; /* of the bound pods, by their requests */
    bool is_released; /* the node is in KubeNodeCache.released_nodes */
} KubeNodeInfo;

typedef struct {
    NodePool node_pool; /* counts only the bound pods */
    KubeNodeInfo *nodes;
    /* By node: the minimum priority of its bound pods, or INT32_MAX. It is a separate array because
     * preemption scans it for all nodes. */
    int32_t *min_priorities;
    /* The nodes on which resources were released since the end of the last pass. A pod that was
     * unschedulable in that pass can fit only on a released node. */
    IndexArray released_nodes;
} KubeNodeCache;

void node_cache_init(KubeNodeCache *cache, const Cluster *cluster);
void node_cache_clear(KubeNodeCache *cache);

/* For adding and removing, `pod->node` must be set and `pod->state` must be POD_BOUND or
 * POD_NOMINATED. */
void node_cache_add_pod(KubeNodeCache *cache, Pod *pod);
void node_cache_remove_pod(KubeNodeCache *cache, const Pod *pod);

void node_cache_mark_node_released(KubeNodeCache *cache, int32_t node);
void node_cache_reset_released_nodes(KubeNodeCache *cache);
