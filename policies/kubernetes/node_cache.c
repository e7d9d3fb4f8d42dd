#include "policies/kubernetes/node_cache.h"

void node_cache_init(KubeNodeCache *cache, const Cluster *cluster)
{
    *cache = (KubeNodeCache){.nodes = g_new0(KubeNodeInfo, cluster->nodes.count),
                             .min_priorities = g_new(int32_t, cluster->nodes.count)};
    node_pool_init(&cache->node_pool, cluster);
    for (int32_t node = 0; node < cluster->nodes.count; node++)
        cache->min_priorities[node] = INT32_MAX;
}

void node_cache_clear(KubeNodeCache *cache)
{
    for (int32_t node = 0; node < cache->node_pool.cluster->nodes.count; node++) {
        ARRAY_FREE(cache->nodes[node].bound_pods);
        ARRAY_FREE(cache->nodes[node].nominated_pods);
    }
    node_pool_clear(&cache->node_pool);
    g_free(cache->nodes);
    g_free(cache->min_priorities);
    ARRAY_FREE(cache->released_nodes);
}

/* Called after adding `pod` to `bound_pods` (`sign` is 1) or removing it (`sign` is -1). */
static void update_node_totals(KubeNodeCache *cache, const Pod *pod, int32_t sign)
{
    KubeNodeInfo *node_info = &cache->nodes[pod->node];
    const Pods *pods = &node_info->bound_pods;
    node_info->zero_cpu_pod_count += pod->requests.millicpus ? 0 : sign;
    node_info->zero_memory_pod_count += pod->requests.memory_mib ? 0 : sign;
    cache->min_priorities[pod->node] =
        pods->count ? pods->data[pods->count - 1]->priority : INT32_MAX;
    node_pool_add_free(&cache->node_pool, pod->node, pod->requests, -sign);
}

void node_cache_add_pod(KubeNodeCache *cache, Pod *pod)
{
    KubeNodeInfo *node_info = &cache->nodes[pod->node];
    if (pod->state == POD_NOMINATED) {
        ARRAY_PUSH(node_info->nominated_pods, pod);
        return;
    }
    int32_t pod_index = node_info->bound_pods.count;
    while (pod_index > 0 && node_info->bound_pods.data[pod_index - 1]->priority < pod->priority)
        pod_index--;
    ARRAY_INSERT(node_info->bound_pods, pod_index, pod);
    update_node_totals(cache, pod, 1);
}

void node_cache_remove_pod(KubeNodeCache *cache, const Pod *pod)
{
    KubeNodeInfo *node_info = &cache->nodes[pod->node];
    Pods *pods = pod->state == POD_BOUND ? &node_info->bound_pods : &node_info->nominated_pods;
    int32_t pod_index = pods->count - 1;
    while (pods->data[pod_index] != pod)
        pod_index--;
    ARRAY_REMOVE(*pods, pod_index);
    if (pod->state == POD_BOUND)
        update_node_totals(cache, pod, -1);
}

void node_cache_mark_node_released(KubeNodeCache *cache, int32_t node)
{
    if (!cache->nodes[node].is_released)
        ARRAY_PUSH(cache->released_nodes, node);
    cache->nodes[node].is_released = true;
}

void node_cache_reset_released_nodes(KubeNodeCache *cache)
{
    FOR_EACH (node, cache->released_nodes)
        cache->nodes[*node].is_released = false;
    cache->released_nodes.count = 0;
}
