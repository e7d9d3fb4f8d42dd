#include "policies/staged/preemption/reclaimable_capacity.h"

/* What is free if a job of `tier` preempts all allocations of worse tiers or, if `tier` is
 * BORROWING, all borrowers whose priority is less than `priority`. */
typedef struct {
    QuotaTier tier;
    int32_t priority;
    Capacity free_capacity;
} ReclaimLevel;

/* Indices in ReclaimZone.levels and in the arrays of ZoneFit. The levels of WITHIN_FLOOR and
 * WITHIN_QUOTA are indexed by their tier. Every level adds a cost to each start and end, so there
 * are only three for borrowers; further priorities use the level of a higher priority. */
constexpr int NO_VICTIMS_LEVEL = WITHIN_QUOTA + 1;
constexpr int FIRST_BORROWER_LEVEL = NO_VICTIMS_LEVEL + 1;
static_assert(MAX_RECLAIM_LEVELS == FIRST_BORROWER_LEVEL + 3);

typedef struct {
    ReclaimLevel *levels[MAX_RECLAIM_LEVELS]; /* nullptr until built */
    ARRAY(ReclaimLevel *) built_levels;
    int32_t *added_gpus; /* scratch, by node; all 0 between calls */
} ReclaimZone;

/* A ReclaimLevel considers only tiers, but within a team the victim must have a lower priority.
 * A TeamAdjustment is the resulting difference for the team's classes of one tier and priority. */
typedef struct {
    bool is_valid;
    int32_t zone, priority;
    QuotaTier tier;
    Allocation resources; /* positive for additional victims, negative for excluded victims */
} TeamAdjustment;

struct ReclaimableCapacity {
    const AllocationTable *allocation_table;
    const QuotaTiers *quota_tiers;
    ReclaimZone *zones;
    int32_t zone_count;
    TeamAdjustment *adjustments; /* by team: the last one that was computed */
    int32_t team_count;
    Allocation reserved_resources; /* scratch */
};

ReclaimableCapacity *reclaimable_capacity_new(const ZoneTable *zone_table,
                                              const TeamTable *team_table,
                                              const AllocationTable *allocation_table,
                                              const QuotaTiers *quota_tiers)
{
    ReclaimableCapacity *self = g_new(ReclaimableCapacity, 1);
    *self = (ReclaimableCapacity){.allocation_table = allocation_table,
                                  .quota_tiers = quota_tiers,
                                  .zones = NEW(ReclaimZone, zone_table->zone_count),
                                  .zone_count = zone_table->zone_count,
                                  .adjustments = NEW(TeamAdjustment, team_table->team_count),
                                  .team_count = team_table->team_count};
    for (int32_t zone = 0; zone < zone_table->zone_count; zone++)
        self->zones[zone].added_gpus =
            NEW(int32_t, zone_table->zones[zone].free_capacity->node_count);
    return self;
}

void reclaimable_capacity_free(ReclaimableCapacity *self)
{
    for (ReclaimZone *zone = self->zones; zone < self->zones + self->zone_count; zone++) {
        FOR_EACH (level, zone->built_levels) {
            capacity_clear(&(*level)->free_capacity);
            g_free(*level);
        }
        ARRAY_FREE(zone->built_levels);
        g_free(zone->added_gpus);
    }
    for (int32_t team = 0; team < self->team_count; team++)
        ARRAY_FREE(self->adjustments[team].resources);
    ARRAY_FREE(self->reserved_resources);
    g_free(self->adjustments);
    g_free(self->zones);
    g_free(self);
}

/* Levels */

/* Whether `allocation`, if its tier is `tier`, is not a victim at `level`. */
static bool is_retained(const ReclaimLevel *level, const JobAllocation *allocation, QuotaTier tier)
{
    if (!allocation->is_preemptible)
        return true;
    return level->tier == BORROWING ? tier != BORROWING || allocation->priority >= level->priority
                                    : tier <= level->tier;
}

void reclaimable_capacity_count_allocation(ReclaimableCapacity *self,
                                           const JobAllocation *allocation, int32_t sign)
{
    FOR_EACH (level, self->zones[allocation->zone].built_levels)
        if (is_retained(*level, allocation, allocation->tier))
            capacity_add(&(*level)->free_capacity, &allocation->nodes, -sign);
    if (allocation->job != NONE)
        self->adjustments[allocation->team].is_valid = false;
}

