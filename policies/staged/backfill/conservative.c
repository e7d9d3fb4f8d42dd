/* Conservative backfill. Each of the first `depth` blocked jobs has a reservation, and another job
 * may start only if it delays none of them.
 *
 * Reservations are recorded in one AvailabilityProfile for each node. The profiles are built only
 * in rounds that make a reservation. */
#include "policies/common/availability_profile.h"
#include "policies/staged/builtin_modules.h"

typedef struct {
    int32_t depth;
} ConservativeSettings;

static const Setting SETTINGS[] = {
    {FIELD_SETTING(ConservativeSettings, depth, SETTING_INTEGER), .default_value = "100",
     .help = "number of blocked jobs that get a reservation; 0: all"},
    {},
};

/* A job that starts now and runs beyond `time` can use at most `min_free_resources` of `node`. */
typedef struct {
    Millis time;
    int32_t node;
    Resources min_free_resources;
} AvailabilityDrop;

/* The first time at which a chunk fits on `node`. */
typedef struct {
    Millis time;
    int32_t node;
} ChunkFit;

typedef struct {
    int32_t max_reservation_count; /* 0: no limit */
    bool placement_needs_all_nodes;
    Capacity *free_capacity;
    AllocationIndex allocations_by_end;

    int32_t reservation_count;
    IndexArray reserved_nodes; /* may contain duplicates */
    bool has_profiles;
    AvailabilityProfile *profiles; /* by node */
    /* Cached summaries of `profiles`, by the GPUs of a chunk and then by node. It is nullptr if
     * CPUs or memory can also limit a fit. */
    AvailabilityBounds *bounds;
    bool has_drops;
    ARRAY(AvailabilityDrop) drops; /* sorted by time */

    /* The last query of find_start_time. The same request with at least that duration cannot start
     * earlier. */
    const PlacementRequest *last_request;
    Millis last_duration, last_start_time;

    /* Scratch */
    Capacity window_capacity;   /* the minimum that is free during some interval */
    ARRAY(ChunkFit) chunk_fits; /* the earliest, sorted, including all ties with the last */
} ConservativePlan;

/* The value of AvailabilityBounds.max_gap in a cache entry that must be recomputed. */
constexpr Millis UNKNOWN_GAP = INT64_MAX;

/* Returns an array by node, followed by a sentinel with UNKNOWN_GAP. Requires `self->bounds`. */
static AvailabilityBounds *get_chunk_bounds(const ConservativePlan *self, int32_t chunk_gpus)
{
    return &self->bounds[(chunk_gpus - 1) * (self->free_capacity->node_count + 1)];
}

static void invalidate_bounds(ConservativePlan *self, int32_t node)
{
    for (int32_t gpus = 1; self->bounds && gpus <= self->free_capacity->last_bucket; gpus++)
        get_chunk_bounds(self, gpus)[node].max_gap = UNKNOWN_GAP;
}

static void *create_plan(const void *settings, Capacity *free_capacity,
                         const PlacementStage *placement)
{
    ConservativePlan *self = g_new0(ConservativePlan, 1);
    self->max_reservation_count = ((const ConservativeSettings *)settings)->depth;
    self->placement_needs_all_nodes = !placement->ignores_unusable_nodes;
    self->free_capacity = free_capacity;
    self->profiles = g_new0(AvailabilityProfile, free_capacity->node_count);
    ARRAY_RESERVE(self->chunk_fits, free_capacity->node_count);
    if (free_capacity->buckets_are_exact) {
        self->bounds = NEW(AvailabilityBounds,
                           (int64_t)free_capacity->last_bucket * (free_capacity->node_count + 1));
        invalidate_bounds(self, free_capacity->node_count);
    }
    capacity_clone(&self->window_capacity, free_capacity);
    return self;
}

static void destroy_plan(void *untyped_plan)
{
    ConservativePlan *self = untyped_plan;
    for (int32_t node = 0; node < self->free_capacity->node_count; node++)
        ARRAY_FREE(self->profiles[node]);
    allocation_index_clear(&self->allocations_by_end);
    capacity_clear(&self->window_capacity);
    ARRAY_FREE(self->reserved_nodes);
    ARRAY_FREE(self->drops);
    ARRAY_FREE(self->chunk_fits);
    g_free(self->profiles);
    g_free(self->bounds);
    g_free(self);
}

