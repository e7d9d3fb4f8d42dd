#include "policies/kueue/scheduler/cache/workload_info.h"

FlavorMismatch workload_info_check_flavor(const WorkloadInfo *workload_info,
                                          const ResourceGroup *group, const ResourceFlavor *flavor)
{
    int32_t level_label = workload_info->pod_set.level_label;
    if (!flavor->tas_snapshot) {
        if (workload_info->uses_tas &&
            group->covered_resources & workload_info->resources & ~(1U << KUEUE_PODS))
            return FLAVOR_MISMATCH_NO_TOPOLOGY;
    } else if (!workload_info->uses_tas) {
        return FLAVOR_MISMATCH_TAS_ONLY;
    } else if (level_label != NONE &&
               !tas_flavor_snapshot_has_level(flavor->tas_snapshot, level_label)) {
        return FLAVOR_MISMATCH_NO_LEVEL;
    }
    if (flavor->spec->untolerated_taint)
        return FLAVOR_MISMATCH_TAINT;
    bool is_gpu_type_mismatch = flavor->spec->gpu_type && workload_info->gpu_type_label != NONE &&
                                workload_info->gpu_type_label != flavor->gpu_type_label;
    return is_gpu_type_mismatch ? FLAVOR_MISMATCH_NODE_AFFINITY : FLAVOR_MATCHES;
}

static void compute_requests(WorkloadInfo *workload_info, const JobShape *shape)
{
    const ClusterQueue *queue = workload_info->cluster_queue;
    int64_t *requests = workload_info->requests;
    requests[KUEUE_GPU] = shape->gpus;
    requests[KUEUE_CPU] = MIN(shape->millicpus, INFINITE_QUANTITY);
    requests[KUEUE_MEMORY] = MIN(shape->memory_mib, INFINITE_QUANTITY >> 20) << 20;
    requests[KUEUE_PODS] = workload_info->pod_set.count;
    ResourceSet covered_resources = 0;
    FOR_EACH (group, queue->resource_groups)
        covered_resources |= group->covered_resources;
    for (int resource = 0; resource < KUEUE_RESOURCE_COUNT; resource++) {
        workload_info->pod_set.requests[resource] =
            requests[resource] / workload_info->pod_set.count;
        if (queue->spec->excluded_resources[resource] ||
            (resource == KUEUE_PODS && !(covered_resources & 1U << KUEUE_PODS)))
            requests[resource] = 0;
        workload_info->resources |= (ResourceSet)(requests[resource] > 0) << resource;
    }
    workload_info->uncovered_resources = workload_info->resources & ~covered_resources;
}

/* Why no flavor of `group` would fit the workload even in an empty cluster. */
static Obstacle find_group_obstacle(const WorkloadInfo *workload_info, const ResourceGroup *group)
{
    const ResourceNode *node = workload_info->cluster_queue->node;
    Obstacle obstacle = OBSTACLE_QUOTA;
    FOR_EACH (quotas, group->flavors) {
        bool fits_flavor =
            workload_info_check_flavor(workload_info, group, quotas->flavor) == FLAVOR_MATCHES;
        FOR_EACH_RESOURCE (resource, group->covered_resources & workload_info->resources)
            fits_flavor &= workload_info->requests[resource] <=
                           node->quotas[quotas->flavor_resources[resource]].potential_available;
        if (!fits_flavor)
            continue;
        TasFlavorSnapshot *snapshot = quotas->flavor->tas_snapshot;
        if (!snapshot || tas_flavor_snapshot_count_fitting_pods(snapshot, &workload_info->pod_set,
                                                                TAS_CAPACITY_EMPTY_ALL_UP) >=
                             workload_info->pod_set.count)
            return OBSTACLE_NONE;
        obstacle = OBSTACLE_NODES;
    }
    return obstacle;
}

void workload_info_init(WorkloadInfo *workload_info, ClusterQueue *queue,
                        const WorkloadAttributes *attributes)
{
    const JobShape *shape = &attributes->shape;
    bool requests_level = attributes->level_label != NONE;
    *workload_info = (WorkloadInfo){
        .cluster_queue = queue,
        .priority = attributes->priority,
        .gpu_type_label = shape->gpu_type,
        .pod_set = {.count = shape->node_count ? shape->node_count : shape->pod_count,
                    .level_label = attributes->level_label,
                    .is_level_required = requests_level && attributes->is_level_required,
                    .is_one_per_node = shape->node_count > 0},
        .uses_tas = requests_level || queue->is_tas_only};
    compute_requests(workload_info, shape);
    workload_info->obstacle = workload_info->uncovered_resources ? OBSTACLE_QUOTA : OBSTACLE_NONE;
    FOR_EACH (group, queue->resource_groups) {
        if (!(group->covered_resources & workload_info->resources))
            continue;
        Obstacle obstacle = find_group_obstacle(workload_info, group);
        workload_info->obstacle = MAX(workload_info->obstacle, obstacle);
    }
}
