#include "policies/kueue/scheduler/cache/scheduler_cache.h"

#include "policies/kueue/scheduler/cache/dominant_resource_share.h"

/* With TAS, all ClusterQueues are in this domain. */
constexpr int32_t TAS_DOMAIN_INDEX = 0;

struct SchedulerCache {
    const Engine *engine;
    CohortHierarchy hierarchy;
    BorrowerRanking *ranking;
    ARRAY(ResourceFlavor) flavors;
    ARRAY(ClusterQueue) queues;
    bool uses_tas;
    ARRAY(TasNode) tas_nodes;       /* empty without TAS */
    ARRAY(int64_t) domain_versions; /* by domain */
    /* Deleted workloads are reused. `workload_pool` contains every allocated workload, by
     * `pool_index`. */
    AdmittedWorkloads workload_pool, unused_workloads;
    int64_t admission_count;
};

static void add_tas_nodes(SchedulerCache *cache, const KueueConfig *config)
{
    for (int32_t i = 0; i < config->nodes.count; i++) {
        TasNode node = {.spec = &config->nodes.data[i], .index = i};
        memcpy(node.free_capacity, node.spec->allocatable, sizeof node.free_capacity);
        ARRAY_PUSH(cache->tas_nodes, node);
    }
}

static void add_flavors(SchedulerCache *cache, const KueueConfig *config, const StringTable *labels)
{
    FOR_EACH (spec, config->flavors) {
        ResourceFlavor flavor = {.spec = spec, .gpu_type_label = NONE};
        if (spec->gpu_type)
            flavor.gpu_type_label = string_table_find(labels, spec->gpu_type);
        if (spec->topology != NONE)
            flavor.tas_snapshot = tas_flavor_snapshot_new(
                spec, &config->topologies.data[spec->topology], cache->tas_nodes.data, labels);
        ARRAY_PUSH(cache->flavors, flavor);
    }
}

/* The per-resource simulation yields a preemption mode and a borrowing level. The mode and level
 * rank flavors, order the entries without fair sharing, size capacity reservations, and decide
 * whether a conflict with a scenario limit is recorded. */
static bool needs_preemption_oracle(const ClusterQueue *queue, const KueueConfig *config)
{
    return !is_fair_sharing_enabled(&config->fair_sharing) || queue->has_flavor_choice ||
           config->disable_optimizations ||
           (resource_set_has_multiple(queue->node->tree_resources) &&
            (cluster_queue_reserves_capacity(queue) || queue->spec->prefers_preemption));
}

static void add_queues(SchedulerCache *cache, const KueueConfig *config, bool has_scenario_limits)
{
    for (int32_t i = 0; i < config->cluster_queues.count; i++) {
        ResourceNode *node = &cache->hierarchy.nodes.data[i];
        ClusterQueue queue;
        cluster_queue_init(&queue, &config->cluster_queues.data[i], node,
                           &cache->hierarchy.trees.data[node->tree_index], cache->flavors.data);
        queue.afs = afs_new(config, i, cache->engine);
        queue.domain_index = cache->uses_tas ? TAS_DOMAIN_INDEX : node->tree_index;
        queue.needs_preemption_oracle =
            has_scenario_limits || cache->uses_tas || needs_preemption_oracle(&queue, config);
        ARRAY_PUSH(cache->queues, queue);
    }
}

SchedulerCache *scheduler_cache_new(const KueueConfig *config, const StringTable *labels,
                                    const Engine *engine, bool has_scenario_limits)
{
    SchedulerCache *cache = g_new(SchedulerCache, 1);
    *cache = (SchedulerCache){.engine = engine};
    cohort_hierarchy_init(&cache->hierarchy, config);
    cache->ranking = borrower_ranking_new(&cache->hierarchy);
    FOR_EACH (flavor, config->flavors)
        cache->uses_tas |= flavor->topology != NONE;
    if (cache->uses_tas)
        add_tas_nodes(cache, config);
    add_flavors(cache, config, labels);
    add_queues(cache, config, has_scenario_limits);
    int32_t domain_count = cache->uses_tas ? 1 : cache->hierarchy.trees.count;
    for (int32_t i = 0; i < domain_count; i++)
        ARRAY_PUSH(cache->domain_versions, 0);
    return cache;
}

void scheduler_cache_free(SchedulerCache *cache)
{
    FOR_EACH (workload, cache->workload_pool) {
        ARRAY_FREE((*workload)->admission.topology);
        g_free(*workload);
    }
    FOR_EACH (queue, cache->queues)
        cluster_queue_clear(queue);
    FOR_EACH (flavor, cache->flavors)
        tas_flavor_snapshot_free(flavor->tas_snapshot);
    ARRAY_FREE(cache->workload_pool);
    ARRAY_FREE(cache->unused_workloads);
    ARRAY_FREE(cache->queues);
    ARRAY_FREE(cache->flavors);
    ARRAY_FREE(cache->tas_nodes);
    ARRAY_FREE(cache->domain_versions);
    borrower_ranking_free(cache->ranking);
    cohort_hierarchy_clear(&cache->hierarchy);
    g_free(cache);
}

const CohortHierarchy *scheduler_cache_get_hierarchy(const SchedulerCache *cache)
{
    return &cache->hierarchy;
}