void reclaimable_capacity_on_tier_changed(ReclaimableCapacity *self, TierChange change)
{
    const JobAllocation *allocation = change.allocation;
    FOR_EACH (level, self->zones[allocation->zone].built_levels) {
        int32_t sign = is_retained(*level, allocation, change.old_tier) -
                       is_retained(*level, allocation, allocation->tier);
        if (sign)
            capacity_add(&(*level)->free_capacity, &allocation->nodes, sign);
    }
    self->adjustments[allocation->team].is_valid = false;
}

static ReclaimLevel *build_level(ReclaimableCapacity *self, const StagedZone *zone, QuotaTier tier,
                                 int32_t priority)
{
    ReclaimLevel *level = g_new(ReclaimLevel, 1);
    *level = (ReclaimLevel){.tier = tier, .priority = priority};
    capacity_clone(&level->free_capacity, zone->in_service_capacity);
    FOR_EACH (slot, self->allocation_table->slots)
        if (is_active_in_zone(*slot, zone->index) && is_retained(level, *slot, (*slot)->tier))
            capacity_add(&level->free_capacity, &(*slot)->nodes, -1);
    ARRAY_PUSH(self->zones[zone->index].built_levels, level);
    return level;
}

static ReclaimLevel *get_tier_level(ReclaimableCapacity *self, const StagedZone *zone,
                                    QuotaTier tier)
{
    ReclaimLevel **levels = self->zones[zone->index].levels;
    if (!levels[tier])
        levels[tier] = build_level(self, zone, tier, 0);
    return levels[tier];
}

/* Returns the index of the level for `priority`. If there is none and no index is free, returns
 * that of the nearest higher priority, or NONE. */
static int32_t find_borrower_level(ReclaimableCapacity *self, const StagedZone *zone,
                                   int32_t priority)
{
    ReclaimLevel **levels = self->zones[zone->index].levels;
    int32_t nearest_index = NONE;
    for (int32_t index = FIRST_BORROWER_LEVEL; index < MAX_RECLAIM_LEVELS; index++) {
        if (!levels[index])
            levels[index] = build_level(self, zone, BORROWING, priority);
        if (levels[index]->priority == priority)
            return index;
        if (levels[index]->priority > priority &&
            (nearest_index == NONE || levels[index]->priority < levels[nearest_index]->priority))
            nearest_index = index;
    }
    return nearest_index;
}

Capacity *reclaimable_capacity_get_after_termination(ReclaimableCapacity *self,
                                                     const StagedZone *zone)
{
    if (!self->allocation_table->terminating_allocations.count)
        return zone->free_capacity;
    ReclaimLevel **levels = self->zones[zone->index].levels;
    if (!levels[NO_VICTIMS_LEVEL])
        levels[NO_VICTIMS_LEVEL] = build_level(self, zone, BORROWING, INT32_MIN);
    return &levels[NO_VICTIMS_LEVEL]->free_capacity;
}

/* Fit tests */

static bool fits_in_level(ReclaimableCapacity *self, const ZoneFit *fit, ReclaimLevel *level)
{
    const StagedZone *zone = fit->zone;
    if (!zone_allows_preemption(zone, level->tier) ||
        !capacity_fits(&level->free_capacity, fit->placement))
        return false;
    if (!zone_has_reservations(zone) || level->tier == WITHIN_FLOOR)
        return true;
    self->reserved_resources.count = 0;
    zone->planner->subtract_reservations(zone->plan, &level->free_capacity,
                                         &self->reserved_resources);
    bool fits = capacity_fits(&level->free_capacity, fit->placement);
    capacity_add(&level->free_capacity, &self->reserved_resources, 1);
    return fits;
}

static void cache_fit(ReclaimableCapacity *self, ZoneFit *fit, int32_t index, ReclaimLevel *level)
{
    fit->reclaim_versions[index] = fit->zone->version;
    fit->fits_after_reclaim[index] = fits_in_level(self, fit, level);
}

bool reclaimable_capacity_fits_tier(ReclaimableCapacity *self, ZoneFit *fit, QuotaTier tier)
{
    if (fit->reclaim_versions[tier] != fit->zone->version)
        cache_fit(self, fit, tier, get_tier_level(self, fit->zone, tier));
    return fit->fits_after_reclaim[tier];
}

