#include "policies/gang/eviction_bounds.h"

#include <math.h>

void eviction_bounds_init(EvictionBounds *bounds, const VictimFilter *filter,
                          const NodePool *future_idle, EvictionFailureCache *failure_cache)
{
    *bounds = (EvictionBounds){.filter = filter,
                               .future_idle = future_idle,
                               .failure_cache = failure_cache,
                               .free_after_eviction =
                                   g_new(Resources, future_idle->cluster->nodes.count)};
}

void eviction_bounds_clear(EvictionBounds *bounds)
{
    g_free(bounds->free_after_eviction);
}

/* The last victim may exceed the queue's excess by all but one of its GPUs. */
static int64_t get_max_reclaimed_gpus(const VictimFilter *filter, const EquivalenceClass *reclaimer,
                                      int32_t team)
{
    double excess_gpus = victim_filter_get_excess_gpus(filter, reclaimer, team);
    if (excess_gpus <= 0)
        return 0;
    PreemptibleList *preemptible_list = &filter->tree->queues[team].preemptible;
    int64_t max_gpus =
        (int64_t)ceil(excess_gpus) + preemptible_list_get_max_gpus(preemptible_list) - 1;
    return MIN(preemptible_list->total_gpus, max_gpus);
}

/* Returns a lower bound on the GPUs that must be freed for `request` to fit. If each chunk needs a
 * separate node, the nodes with the most free GPUs give that bound. */
static int64_t count_missing_gpus(const Capacity *capacity, const PlacementRequest *request)
{
    int64_t missing_gpus = 0, remaining_chunk_count = request->chunk_count;
    if (capacity->buckets_are_exact &&
        (!request->may_share_nodes || 2 * request->chunk.gpus > capacity->last_bucket)) {
        for (int32_t bucket = capacity->last_bucket; bucket >= 0 && remaining_chunk_count > 0;
             bucket--) {
            int64_t node_count = MIN(remaining_chunk_count, capacity->bucket_sizes[bucket]);
            missing_gpus += node_count * MAX(request->chunk.gpus - bucket, 0);
            remaining_chunk_count -= node_count;
        }
    }
    return MAX(missing_gpus, request->gpus - capacity->free_gpus);
}

bool eviction_bounds_check_gpus(const EvictionBounds *bounds, GangAction action,
                                const EquivalenceClass *pending_class)
{
    const VictimFilter *filter = bounds->filter;
    if (pending_class->rejection.shortfall >= UNLIMITED ||
        (action == GANG_ACTION_PREEMPT &&
         failure_cache_excludes_preempt(bounds->failure_cache, pending_class)))
        return false;
    int64_t missing_gpus = INT64_MAX;
    FOR_EACH (request, pending_class->request->zones) {
        int64_t zone_missing_gpus =
            count_missing_gpus(&bounds->future_idle->zones[request->zone], &request->placement);
        missing_gpus = MIN(missing_gpus, zone_missing_gpus);
    }
    missing_gpus = MAX(MAX(missing_gpus, pending_class->rejection.shortfall), 1);
    if (action == GANG_ACTION_RECLAIM) {
        for (int32_t team = 0; team < filter->tree->root && missing_gpus > 0; team++)
            missing_gpus -= get_max_reclaimed_gpus(filter, pending_class, team);
        return missing_gpus <= 0;
    }
    GangPreemptor preemptor = victim_filter_make_preemptor(filter, action, pending_class);
    const GangAllocations *preemptees =
        queue_tree_get_preemptees(filter->tree, get_class_team(pending_class));
    for (int32_t i = preemptees->count - 1;
         i >= 0 && missing_gpus > 0 && preemptees->data[i]->rank > preemptor.rank; i--)
        if (victim_filter_may_evict(filter, &preemptor, preemptees->data[i]))
            missing_gpus -= preemptees->data[i]->gpus;
    return missing_gpus <= 0;
}

static int64_t count_fitting_chunks(const Capacity *capacity, const PlacementRequest *request)
{
    int64_t chunk_count = 0;
    if (capacity->buckets_are_exact)
        for (int32_t bucket = request->chunk.gpus; bucket <= capacity->last_bucket; bucket++)
            chunk_count += (int64_t)capacity->bucket_sizes[bucket] *
                           (request->may_share_nodes ? bucket / request->chunk.gpus : 1);
    else
        for (int32_t node = 0; node < capacity->node_count; node++)
            chunk_count += placement_count_chunks(request, capacity->free_resources[node]);
    return chunk_count;
}

/* Returns the number of additional empty nodes that `zone_request` would require after the
 * preemption of every eligible allocation. Unlike the victim search, this function does not
 * maintain the buckets of a Capacity. */
static int64_t count_missing_nodes(EvictionBounds *bounds, const GangPreemptor *preemptor,
                                   const ZoneRequest *zone_request)
{
    const Capacity *capacity = &bounds->future_idle->zones[zone_request->zone];
    const PlacementRequest *request = &zone_request->placement;
    const GangAllocations *preemptees =
        queue_tree_get_preemptees(bounds->filter->tree, get_class_team(preemptor->pending_class));
    int64_t missing_chunk_count = request->chunk_count - count_fitting_chunks(capacity, request);
    Resources *free = memcpy(bounds->free_after_eviction, capacity->free_resources,
                             capacity->node_count * sizeof *free);
    for (int32_t i = preemptees->count - 1;
         i >= 0 && missing_chunk_count > 0 && preemptees->data[i]->rank > preemptor->rank; i--) {
        const GangAllocation *preemptee = preemptees->data[i];
        if (preemptee->zone != zone_request->zone ||
            !victim_filter_may_evict(bounds->filter, preemptor, preemptee))
            continue;
        FOR_EACH (node_allocation, preemptee->nodes) {
            Resources old_free = free[node_allocation->node];
            free[node_allocation->node] = resources_add(old_free, node_allocation->resources, 1);
            if (free[node_allocation->node].gpus >= request->chunk.gpus)
                missing_chunk_count -=
                    placement_count_chunks(request, free[node_allocation->node]) -
                    placement_count_chunks(request, old_free);
        }
    }
    Resources node_size = capacity->cluster->pools.data[capacity->zone->pool].node_size;
    int32_t chunks_per_node = placement_count_chunks(request, node_size);
    return (MAX(missing_chunk_count, 0) + chunks_per_node - 1) / chunks_per_node;
}

bool eviction_bounds_check_nodes(EvictionBounds *bounds, const EquivalenceClass *pending_class)
{
    GangPreemptor preemptor =
        victim_filter_make_preemptor(bounds->filter, GANG_ACTION_PREEMPT, pending_class);
    /* Isolate the wake-ups that the filter requests here: the earliest is the failure's expiry. */
    GangClock *clock = bounds->filter->clock;
    Millis saved_wakeup_time = clock->wakeup_time;
    clock->wakeup_time = NEVER;
    int64_t missing_node_count = INT32_MAX;
    FOR_EACH (request, pending_class->request->zones) {
        int64_t zone_missing_node_count = count_missing_nodes(bounds, &preemptor, request);
        missing_node_count = MIN(missing_node_count, zone_missing_node_count);
    }
    if (missing_node_count)
        failure_cache_add(bounds->failure_cache, pending_class, missing_node_count,
                          clock->wakeup_time);
    gang_clock_request_wakeup(clock, saved_wakeup_time);
    return !missing_node_count;
}
