#include "policies/staged/admission/cohort/quota_coverage.h"

#include "policies/staged/admission/cohort/cohort.h"

constexpr IndexKey MIN_KEY = {INT64_MIN, 0};
constexpr IndexKey MAX_KEY = {INT64_MAX, 0};

void quota_coverage_init(QuotaCoverage *self, bool lends)
{
    *self = (QuotaCoverage){.lends = lends, .min_gpus = INT32_MAX};
    for (CoverageType coverage_type = 0; coverage_type < COVERAGE_TYPE_COUNT; coverage_type++)
        self->boundaries[coverage_type].key = MIN_KEY;
}

void quota_coverage_clear(QuotaCoverage *self)
{
    allocation_index_clear(&self->allocations);
    ARRAY_FREE(self->levels);
    ARRAY_FREE(self->changed_allocations);
}

/* The result is also the index of `level` in `self->levels`, if `level` is present. */
static int32_t count_higher_levels(const QuotaCoverage *self, int64_t level)
{
    return LOWER_BOUND(i, 0, self->levels.count, self->levels.data[i].level > level);
}

static CoverageLevel *find_level(const QuotaCoverage *self, const JobAllocation *allocation)
{
    int64_t level = get_coverage_level(allocation->is_preemptible, allocation->priority);
    return &self->levels.data[count_higher_levels(self, level)];
}

static void mark_allocation_changed(QuotaCoverage *self, JobAllocation *allocation)
{
    if (!self->changed_allocations.count ||
        self->changed_allocations.data[self->changed_allocations.count - 1] != allocation)
        ARRAY_PUSH(self->changed_allocations, allocation);
}

void quota_coverage_add(QuotaCoverage *self, JobAllocation *allocation)
{
    IndexKey key = make_coverage_key(allocation);
    allocation_index_add(&self->allocations, key, allocation);
    int32_t index = count_higher_levels(self, -key.major);
    if (index == self->levels.count || self->levels.data[index].level != -key.major)
        ARRAY_INSERT(self->levels, index, ((CoverageLevel){.level = -key.major}));
    CoverageLevel *level = &self->levels.data[index];
    level->allocation_count++;
    level->tier_counts[allocation->tier]++;
    for (CoverageType coverage_type = 0; coverage_type < COVERAGE_TYPE_COUNT; coverage_type++) {
        CoverageBoundary *boundary = &self->boundaries[coverage_type];
        allocation->is_covered[coverage_type] = index_key_less(key, boundary->key);
        boundary->gpus_before += allocation->is_covered[coverage_type] * allocation->gpus;
        level->covered_gpus[coverage_type] +=
            allocation->is_covered[coverage_type] * allocation->gpus;
    }
    self->min_gpus = MIN(self->min_gpus, allocation->gpus);
    mark_allocation_changed(self, allocation);
}

void quota_coverage_remove(QuotaCoverage *self, const JobAllocation *allocation)
{
    IndexKey key = make_coverage_key(allocation);
    allocation_index_remove(&self->allocations, key);
    int32_t index = count_higher_levels(self, -key.major);
    CoverageLevel *level = &self->levels.data[index];
    level->tier_counts[allocation->tier]--;
    for (CoverageType coverage_type = 0; coverage_type < COVERAGE_TYPE_COUNT; coverage_type++) {
        CoverageBoundary *boundary = &self->boundaries[coverage_type];
        if (!allocation->is_covered[coverage_type])
            continue;
        level->covered_gpus[coverage_type] -= allocation->gpus;
        if (index_key_less(key, boundary->key))
            boundary->gpus_before -= allocation->gpus;
        else
            boundary->covered_count_after--;
    }
    if (!--level->allocation_count)
        ARRAY_REMOVE(self->levels, index);
    for (int32_t i = self->changed_allocations.count - 1; i >= 0; i--)
        if (self->changed_allocations.data[i] == allocation)
            ARRAY_SWAP_REMOVE(self->changed_allocations, i);
}

void quota_coverage_on_tier_changed(QuotaCoverage *self, const JobAllocation *allocation,
                                    QuotaTier old_tier)
{
    CoverageLevel *level = find_level(self, allocation);
    level->tier_counts[old_tier]--;
    level->tier_counts[allocation->tier]++;
}

static void set_allocation_covered(QuotaCoverage *self, JobAllocation *allocation,
                                   CoverageType coverage_type, bool is_covered)
{
    if (allocation->is_covered[coverage_type] == is_covered)
        return;
    allocation->is_covered[coverage_type] = is_covered;
    find_level(self, allocation)->covered_gpus[coverage_type] +=
        is_covered ? allocation->gpus : -allocation->gpus;
    mark_allocation_changed(self, allocation);
}

