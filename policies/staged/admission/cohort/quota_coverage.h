/* Determines which allocations of one team are covered by its own quota and by its own floor.
 *
 * Each limit is applied to the allocations in coverage order, and covers every allocation that fits
 * in what remains of it. An update costs time proportional to the number of allocations whose
 * coverage changes, rather than to the number of allocations. */
#pragma once

#include "policies/staged/state/allocation_index.h"

/* Jobs with a higher level are covered first: the non-preemptible jobs, and then by priority. */
static inline int64_t get_coverage_level(bool is_preemptible, int32_t priority)
{
    return is_preemptible ? priority : priority + (INT64_C(1) << 32);
}

/* Orders allocations by descending level, and then from oldest to newest. */
static inline IndexKey make_coverage_key(const JobAllocation *allocation)
{
    return (IndexKey){-get_coverage_level(allocation->is_preemptible, allocation->priority),
                      allocation->serial};
}

/* Totals for the allocations that have one level. */
typedef struct {
    int64_t level;
    int32_t allocation_count;
    int32_t tier_counts[QUOTA_TIER_COUNT];
    int32_t covered_gpus[COVERAGE_TYPE_COUNT];
    /* `covered_gpus` plus those of all higher levels, as of the last quota_coverage_update. */
    int32_t cumulative_gpus[COVERAGE_TYPE_COUNT];
} CoverageLevel;

/* A limit covers every allocation before `key`, and possibly some smaller allocations after `key`.
 */
typedef struct {
    IndexKey key;
    int32_t gpus_before;
    int32_t covered_count_after;
} CoverageBoundary;

/* The arrays of COVERAGE_TYPE_COUNT elements are indexed by CoverageType. */
typedef struct {
    bool lends; /* if false, only the floor is applied */
    int32_t limits[COVERAGE_TYPE_COUNT];
    AllocationIndex allocations; /* by make_coverage_key */
    ARRAY(CoverageLevel) levels; /* in descending order */
    CoverageBoundary boundaries[COVERAGE_TYPE_COUNT];
    int32_t min_gpus; /* of any allocation that was ever added */
    /* The allocations that are new or whose coverage has changed. It may contain duplicates. */
    JobAllocations changed_allocations;
} QuotaCoverage;

void quota_coverage_init(QuotaCoverage *self, bool lends);
void quota_coverage_clear(QuotaCoverage *self);

void quota_coverage_add(QuotaCoverage *self, JobAllocation *allocation);
void quota_coverage_remove(QuotaCoverage *self, const JobAllocation *allocation);
/* Must be called when `allocation->tier` has replaced `old_tier`. */
void quota_coverage_on_tier_changed(QuotaCoverage *self, const JobAllocation *allocation,
                                    QuotaTier old_tier);

/* Applies the limits, and sets `team_tier` in each element of `self->changed_allocations`. The
 * caller then empties that array. */
void quota_coverage_update(QuotaCoverage *self, int32_t quota, int32_t floor);

/* Returns the `team_tier` of a pending job of `gpus` GPUs at `level`, as of the last update. */
QuotaTier quota_coverage_get_pending_tier(const QuotaCoverage *self, int64_t level, int32_t gpus);
/* For each tier, finds the minimum priority of its preemptible allocations, or INT32_MAX. */
void quota_coverage_get_min_priorities(const QuotaCoverage *self,
                                       int32_t min_priorities[QUOTA_TIER_COUNT]);
/* Returns the number of allocations whose tier is `max_tier` or a better one. */
int32_t quota_coverage_count_allocations(const QuotaCoverage *self, QuotaTier max_tier);
