#include "policies/gang/scale_up.h"

static bool may_add_gpus(const GangResources *resources, const GangAllocation *gang, int32_t gpus)
{
    const ClassKey *key = &gang->pending_class->key;
    return gang->gpus + gang->elastic_gpus + gpus <= key->request.shape.gpus &&
           resources->idle.zones[gang->zone].free_gpus >= gpus &&
           limit_tracker_admits(&resources->future_usage, key->charge, gpus) &&
           limit_tracker_admits(&resources->current_usage, key->charge, gpus);
}

/* Among the nodes in `domain` that fit `pod`, prefers the nodes that already host the job, and then
 * the node with the fewest free GPUs. Returns a zone-local index, or NONE. */
static int32_t select_pod_node(const Capacity *capacity, const PlacementRequest *pod,
                               TopologyDomain domain, const bool *hosts_job)
{
    int32_t best_node = NONE;
    int64_t min_cost = INT64_MAX;
    for (int32_t node = 0; node < capacity->node_count; node++) {
        int64_t cost =
            capacity->free_resources[node].gpus + (hosts_job[node] ? 0 : (int64_t)MAX_GPUS);
        if (cost < min_cost && resources_cover(capacity->free_resources[node], pod->chunk) &&
            (pod->may_share_nodes || !hosts_job[node]) &&
            capacity_is_in_domain(capacity, node, domain)) {
            best_node = node;
            min_cost = cost;
        }
    }
    return best_node;
}

static void scale_up_job(GangAllocator *allocator, const GangResources *resources,
                         GangAllocation *gang, const PlacementRequest *pod)
{
    const Capacity *capacity = &resources->idle.zones[gang->zone];
    TopologyDomain domain = {pod->locality_level, NONE};
    if (domain.level != NONE)
        domain.switch_index = capacity_get_switch(capacity, gang->nodes.data[0].node, domain.level);
    bool *hosts_job = g_new0(bool, capacity->node_count);
    FOR_EACH (node_allocation, gang->nodes)
        hosts_job[node_allocation->node] = true;
    FOR_EACH (elastic_pod, gang->elastic_pods)
        hosts_job[(*elastic_pod)->nodes.data[0].node] = true;

    int32_t old_elastic_gpus = gang->elastic_gpus;
    while (may_add_gpus(resources, gang, pod->gpus)) {
        int32_t node = select_pod_node(capacity, pod, domain, hosts_job);
        if (node == NONE)
            break;
        hosts_job[node] = true;
        gang_allocator_add_pod(allocator, gang, (NodeAllocation){node, pod->chunk});
    }
    g_free(hosts_job);
    if (gang->elastic_gpus > old_elastic_gpus)
        gang_allocator_commit_resize(allocator, gang);
}

void scale_up_elastic_jobs(GangAllocator *allocator, const GangResources *resources,
                           const Scenario *scenario, GangClock *clock)
{
    FOR_EACH (gang_slot, *gang_allocator_get_elastic_gangs(allocator)) {
        GangAllocation *gang = *gang_slot;
        if (!may_add_gpus(resources, gang, 1))
            continue;
        if (gang->next_scale_up_time > clock->now) {
            gang_clock_request_wakeup(clock, gang->next_scale_up_time);
            continue;
        }
        PlacementRequest pod =
            placement_get_resize_step(scenario, &scenario->trace.jobs.data[gang->job], gang->zone);
        scale_up_job(allocator, resources, gang, &pod);
    }
}
