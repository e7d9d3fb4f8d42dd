#include "policies/kueue/scheduler/queue/workload_class.h"

#include "sim/util/hash.h"

/* Up to this table size, empty classes are retained for reuse. */
constexpr int MAX_RETAINED_CLASSES = 8192;
/* The node size that determines pod counts if neither the scenario nor the manifests have nodes. */
constexpr int DEFAULT_NODE_GPUS = 8;

struct WorkloadClassTable {
    GHashTable *classes;
    const Trace *trace;
    int32_t max_node_gpus;
    bool has_scenario_limits;
};

DEFINE_HASH_TABLE(new_class_hash_table, WorkloadClassKey)

static void free_class(gpointer class_pointer)
{
    WorkloadClass *workload_class = class_pointer;
    for (WorkloadHeap *heap = workload_class->heaps, *next_heap; heap; heap = next_heap) {
        next_heap = heap->next_in_class;
        ARRAY_FREE(heap->jobs);
        g_free(heap);
    }
    g_free(workload_class);
}

static int32_t find_max_node_gpus(const KueueConfig *config, const Cluster *cluster)
{
    if (config->is_quota_only && !config->nodes.count)
        return DEFAULT_NODE_GPUS;
    int32_t max_gpus = 0;
    FOR_EACH (pool, cluster->pools)
        max_gpus = MAX(max_gpus, pool->node_size.gpus);
    return max_gpus;
}

WorkloadClassTable *workload_class_table_new(const KueueConfig *config, const Scenario *scenario,
                                             bool has_scenario_limits)
{
    WorkloadClassTable *table = g_new(WorkloadClassTable, 1);
    *table = (WorkloadClassTable){.classes = new_class_hash_table(free_class, nullptr),
                                  .trace = &scenario->trace,
                                  .max_node_gpus = find_max_node_gpus(config, &scenario->cluster),
                                  .has_scenario_limits = has_scenario_limits};
    return table;
}

void workload_class_table_free(WorkloadClassTable *table)
{
    g_hash_table_destroy(table->classes);
    g_free(table);
}

/* The minimum number of equal pods, each of which fits on a node, that add up to `gpus`. */
static int32_t compute_default_pod_count(int32_t gpus, int32_t max_node_gpus)
{
    int32_t pod_gpus = MIN(gpus, max_node_gpus);
    while (pod_gpus > 1 && gpus % pod_gpus)
        pod_gpus--;
    return pod_gpus ? gpus / pod_gpus : 1;
}

static WorkloadClassKey make_class_key(const WorkloadClassTable *table, const Job *job)
{
    const JobAttributes *attributes = trace_get_attributes(table->trace, job);
    JobShape shape = job_get_shape(table->trace, job);
    if (shape.node_count)
        shape.pod_count = 0;
    else if (!shape.pod_count)
        shape.pod_count = compute_default_pod_count(shape.gpus, table->max_node_gpus);
    return (WorkloadClassKey){
        .attributes = {.shape = shape,
                       .priority = job->priority,
                       .level_label = attributes->options.topology,
                       .is_level_required = attributes->options.topology_is_required,
                       .team = job->team},
        .job_class = table->has_scenario_limits ? job->job_class : NONE};
}

WorkloadClass *workload_class_table_get(WorkloadClassTable *table, const Job *job,
                                        ClusterQueue *queue)
{
    WorkloadClassKey key = make_class_key(table, job);
    WorkloadClass *workload_class = g_hash_table_lookup(table->classes, &key);
    if (workload_class)
        return workload_class;
    workload_class = g_new(WorkloadClass, 1);
    *workload_class = (WorkloadClass){.key = key, .wait_reason = get_default_wait_reason(queue)};
    workload_info_init(&workload_class->workload_info, queue, &key.attributes);
    g_hash_table_add(table->classes, workload_class);
    return workload_class;
}

void workload_class_table_release(WorkloadClassTable *table, WorkloadClass *workload_class)
{
    if (g_hash_table_size(table->classes) > MAX_RETAINED_CLASSES)
        g_hash_table_remove(table->classes, workload_class);
}

WorkloadHeap *workload_class_get_heap(WorkloadClass *workload_class, int32_t afs_slot_index,
                                      bool has_namespace_mismatch)
{
    for (WorkloadHeap *heap = workload_class->heaps; heap; heap = heap->next_in_class)
        if (heap->afs_slot_index == afs_slot_index &&
            heap->has_namespace_mismatch == has_namespace_mismatch)
            return heap;
    const WorkloadInfo *workload_info = &workload_class->workload_info;
    WorkloadHeap *heap = g_new(WorkloadHeap, 1);
    *heap = (WorkloadHeap){.requests.priority = workload_info->priority,
                           .workload_class = workload_class,
                           .next_in_class = workload_class->heaps,
                           .afs_slot_index = afs_slot_index,
                           .has_namespace_mismatch = has_namespace_mismatch};
    for (int resource = 0; resource < KUEUE_RESOURCE_COUNT; resource++)
        heap->requests.amounts[resource] = workload_info->obstacle == OBSTACLE_QUOTA
                                               ? INFINITE_QUANTITY
                                               : workload_info->requests[resource];
    workload_class->heaps = heap;
    return heap;
}
