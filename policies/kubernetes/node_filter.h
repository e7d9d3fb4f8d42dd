/* The filter phase: whether a pod is feasible on a node. The functions are inline because scoring
 * and preemption call them for each node. */
#pragma once

#include "policies/kubernetes/node_cache.h"

typedef enum : uint8_t {
    FILTER_WITH_ALL_PODS,
    FILTER_WITHOUT_LOWER_PRIORITIES, /* as if bound pods of lower priority were preempted */
} NodeFilterMode;

/* Returns the resources that remain on `node` after adding `pod`; the amounts may be negative.
 * Nominated pods count as bound unless their priority is lower than that of `pod`. */
static inline Resources node_filter_get_remaining_resources(const KubeNodeCache *cache,
                                                            const Pod *pod,
                                                            const ZoneRequest *zone_request,
                                                            int32_t node, NodeFilterMode mode)
{
    const KubeNodeInfo *node_info = &cache->nodes[node];
    Resources remaining_resources = resources_add(node_pool_get_free(&cache->node_pool, node),
                                                  pod_get_requests(pod, zone_request), -1);
    FOR_EACH (nominated_pod, node_info->nominated_pods)
        if ((*nominated_pod)->priority >= pod->priority)
            remaining_resources =
                resources_add(remaining_resources, (*nominated_pod)->requests, -1);
    if (mode == FILTER_WITHOUT_LOWER_PRIORITIES)
        for (int32_t i = node_info->bound_pods.count - 1;
             i >= 0 && node_info->bound_pods.data[i]->priority < pod->priority; i--)
            remaining_resources =
                resources_add(remaining_resources, node_info->bound_pods.data[i]->requests, 1);
    return remaining_resources;
}

static inline bool resources_are_non_negative(Resources resources)
{
    return resources_cover(resources, (Resources){});
}

static inline bool pods_contain_job(const Pods *pods, const KubeJob *job)
{
    FOR_EACH (pod, *pods)
        if ((*pod)->job == job)
            return true;
    return false;
}

/* `zone_request` is the result of kube_job_find_zone_request for the zone of `node`. */
static inline bool node_filter_passes_in_zone(const KubeNodeCache *cache, const Pod *pod,
                                              const ZoneRequest *zone_request, int32_t node,
                                              NodeFilterMode mode)
{
    if (!resources_are_non_negative(
            node_filter_get_remaining_resources(cache, pod, zone_request, node, mode)))
        return false;
    if (zone_request->placement.may_share_nodes || !pod->job->zone_request)
        return true;
    /* Anti-affinity among the pods of the job. */
    return !pods_contain_job(&cache->nodes[node].bound_pods, pod->job) &&
           !pods_contain_job(&cache->nodes[node].nominated_pods, pod->job);
}

static inline bool node_filter_passes(const KubeNodeCache *cache, const Pod *pod, int32_t node,
                                      NodeFilterMode mode)
{
    const ZoneRequest *zone_request =
        kube_job_find_zone_request(pod->job, cache->node_pool.locations[node].zone);
    return zone_request && node_filter_passes_in_zone(cache, pod, zone_request, node, mode);
}
