/* A net request is a request minus the usage that the workload could preempt within its
 * ClusterQueue. A request is feasible unless the bounds prove that it can neither fit nor find
 * preemption targets. */
#include "policies/kueue/scheduler/cycle/admission_bounds.h"

#include "policies/kueue/scheduler/cache/dominant_resource_share.h"
#include "policies/kueue/scheduler/preemption/preemption_policy.h"

struct AdmissionBounds {
    const ClusterQueue *queue;
    const ClusterQueueHeap *pending_queue;
    const PreemptionBounds *preemption_bounds;
    /* The remaining fields are valid while the versions of the usage and the pending queue sum to
     * `version`. */
    int64_t version;
    MinRequests min_net_requests; /* over the workloads that can become the head */
    bool has_reclaim_request;
    ReclaimRequest reclaim_request; /* for one single-flavor resource of `min_net_requests` */
};

AdmissionBounds *admission_bounds_new(const ClusterQueueHeap *pending_queue,
                                      const PreemptionBounds *preemption_bounds)
{
    AdmissionBounds *bounds = g_new(AdmissionBounds, 1);
    *bounds = (AdmissionBounds){.queue = cluster_queue_heap_get_cluster_queue(pending_queue),
                                .pending_queue = pending_queue,
                                .preemption_bounds = preemption_bounds,
                                .version = NONE};
    return bounds;
}

void admission_bounds_free(AdmissionBounds *bounds)
{
    g_free(bounds);
}

/* Whether, throughout a search for targets, the share of `queue` would be the larger of its current
 * share and the ReclaimRequest's. */
static bool is_preemptor_share_exact(const ClusterQueue *queue, const WorkloadInfo *workload_info,
                                     KueueResource resource, int32_t flavor_resource)
{
    const ResourceNode *node = queue->node;
    if (node->depth != 1 || may_preempt_within_queue(queue, workload_info->priority))
        return false;
    return !queue->needs_preemption_oracle ||
           (workload_info->resources == 1U << resource &&
            node->borrowing_count == (resource_node_get_excess(node, flavor_resource) > 0));
}

/* In is_resource_feasible(), is_group_feasible() and are_requests_feasible(), `workload_info` is
 * nullptr if `net_requests` summarises several classes. */
static bool is_resource_feasible(const AdmissionBounds *bounds, const MinRequests *net_requests,
                                 const WorkloadInfo *workload_info, KueueResource resource,
                                 int32_t flavor_resource)
{
    const ClusterQueue *queue = bounds->queue;
    if (net_requests->amounts[resource] <=
        resource_node_get_available_quota(queue->node, flavor_resource))
        return true;
    ReclaimRequest request;
    preemption_bounds_init_request(bounds->preemption_bounds, queue, net_requests, resource,
                                   flavor_resource, &request);
    if (!preemption_bounds_may_satisfy_request(bounds->preemption_bounds, queue, &request))
        return false;
    if (!workload_info || request.min_share == 0 ||
        !is_preemptor_share_exact(queue, workload_info, resource, flavor_resource))
        return true;
    double current_share = get_dominant_resource_share(queue->node);
    request.is_share_exact = true;
    request.min_share = MAX(request.min_share, current_share);
    return preemption_bounds_may_satisfy_request(bounds->preemption_bounds, queue, &request);
}

static ResourceSet get_requested_resources(const ResourceGroup *group, const MinRequests *requests)
{
    ResourceSet resources = 0;
    FOR_EACH_RESOURCE (resource, group->covered_resources)
        resources |= (ResourceSet)(requests->amounts[resource] > 0) << resource;
    return resources;
}

static bool is_group_feasible(const AdmissionBounds *bounds, const MinRequests *net_requests,
                              const WorkloadInfo *workload_info, const ResourceGroup *group)
{
    ResourceSet resources = get_requested_resources(group, net_requests);
    FOR_EACH (quotas, group->flavors) {
        bool is_feasible =
            workload_info && group->flavors.count > 1
                ? workload_info_check_flavor(workload_info, group, quotas->flavor) == FLAVOR_MATCHES
                : !quotas->flavor->spec->untolerated_taint;
        FOR_EACH_RESOURCE (resource, resources)
            is_feasible =
                is_feasible && is_resource_feasible(bounds, net_requests, workload_info, resource,
                                                    quotas->flavor_resources[resource]);
        if (is_feasible)
            return true;
    }
    return !resources;
}