/* Profiles */

static void build_profiles(ConservativePlan *self, Millis now)
{
    self->has_profiles = true;
    for (int32_t node = 0; node < self->free_capacity->node_count; node++) {
        availability_init(&self->profiles[node], now, self->free_capacity->free_resources[node]);
        invalidate_bounds(self, node);
    }
    /* An allocation that has overrun its end time is expected to end in the next millisecond. */
    const JobAllocation *allocation;
    FOR_EACH_ALLOCATION (allocation, &self->allocations_by_end)
        if (allocation->end_time != NEVER)
            FOR_EACH (node_allocation, allocation->nodes)
                availability_release(&self->profiles[node_allocation->node],
                                     MAX(allocation->end_time, now + 1),
                                     node_allocation->resources);
}

/* Returns whether the subtraction reduces the resources available to a job that starts now. */
static bool subtract_from_profiles(ConservativePlan *self, const Allocation *nodes,
                                   Millis start_time, Millis end_time, bool is_reservation)
{
    bool affects_starts = false;
    FOR_EACH (node_allocation, *nodes) {
        affects_starts |=
            availability_reserve(&self->profiles[node_allocation->node], start_time, end_time,
                                 node_allocation->resources, is_reservation);
        invalidate_bounds(self, node_allocation->node);
    }
    self->has_drops &= !affects_starts;
    return affects_starts;
}

static void add_allocation(void *untyped_plan, JobAllocation *allocation)
{
    ConservativePlan *self = untyped_plan;
    allocation_index_add(&self->allocations_by_end, make_end_time_key(allocation), allocation);
    if (!self->has_profiles)
        return;
    Millis profile_start_time = self->profiles[0].data[0].time;
    subtract_from_profiles(self, &allocation->nodes, profile_start_time, allocation->end_time,
                           false);
}

static void remove_allocation(void *untyped_plan, JobAllocation *allocation)
{
    ConservativePlan *self = untyped_plan;
    allocation_index_remove(&self->allocations_by_end, make_end_time_key(allocation));
}

static Millis get_first_end_time(const void *untyped_plan)
{
    const ConservativePlan *self = untyped_plan;
    return allocation_index_get_first_end_time(&self->allocations_by_end);
}

/* Reservations */

static void clear_reservations(void *untyped_plan)
{
    ConservativePlan *self = untyped_plan;
    self->has_profiles = self->has_drops = false;
    self->reserved_nodes.count = self->reservation_count = 0;
    self->last_request = nullptr;
}

static bool can_reserve_more(const void *untyped_plan)
{
    const ConservativePlan *self = untyped_plan;
    return !self->max_reservation_count || self->reservation_count < self->max_reservation_count;
}

/* Sets `*may_expire` unless `chunk` is known to fit at all times after the result. */
static Millis find_chunk_start_time(ConservativePlan *self, int32_t node, Resources chunk,
                                    Millis min_start_time, Millis duration, bool *may_expire)
{
    if (self->bounds) {
        AvailabilityBounds *bounds = &get_chunk_bounds(self, chunk.gpus)[node];
        if (bounds->max_gap == UNKNOWN_GAP)
            *bounds = availability_get_bounds(&self->profiles[node], chunk);
        if (bounds->max_gap < duration)
            return MAX(bounds->available_from_time, min_start_time);
    }
    *may_expire = true;
    return availability_find_first_fit(&self->profiles[node], chunk, min_start_time, duration);
}

/* Returns the first node, from `node` on, where `chunk` might start by `max_start_time`; or the
 * node count. */
static int32_t skip_infeasible_nodes(const ConservativePlan *self, int32_t node, Resources chunk,
                                     Millis max_start_time, Millis duration)
{
    if (!self->bounds)
        return node;
    const AvailabilityBounds *bounds = get_chunk_bounds(self, chunk.gpus);
    /* The sentinel ends the loop. `&` avoids a branch that would often be mispredicted. */
    while ((bounds[node].available_from_time > max_start_time) & (bounds[node].max_gap < duration))
        node++;
    return node;
}