const BorrowerRanking *scheduler_cache_get_ranking(const SchedulerCache *cache)
{
    return cache->ranking;
}

int32_t scheduler_cache_get_queue_count(const SchedulerCache *cache)
{
    return cache->queues.count;
}

ClusterQueue *scheduler_cache_find_queue(const SchedulerCache *cache, int32_t node_index)
{
    return node_index < cache->queues.count ? &cache->queues.data[node_index] : nullptr;
}

ClusterQueue *scheduler_cache_get_workload_queue(const SchedulerCache *cache,
                                                 const AdmittedWorkload *workload)
{
    return &cache->queues.data[workload->node->index];
}

bool scheduler_cache_uses_tas(const SchedulerCache *cache)
{
    return cache->uses_tas;
}

int32_t scheduler_cache_get_peak_workload_count(const SchedulerCache *cache)
{
    return cache->workload_pool.count;
}

int32_t scheduler_cache_get_domain_count(const SchedulerCache *cache)
{
    return cache->domain_versions.count;
}

int64_t scheduler_cache_get_version(const SchedulerCache *cache, int32_t domain_index)
{
    return cache->domain_versions.data[domain_index];
}

void scheduler_cache_increment_version(SchedulerCache *cache, int32_t domain_index)
{
    cache->domain_versions.data[domain_index]++;
}

static void record_queue_change(SchedulerCache *cache, ClusterQueue *queue)
{
    queue->generation++;
    scheduler_cache_increment_version(cache, queue->domain_index);
}

static void commit_usage(SchedulerCache *cache, ClusterQueue *queue,
                         const AdmittedWorkload *workload, int32_t sign)
{
    admitted_workload_update_usage(workload, sign);
    borrower_ranking_update(cache->ranking, queue->node);
    if (queue->afs)
        afs_update_usage(queue->afs, workload->afs_slot_index, &workload->admission.usage, sign);
    queue->usage_version++;
    record_queue_change(cache, queue);
}

static AdmittedWorkload *allocate_workload(SchedulerCache *cache)
{
    if (cache->unused_workloads.count)
        return cache->unused_workloads.data[--cache->unused_workloads.count];
    AdmittedWorkload *workload = g_new0(AdmittedWorkload, 1);
    workload->pool_index = cache->workload_pool.count;
    ARRAY_PUSH(cache->workload_pool, workload);
    return workload;
}

static void copy_admission(WorkloadAdmission *destination, const WorkloadAdmission *source)
{
    destination->usage = source->usage;
    memcpy(destination->flavors, source->flavors, sizeof destination->flavors);
    destination->topology.count = 0;
    FOR_EACH (node_assignment, source->topology)
        ARRAY_PUSH(destination->topology, *node_assignment);
}

AdmittedWorkload *scheduler_cache_add_workload(SchedulerCache *cache, JobId job,
                                               const WorkloadInfo *workload_info,
                                               int32_t afs_slot_index,
                                               const WorkloadAdmission *admission)
{
    ClusterQueue *queue = workload_info->cluster_queue;
    AdmittedWorkload *workload = allocate_workload(cache);
    workload->node = queue->node;
    workload->job = job;
    workload->priority = workload_info->priority;
    workload->is_evicted = false;
    copy_admission(&workload->admission, admission);
    workload->pod_set = workload_info->pod_set;
    workload->afs_slot_index = afs_slot_index;
    workload->sequence_number = cache->admission_count++;
    workload->admission_time = engine_get_time(cache->engine);
    workload_list_add(queue->workloads, workload);
    commit_usage(cache, queue, workload, 1);
    return workload;
}

void scheduler_cache_mark_evicted(SchedulerCache *cache, AdmittedWorkload *workload)
{
    ClusterQueue *queue = scheduler_cache_get_workload_queue(cache, workload);
    workload_list_mark_evicted(queue->workloads, workload);
    record_queue_change(cache, queue);
}

void scheduler_cache_delete_workload(SchedulerCache *cache, AdmittedWorkload *workload)
{
    ClusterQueue *queue = scheduler_cache_get_workload_queue(cache, workload);
    workload_list_remove(queue->workloads, workload);
    commit_usage(cache, queue, workload, -1);
    ARRAY_PUSH(cache->unused_workloads, workload);
}

void scheduler_cache_set_node_up(SchedulerCache *cache, int32_t node_index, bool is_up)
{
    if (node_index < cache->tas_nodes.count)
        cache->tas_nodes.data[node_index].is_down = !is_up;
    if (cache->uses_tas)
        scheduler_cache_increment_version(cache, TAS_DOMAIN_INDEX);
}

void scheduler_cache_update_non_tas_usage(SchedulerCache *cache, const Allocation *allocation,
                                          int32_t sign)
{
    FOR_EACH (node_allocation, *allocation) {
        if (node_allocation->node >= cache->tas_nodes.count)
            continue;
        int64_t *free_capacity = cache->tas_nodes.data[node_allocation->node].free_capacity;
        free_capacity[KUEUE_GPU] -= sign * node_allocation->resources.gpus;
        free_capacity[KUEUE_CPU] -= sign * node_allocation->resources.millicpus;
        free_capacity[KUEUE_MEMORY] -=
            sign * ((int64_t)node_allocation->resources.memory_mib << 20);
        scheduler_cache_increment_version(cache, TAS_DOMAIN_INDEX);
    }
}