static bool are_requests_feasible(const AdmissionBounds *bounds, const MinRequests *net_requests,
                                  const WorkloadInfo *workload_info)
{
    FOR_EACH (group, bounds->queue->resource_groups)
        if (group->is_no_fit_final &&
            !is_group_feasible(bounds, net_requests, workload_info, group))
            return false;
    return true;
}

static MinRequests compute_net_requests(const ClusterQueue *queue, const MinRequests *requests)
{
    const int64_t *preemptible_usage =
        get_preemptible_usage(queue, queue->spec->within_cluster_queue, requests->priority);
    if (!preemptible_usage)
        return *requests;
    MinRequests net_requests = {.priority = requests->priority};
    for (int resource = 0; resource < KUEUE_RESOURCE_COUNT; resource++)
        net_requests.amounts[resource] =
            MAX(requests->amounts[resource] - preemptible_usage[resource], 0);
    return net_requests;
}

/* Reads only the root of `tree`, so the cost does not grow with the number of classes. */
static void merge_net_requests(AdmissionBounds *bounds, const PendingTree *tree)
{
    const PendingTreeItem *items = tree->items.data;
    for (int32_t i = 0; i < tree->items.count;) {
        MinRequests priority_requests = items[i++].min_requests;
        for (;
             i < tree->items.count && items[i].min_requests.priority == priority_requests.priority;
             i++)
            min_requests_merge(&priority_requests, &items[i].min_requests);
        MinRequests net_requests = compute_net_requests(bounds->queue, &priority_requests);
        min_requests_merge(&bounds->min_net_requests, &net_requests);
    }
}

static void update_min_net_requests(AdmissionBounds *bounds)
{
    const PendingTrees *trees = cluster_queue_heap_get_trees(bounds->pending_queue);
    if (bounds->queue->spec->is_strict_fifo && !bounds->queue->afs) {
        const WorkloadHeap *first_heap = pending_tree_get_first_active_heap(&trees->data[0]);
        bounds->min_net_requests = compute_net_requests(bounds->queue, &first_heap->requests);
        return;
    }
    bounds->min_net_requests =
        (MinRequests){{INT64_MAX, INT64_MAX, INT64_MAX, INT64_MAX}, INT32_MIN};
    FOR_EACH (tree, *trees)
        merge_net_requests(bounds, tree);
}

static void update_reclaim_request(AdmissionBounds *bounds)
{
    bounds->has_reclaim_request = false;
    FOR_EACH (group, bounds->queue->resource_groups) {
        ResourceSet resources = get_requested_resources(group, &bounds->min_net_requests);
        if (!resources || !group->is_no_fit_final || group->flavors.count != 1)
            continue;
        KueueResource resource = __builtin_ctz(resources);
        preemption_bounds_init_request(
            bounds->preemption_bounds, bounds->queue, &bounds->min_net_requests, resource,
            group->flavors.data[0].flavor_resources[resource], &bounds->reclaim_request);
        bounds->has_reclaim_request = true;
        return;
    }
}

bool admission_bounds_has_feasible_workload(AdmissionBounds *bounds)
{
    const ClusterQueue *queue = bounds->queue;
    int64_t version = queue->usage_version + cluster_queue_heap_get_version(bounds->pending_queue);
    if (bounds->version != version) {
        bounds->version = version;
        update_min_net_requests(bounds);
        update_reclaim_request(bounds);
    }
    if (bounds->has_reclaim_request) {
        if (!preemption_bounds_may_satisfy_request(bounds->preemption_bounds, queue,
                                                   &bounds->reclaim_request))
            return false;
        if (!resource_set_has_multiple(queue->node->tree_resources))
            return true;
    }
    return are_requests_feasible(bounds, &bounds->min_net_requests, nullptr);
}

static bool is_item_feasible(void *user_data, const MinRequests *requests, const WorkloadHeap *heap)
{
    const AdmissionBounds *bounds = user_data;
    MinRequests net_requests = compute_net_requests(bounds->queue, requests);
    return are_requests_feasible(bounds, &net_requests,
                                 heap ? &heap->workload_class->workload_info : nullptr);
}

int32_t admission_bounds_find_first_feasible_index(AdmissionBounds *bounds)
{
    return pending_tree_find_active_index(
        &cluster_queue_heap_get_trees(bounds->pending_queue)->data[0], is_item_feasible, bounds);
}