/* Fills `self->chunk_fits`, and advances `*start_time` to the first time by which `chunk` has
 * fitted on `min_node_count` nodes. Returns false if some of those fits may have expired. */
static bool collect_chunk_fits(ConservativePlan *self, Resources chunk, int32_t min_node_count,
                               Millis *start_time, Millis duration)
{
    ChunkFit *fits = self->chunk_fits.data;
    int32_t fit_count = 0;
    Millis max_time = NEVER, min_expiring_time = NEVER;
    for (int32_t node = 0; (node = skip_infeasible_nodes(self, node, chunk, max_time, duration)) <
                           self->free_capacity->node_count;
         node++) {
        bool may_expire = false;
        Millis time = find_chunk_start_time(self, node, chunk, *start_time, duration, &may_expire);
        if (time > max_time)
            continue;
        if (may_expire)
            min_expiring_time = MIN(min_expiring_time, time);
        int32_t index = fit_count++;
        for (; index > 0 && fits[index - 1].time > time; index--)
            fits[index] = fits[index - 1];
        fits[index] = (ChunkFit){time, node};
        max_time = fit_count < min_node_count ? NEVER : fits[min_node_count - 1].time;
        while (fits[fit_count - 1].time > max_time)
            fit_count--;
    }
    self->chunk_fits.count = fit_count;
    *start_time = max_time;
    return min_expiring_time >= max_time;
}

static void set_window_node(ConservativePlan *self, int32_t node, Millis start_time,
                            Millis end_time)
{
    capacity_set(&self->window_capacity, node,
                 availability_get_min(&self->profiles[node], start_time, end_time));
}

/* Includes only the nodes in `self->chunk_fits` if no other node can affect the placement. */
static void fill_window(ConservativePlan *self, const PlacementRequest *request, Millis start_time,
                        Millis end_time)
{
    if (self->placement_needs_all_nodes || request->remainder.gpus ||
        request->locality_level != NONE) {
        for (int32_t node = 0; node < self->free_capacity->node_count; node++)
            set_window_node(self, node, start_time, end_time);
        return;
    }
    capacity_exhaust(&self->window_capacity);
    FOR_EACH (fit, self->chunk_fits)
        set_window_node(self, fit->node, start_time, end_time);
}

static Millis find_next_change_time(const ConservativePlan *self, Millis time)
{
    Millis next_time = NEVER;
    for (int32_t node = 0; node < self->free_capacity->node_count; node++)
        next_time = MIN(next_time, availability_find_next_change(&self->profiles[node], time));
    return next_time;
}

/* Tests the whole `request` only at times when enough nodes fit one chunk. */
static Millis search_start_times(ConservativePlan *self, const PlacementRequest *request,
                                 Millis start_time, Millis duration)
{
    Resources node_size =
        self->free_capacity->cluster->pools.data[self->free_capacity->zone->pool].node_size;
    int32_t min_node_count =
        placement_get_min_nodes(request, node_size) - (request->remainder.gpus > 0);
    while (start_time != NEVER) {
        if (!collect_chunk_fits(self, request->chunk, min_node_count, &start_time, duration) ||
            start_time == NEVER)
            continue;
        fill_window(self, request, start_time, start_time + duration);
        if (capacity_fits(&self->window_capacity, request))
            break;
        start_time = find_next_change_time(self, start_time);
    }
    return start_time;
}

static Millis find_start_time(void *untyped_plan, const PlacementRequest *request, Millis duration,
                              Millis now, Capacity **free_capacity)
{
    ConservativePlan *self = untyped_plan;
    if (!self->has_profiles)
        build_profiles(self, now);
    bool can_resume = request == self->last_request && duration >= self->last_duration;
    self->last_start_time =
        search_start_times(self, request, can_resume ? self->last_start_time : now, duration);
    self->last_request = request;
    self->last_duration = duration;
    *free_capacity = &self->window_capacity;
    return self->last_start_time;
}

