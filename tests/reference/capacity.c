#include "tests/reference/capacity.h"

/* A job that has overrun its end time is expected to end in the next millisecond. */
static Millis get_expected_end_time(const ReferenceScheduler *scheduler,
                                    const ReferenceAllocation *allocation)
{
    return MAX(allocation->base.end_time, engine_get_time(scheduler->engine) + 1);
}

/* Returns `free_resources` less the entries of `nodes` for `node`. */
static Resources subtract_on_node(Resources free_resources, const Allocation *nodes, int32_t node)
{
    FOR_EACH (node_allocation, *nodes)
        if (node_allocation->node == node)
            free_resources = resources_add(free_resources, node_allocation->resources, -1);
    return free_resources;
}

static Resources get_node_free_resources(const ReferenceScheduler *scheduler, int32_t zone,
                                         int32_t node, Millis time, bool skips_excluded)
{
    const Cluster *cluster = &scheduler->scenario->cluster;
    Resources free_resources = cluster->pools.data[cluster->zones.data[zone].pool].node_size;
    if (scheduler->is_node_down[cluster->zones.data[zone].nodes.data[node]])
        free_resources = (Resources){};
    FOR_EACH (allocation_entry, scheduler->allocations) {
        const ReferenceAllocation *allocation = *allocation_entry;
        if (allocation->base.zone == zone && get_expected_end_time(scheduler, allocation) > time &&
            !(skips_excluded && allocation->is_excluded))
            free_resources = subtract_on_node(free_resources, &allocation->base.nodes, node);
    }
    FOR_EACH (reservation, scheduler->node_reservations)
        if (reservation->zone == zone && reservation->start_time <= time &&
            time < reservation->end_time)
            free_resources = subtract_on_node(free_resources, &reservation->nodes, node);
    return free_resources;
}

/* The free resources of a node can decrease only when a reservation on it begins. */
static Capacity compute_min_capacity(const ReferenceScheduler *scheduler, int32_t zone,
                                     Millis start_time, Millis end_time, bool skips_excluded)
{
    Capacity capacity;
    capacity_init(&capacity, &scheduler->scenario->cluster, zone);
    for (int32_t node = 0; node < capacity.node_count; node++) {
        Resources free_resources =
            get_node_free_resources(scheduler, zone, node, start_time, skips_excluded);
        FOR_EACH (reservation, scheduler->node_reservations) {
            Millis time = reservation->start_time;
            if (reservation->zone == zone && start_time < time && time < end_time &&
                allocation_count_gpus_on_node(&reservation->nodes, node))
                free_resources = resources_get_min(
                    free_resources, get_node_free_resources(scheduler, zone, node, time, false));
        }
        FOR_EACH (job, scheduler->elastic_jobs)
            if (scheduler->counts_extra_gpus && (*job)->base.zone == zone)
                free_resources = subtract_on_node(free_resources, &(*job)->extra_nodes, node);
        capacity_set(&capacity, node, free_resources);
    }
    return capacity;
}

Capacity reference_get_min_capacity(const ReferenceScheduler *scheduler, int32_t zone,
                                    Millis start_time, Millis end_time)
{
    return compute_min_capacity(scheduler, zone, start_time, end_time, false);
}

Capacity reference_get_current_capacity(const ReferenceScheduler *scheduler, int32_t zone)
{
    return compute_min_capacity(scheduler, zone, BEFORE_ANY_END, BEFORE_ANY_END, false);
}

Capacity reference_get_in_service_capacity(const ReferenceScheduler *scheduler, int32_t zone)
{
    return compute_min_capacity(scheduler, zone, NEVER, NEVER, false);
}

Capacity reference_get_dry_run_capacity(const ReferenceScheduler *scheduler, int32_t zone,
                                        bool respects_reservations)
{
    Millis end_time = respects_reservations ? NEVER : BEFORE_ANY_END;
    return compute_min_capacity(scheduler, zone, BEFORE_ANY_END, end_time, true);
}

/* Assigns chunks to nodes one at a time. The remainder needs a node without a chunk. */
static bool fits_in_domain(const Capacity *capacity, const PlacementRequest *request,
                           TopologyDomain domain)
{
    int32_t remaining_chunks = request->chunk_count;
    bool needs_remainder = request->remainder.gpus > 0;
    for (int32_t node = 0; node < capacity->node_count; node++) {
        Resources free_resources = capacity_is_in_domain(capacity, node, domain)
                                       ? capacity->free_resources[node]
                                       : (Resources){};
        bool has_chunk = false;
        while (remaining_chunks > 0 && resources_cover(free_resources, request->chunk) &&
               (request->may_share_nodes || !has_chunk)) {
            free_resources = resources_add(free_resources, request->chunk, -1);
            remaining_chunks--;
            has_chunk = true;
        }
        if (!has_chunk && resources_cover(free_resources, request->remainder))
            needs_remainder = false;
    }
    return remaining_chunks == 0 && !needs_remainder;
}

static bool fits_with_locality(const Capacity *free_capacity, const PlacementRequest *request)
{
    if (!request->requires_locality)
        return fits_in_domain(free_capacity, request, WHOLE_ZONE);
    /* No level has more switches than the cluster has nodes. */
    for (int32_t switch_index = 0; switch_index < free_capacity->cluster->nodes.count;
         switch_index++)
        if (fits_in_domain(free_capacity, request,
                           (TopologyDomain){request->locality_level, switch_index}))
            return true;
    return false;
}

bool reference_job_fits(const ReferenceScheduler *scheduler, JobId job, int32_t zone,
                        Capacity free_capacity, Allocation *nodes, int64_t *cost)
{
    const Job *spec = reference_get_job(scheduler, job);
    PlacementRequest request;
    bool fits = placement_request_init(scheduler->scenario, spec, zone, &request);
    Millis wait_time =
        engine_get_time(scheduler->engine) - engine_get_pending_since(scheduler->engine, job);
    if (fits && wait_time < job_get_locality_timeout(scheduler->scenario, spec))
        placement_require_locality(&request, &scheduler->scenario->cluster, zone);
    fits = fits && fits_with_locality(&free_capacity, &request);
    if (fits && nodes) {
        int64_t placement_cost =
            scheduler->policy->placement->place_job(&free_capacity, &request, nodes);
        if (cost)
            *cost = placement_cost;
    }
    capacity_clear(&free_capacity);
    return fits;
}

/* Returns the first time after `time` at which an allocation or a reservation ends, or NEVER. */
static Millis find_next_end_time(const ReferenceScheduler *scheduler, Millis time)
{
    Millis next_end_time = NEVER;
    FOR_EACH (allocation, scheduler->allocations)
        if (get_expected_end_time(scheduler, *allocation) > time)
            next_end_time = MIN(next_end_time, get_expected_end_time(scheduler, *allocation));
    FOR_EACH (reservation, scheduler->node_reservations)
        if (reservation->end_time > time)
            next_end_time = MIN(next_end_time, reservation->end_time);
    return next_end_time;
}

Millis reference_find_start_time(const ReferenceScheduler *scheduler, JobId job, int32_t zone,
                                 Millis duration, Allocation *nodes)
{
    Millis time = engine_get_time(scheduler->engine);
    for (; time != NEVER; time = find_next_end_time(scheduler, time)) {
        Capacity free_capacity = reference_get_min_capacity(scheduler, zone, time, time + duration);
        if (reference_job_fits(scheduler, job, zone, free_capacity, nodes, nullptr))
            break;
    }
    return time;
}