static void move_boundary(QuotaCoverage *self, CoverageType coverage_type, int32_t limit)
{
    CoverageBoundary *boundary = &self->boundaries[coverage_type];
    int32_t remaining_gpus = limit - boundary->gpus_before;
    if (remaining_gpus >= 0 && !boundary->covered_count_after &&
        (remaining_gpus < self->min_gpus || boundary->key.major == MAX_KEY.major))
        return;

    /* Moves the boundary back until the limit holds, and then forward while allocations fit.
     * `unvisited_count` is the number of covered allocations after the cursor. */
    IndexCursor cursor = allocation_index_seek(&self->allocations, boundary->key);
    int32_t unvisited_count = boundary->covered_count_after;
    for (; remaining_gpus < 0; unvisited_count++)
        remaining_gpus += index_cursor_previous(&cursor)->allocation->gpus;
    const IndexEntry *next_entry;
    for (; (next_entry = index_cursor_peek(&cursor)) &&
           next_entry->allocation->gpus <= remaining_gpus;
         index_cursor_next(&cursor)) {
        unvisited_count -= next_entry->allocation->is_covered[coverage_type];
        remaining_gpus -= next_entry->allocation->gpus;
        set_allocation_covered(self, next_entry->allocation, coverage_type, true);
    }
    *boundary = (CoverageBoundary){.key = next_entry ? next_entry->key : MAX_KEY,
                                   .gpus_before = limit - remaining_gpus};

    /* Covers the smaller allocations after the boundary that still fit, and uncovers the others. */
    bool requires_quota = coverage_type == COVERAGE_FLOOR && self->lends;
    while ((unvisited_count || remaining_gpus >= self->min_gpus) &&
           (next_entry = index_cursor_next(&cursor))) {
        JobAllocation *allocation = next_entry->allocation;
        bool fits = allocation->gpus <= remaining_gpus &&
                    (!requires_quota || allocation->is_covered[COVERAGE_QUOTA]);
        unvisited_count -= allocation->is_covered[coverage_type];
        remaining_gpus -= fits * allocation->gpus;
        boundary->covered_count_after += fits;
        set_allocation_covered(self, allocation, coverage_type, fits);
    }
}

void quota_coverage_update(QuotaCoverage *self, int32_t quota, int32_t floor)
{
    self->limits[COVERAGE_QUOTA] = quota;
    self->limits[COVERAGE_FLOOR] = floor;
    if (self->lends)
        move_boundary(self, COVERAGE_QUOTA, quota);
    /* If quotas are lent, the floor covers only allocations that the quota covers. */
    move_boundary(self, COVERAGE_FLOOR, self->lends ? MIN(floor, quota) : floor);

    FOR_EACH (allocation_entry, self->changed_allocations) {
        JobAllocation *allocation = *allocation_entry;
        allocation->team_tier =
            cohort_select_tier(self->lends, allocation->is_covered[COVERAGE_QUOTA],
                               allocation->is_covered[COVERAGE_FLOOR]);
    }
    int32_t total_gpus[COVERAGE_TYPE_COUNT] = {};
    FOR_EACH (level, self->levels)
        for (CoverageType coverage_type = 0; coverage_type < COVERAGE_TYPE_COUNT; coverage_type++)
            level->cumulative_gpus[coverage_type] = total_gpus[coverage_type] +=
                level->covered_gpus[coverage_type];
}

QuotaTier quota_coverage_get_pending_tier(const QuotaCoverage *self, int64_t level, int32_t gpus)
{
    static const int32_t NO_GPUS[COVERAGE_TYPE_COUNT];
    /* A pending job comes after the allocations of its own level. */
    int32_t level_count = count_higher_levels(self, level - 1);
    const int32_t *used_gpus =
        level_count ? self->levels.data[level_count - 1].cumulative_gpus : NO_GPUS;
    return cohort_select_tier(self->lends,
                              gpus <= self->limits[COVERAGE_QUOTA] - used_gpus[COVERAGE_QUOTA],
                              gpus <= self->limits[COVERAGE_FLOOR] - used_gpus[COVERAGE_FLOOR]);
}

void quota_coverage_get_min_priorities(const QuotaCoverage *self,
                                       int32_t min_priorities[QUOTA_TIER_COUNT])
{
    for (int tier = 0; tier < QUOTA_TIER_COUNT; tier++)
        min_priorities[tier] = INT32_MAX;
    FOR_EACH (level, self->levels) {
        bool is_preemptible = level->level <= INT32_MAX;
        for (int tier = 0; is_preemptible && tier < QUOTA_TIER_COUNT; tier++)
            min_priorities[tier] =
                level->tier_counts[tier] ? (int32_t)level->level : min_priorities[tier];
    }
}

int32_t quota_coverage_count_allocations(const QuotaCoverage *self, QuotaTier max_tier)
{
    int32_t allocation_count = 0;
    FOR_EACH (level, self->levels)
        for (QuotaTier tier = 0; tier <= max_tier; tier++)
            allocation_count += level->tier_counts[tier];
    return allocation_count;
}