bool reclaimable_capacity_fits_borrower(ReclaimableCapacity *self, ZoneFit *fit, int32_t priority)
{
    int32_t index = find_borrower_level(self, fit->zone, priority);
    if (index == NONE)
        return reclaimable_capacity_fits_tier(self, fit, WITHIN_QUOTA);
    if (fit->reclaim_versions[index] != fit->zone->version)
        cache_fit(self, fit, index, self->zones[fit->zone->index].levels[index]);
    return fit->fits_after_reclaim[index];
}

static void compute_adjustment(TeamAdjustment *adjustment, const QuotaCoverage *coverage)
{
    QuotaTier tier = adjustment->tier;
    adjustment->resources.count = 0;
    /* After all allocations of `tier` or better have been visited, the remaining ones of lower
     * priority are victims under both rules. */
    int32_t unvisited_count = quota_coverage_count_allocations(coverage, tier);
    const JobAllocation *allocation;
    FOR_EACH_ALLOCATION (allocation, &coverage->allocations) {
        bool has_lower_priority = allocation->priority < adjustment->priority;
        if (!unvisited_count && has_lower_priority && allocation->is_preemptible)
            break;
        unvisited_count -= allocation->tier <= tier;
        int32_t sign = (has_lower_priority && allocation->tier >= tier) - (allocation->tier > tier);
        if (!sign || allocation->zone != adjustment->zone || !allocation->is_preemptible)
            continue;
        FOR_EACH (node_allocation, allocation->nodes) {
            Resources resources = resources_add((Resources){}, node_allocation->resources, sign);
            ARRAY_PUSH(adjustment->resources, ((NodeAllocation){node_allocation->node, resources}));
        }
    }
}

static const Allocation *get_team_adjustment(ReclaimableCapacity *self,
                                             const StagedClass *preemptor, int32_t zone)
{
    const JobSignature *job = &preemptor->signature;
    TeamAdjustment *adjustment = &self->adjustments[job->team];
    if (!adjustment->is_valid || adjustment->zone != zone ||
        adjustment->tier != preemptor->admission.tier || adjustment->priority != job->priority) {
        adjustment->is_valid = true;
        adjustment->zone = zone;
        adjustment->tier = preemptor->admission.tier;
        adjustment->priority = job->priority;
        compute_adjustment(adjustment, quota_tiers_get_coverage(self->quota_tiers, job->team));
    }
    return &adjustment->resources;
}

/* A necessary condition for a fit: whether `free_capacity` plus the positive entries of
 * `adjustment` has enough nodes that fit a chunk of `request`. */
static bool might_fit_with_adjustment(int32_t *added_gpus, const Capacity *free_capacity,
                                      const Allocation *adjustment, const PlacementRequest *request)
{
    if (!free_capacity->buckets_are_exact || request->may_share_nodes)
        return true;
    int32_t node_count = 0, chunk_gpus = request->chunk.gpus;
    for (int32_t bucket = chunk_gpus; bucket <= free_capacity->last_bucket; bucket++)
        node_count += free_capacity->bucket_sizes[bucket];
    FOR_EACH (node_allocation, *adjustment) {
        int32_t old_gpus = free_capacity->free_resources[node_allocation->node].gpus +
                           added_gpus[node_allocation->node];
        added_gpus[node_allocation->node] += MAX(node_allocation->resources.gpus, 0);
        node_count +=
            (old_gpus < chunk_gpus) & (old_gpus + node_allocation->resources.gpus >= chunk_gpus);
    }
    FOR_EACH (node_allocation, *adjustment)
        added_gpus[node_allocation->node] = 0;
    return node_count >= request->chunk_count;
}

bool reclaimable_capacity_fits_class(ReclaimableCapacity *self, ZoneFit *fit,
                                     const StagedClass *preemptor)
{
    QuotaTier tier = preemptor->admission.tier;
    const Allocation *adjustment = get_team_adjustment(self, preemptor, fit->zone->index);
    if (!adjustment->count)
        return reclaimable_capacity_fits_tier(self, fit, tier);
    ReclaimLevel *level = get_tier_level(self, fit->zone, tier);
    if (!might_fit_with_adjustment(self->zones[fit->zone->index].added_gpus, &level->free_capacity,
                                   adjustment, fit->placement))
        return false;
    capacity_add(&level->free_capacity, adjustment, 1);
    bool fits = fits_in_level(self, fit, level);
    capacity_add(&level->free_capacity, adjustment, -1);
    return fits;
}
