#include "policies/gang/failure_cache.h"

void failure_cache_init(EvictionFailureCache *cache, const VictimFilter *filter,
                        const GangResources *resources)
{
    *cache = (EvictionFailureCache){.filter = filter, .resources = resources};
}

void failure_cache_clear(EvictionFailureCache *cache)
{
    ARRAY_FREE(cache->failures);
}

void failure_cache_add(EvictionFailureCache *cache, const EquivalenceClass *pending_class,
                       int64_t missing_node_count, Millis expiry_time)
{
    int32_t index = pending_class->id;
    while (cache->failures.count <= index)
        ARRAY_PUSH(cache->failures, (FailedPreemption){});
    cache->failures.data[index] = (FailedPreemption){

        .expiry_release_count = cache->resources->release_count + missing_node_count,
        .expiry_time = expiry_time};
}

bool failure_cache_excludes_preempt(const EvictionFailureCache *cache,
                                    const EquivalenceClass *pending_class)
{
    int32_t index = pending_class->id;
    if (index >= cache->failures.count)
        return false;
    const FailedPreemption *failure = &cache->failures.data[index];
    GangClock *clock = cache->filter->clock;
    if (cache->resources->release_count >= failure->expiry_release_count ||
        clock->now >= failure->expiry_time)
        return false;
    gang_clock_request_wakeup(clock, failure->expiry_time);
    return true;
}

/* Returns true only if `smaller_request` fits wherever `larger_request` fits. */
static bool request_covers(const ResourceRequest *larger_request,
                           const ResourceRequest *smaller_request)
{
    if (larger_request == smaller_request)
        return true;
    if (larger_request->zones.count != 1 || smaller_request->zones.count != 1 ||
        larger_request->zones.data[0].zone != smaller_request->zones.data[0].zone)
        return false;
    const PlacementRequest *larger_placement = &larger_request->zones.data[0].placement;
    const PlacementRequest *smaller_placement = &smaller_request->zones.data[0].placement;
    return !smaller_placement->requires_locality && !smaller_placement->remainder.gpus &&
           larger_placement->chunk_count >= smaller_placement->chunk_count &&
           resources_cover(larger_placement->chunk, smaller_placement->chunk) &&
           (smaller_placement->may_share_nodes || smaller_placement->chunk_count == 1 ||
            !larger_placement->may_share_nodes);
}

bool failure_cache_excludes_reclaim(const EvictionFailureCache *cache,
                                    const EquivalenceClass *failed_class,
                                    const EquivalenceClass *other_class)
{
    const GangQueue *failed_queue = &cache->filter->tree->queues[get_class_team(failed_class)];
    const GangQueue *other_queue = &cache->filter->tree->queues[get_class_team(other_class)];
    return failed_class->rejection.reason == NOT_REJECTED &&
           request_covers(other_class->request, failed_class->request) &&
           (!cache->filter->has_class_restrictions ||
            failed_class->key.charge.job_class == other_class->key.charge.job_class) &&
           failed_queue->parent == other_queue->parent &&
           (gang_queue_fits_quota(failed_queue, get_class_min_gpus(failed_class)) ||
            !gang_queue_fits_quota(other_queue, get_class_min_gpus(other_class)));
}