static bool reserve_nodes(void *untyped_plan, const Allocation *nodes, Millis start_time,
                          Millis duration)
{
    ConservativePlan *self = untyped_plan;
    self->reservation_count++;
    FOR_EACH (node_allocation, *nodes)
        ARRAY_PUSH(self->reserved_nodes, node_allocation->node);
    return subtract_from_profiles(self, nodes, start_time, start_time + duration, true);
}

/* Queries for jobs that start now */

static void build_drops(ConservativePlan *self)
{
    self->has_drops = true;
    self->drops.count = 0;
    for (int32_t node = NONE; self->has_profiles && (node = capacity_find_next_free_node(
                                                         self->free_capacity, node)) != NONE;) {
        Resources min_free_resources = self->free_capacity->free_resources[node];
        FOR_EACH (step, self->profiles[node]) {
            if (resources_cover(step->free_resources, min_free_resources))
                continue;
            min_free_resources = resources_get_min(min_free_resources, step->free_resources);
            int32_t index = self->drops.count;
            while (index > 0 && self->drops.data[index - 1].time > step->time)
                index--;
            ARRAY_INSERT(self->drops, index,
                         ((AvailabilityDrop){step->time, node, min_free_resources}));
            if (min_free_resources.gpus <= 0)
                break;
        }
    }
}

/* Sets `self->window_capacity` to the minimum that is free from now until `end_time`, and returns
 * `end_time`. If `request` is not nullptr and ceases to fit earlier, stops at that time and returns
 * it. */
static Millis apply_drops(ConservativePlan *self, Millis end_time, const PlacementRequest *request)
{
    if (!self->has_drops)
        build_drops(self);
    capacity_copy(&self->window_capacity, self->free_capacity);
    FOR_EACH (drop, self->drops) {
        if (drop->time >= end_time)
            break;
        capacity_set(&self->window_capacity, drop->node, drop->min_free_resources);
        if (request && !capacity_fits(&self->window_capacity, request))
            return drop->time;
    }
    return end_time;
}

static Millis get_deadline(void *untyped_plan, const PlacementRequest *request)
{
    return apply_drops(untyped_plan, NEVER, request);
}

static Capacity *get_usable_capacity(void *untyped_plan, Millis end_time)
{
    ConservativePlan *self = untyped_plan;
    apply_drops(self, end_time, nullptr);
    return &self->window_capacity;
}

static Resources clamp_to_unreserved(const void *untyped_plan, int32_t node,
                                     Resources free_resources)
{
    const ConservativePlan *self = untyped_plan;
    if (self->has_profiles)
        FOR_EACH (step, self->profiles[node])
            if (step->begins_reservation)
                free_resources = resources_get_min(free_resources, step->free_resources);
    return free_resources;
}

static void subtract_reservations(void *untyped_plan, Capacity *capacity,
                                  Allocation *removed_resources)
{
    const ConservativePlan *self = untyped_plan;
    FOR_EACH (node, self->reserved_nodes)
        capacity_clamp_node(capacity, *node,
                            clamp_to_unreserved(self, *node, capacity->free_resources[*node]),
                            removed_resources);
}

static const ReservationPlanner PLANNER = {
    .create = create_plan,
    .destroy = destroy_plan,
    .add_allocation = add_allocation,
    .remove_allocation = remove_allocation,
    .clear_reservations = clear_reservations,
    .can_reserve_more = can_reserve_more,
    .get_first_end_time = get_first_end_time,
    .find_start_time = find_start_time,
    .reserve_nodes = reserve_nodes,
    .get_deadline = get_deadline,
    .get_usable_capacity = get_usable_capacity,
    .clamp_to_unreserved = clamp_to_unreserved,
    .subtract_reservations = subtract_reservations,
};

const BackfillStage BACKFILL_CONSERVATIVE = {
    .module = {.name = "conservative",
               .help = "backfill jobs that delay no blocked job",
               .settings = SETTINGS,
               .settings_size = sizeof(ConservativeSettings)},
    .has_multiple_reservations = true,
    .planner = &PLANNER,
};
