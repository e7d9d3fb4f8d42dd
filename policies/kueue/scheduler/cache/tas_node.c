#include "policies/kueue/scheduler/cache/tas_node.h"

int64_t pod_set_count_fitting_pods(const PodSet *pod_set, const int64_t *capacity)
{
    int64_t pod_count = pod_set->is_one_per_node ? 1 : INT32_MAX;
    for (int resource = 0; resource < KUEUE_RESOURCE_COUNT; resource++) {
        int64_t request = pod_set->requests[resource];
        if (request && capacity[resource] < request)
            return 0;
        if (request && (__int128)pod_count * request > capacity[resource])
            pod_count = capacity[resource] / request;
    }
    return pod_count;
}

bool topology_assignment_fits(const TopologyAssignment *assignment, const PodSet *pod_set)
{
    FOR_EACH (node_assignment, *assignment)
        if (pod_set_count_fitting_pods(pod_set, node_assignment->node->free_capacity) <
            node_assignment->pod_count)
            return false;
    return true;
}

void topology_assignment_update_usage(const TopologyAssignment *assignment, const PodSet *pod_set,
                                      int32_t sign)
{
    FOR_EACH (node_assignment, *assignment)
        for (int resource = 0; resource < KUEUE_RESOURCE_COUNT; resource++)
            node_assignment->node->free_capacity[resource] -=
                pod_set->requests[resource] * node_assignment->pod_count * sign;
}
