#include "policies/kueue/scheduler/cache/cluster_queue.h"

static void add_resource_group(ClusterQueue *queue, const KueueResourceGroup *spec,
                               const CohortTree *tree, const ResourceFlavor *flavors)
{
    ResourceGroup group = {};
    for (int resource = 0; resource < KUEUE_RESOURCE_COUNT; resource++)
        group.covered_resources |= (ResourceSet)spec->covered_resources[resource] << resource;
    FOR_EACH (quotas_spec, spec->flavors) {
        FlavorQuotas quotas = {.flavor = &flavors[quotas_spec->flavor]};
        FOR_EACH_RESOURCE (resource, group.covered_resources)
            quotas.flavor_resources[resource] =
                cohort_tree_find_flavor_resource(tree, quotas_spec->flavor, resource);
        queue->is_tas_only &= quotas.flavor->tas_snapshot != nullptr;
        if (group.covered_resources)
            ARRAY_PUSH(group.flavors, quotas);
    }
    if (group.covered_resources)
        ARRAY_PUSH(queue->resource_groups, group);
}

void cluster_queue_init(ClusterQueue *queue, const KueueClusterQueue *spec, ResourceNode *node,
                        const CohortTree *tree, const ResourceFlavor *flavors)
{
    *queue = (ClusterQueue){.spec = spec,
                            .node = node,
                            .workloads = workload_list_new(),
                            .index = node->index,
                            .is_tas_only = spec->resource_groups.count > 0};
    FOR_EACH (group_spec, spec->resource_groups)
        add_resource_group(queue, group_spec, tree, flavors);
    int32_t multi_flavor_group_count = 0;
    FOR_EACH (group, queue->resource_groups)
        multi_flavor_group_count += group->flavors.count > 1;
    FOR_EACH (group, queue->resource_groups)
        group->is_no_fit_final = multi_flavor_group_count == (group->flavors.count > 1);
    queue->has_flavor_choice = multi_flavor_group_count > 0;
}

void cluster_queue_clear(ClusterQueue *queue)
{
    FOR_EACH (group, queue->resource_groups)
        ARRAY_FREE(group->flavors);
    ARRAY_FREE(queue->resource_groups);
    workload_list_free(queue->workloads);
    afs_free(queue->afs);
}
