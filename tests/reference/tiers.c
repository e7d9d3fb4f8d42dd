#include "tests/reference/tiers.h"

typedef struct {
    JobId job;
    int64_t level;
    QuotaTier team_tier; /* by the quota and the floor of its own team */
} TierEntry;

/* In the order in which guarantees cover jobs. */
typedef ARRAY(TierEntry) TierEntries;

typedef struct {
    double quota, floor;
} RemainingGuarantee;

/* Inserts `job` after all entries of the same or a higher level. */
static void insert_entry(const ReferenceScheduler *scheduler, TierEntries *entries, JobId job,
                         bool is_preemptible)
{
    int64_t level =
        reference_get_job(scheduler, job)->priority + (is_preemptible ? 0 : INT64_C(1) << 40);
    int32_t index = 0;
    while (index < entries->count && entries->data[index].level >= level)
        index++;
    ARRAY_INSERT(*entries, index, ((TierEntry){job, level, BORROWING}));
}

/* Returns an array by team. Free it with g_free. */
static RemainingGuarantee *create_guarantees(const ReferenceScheduler *scheduler)
{
    RemainingGuarantee *guarantees = g_new0(RemainingGuarantee, scheduler->scenario->teams.count);
    for (int32_t team = 0; team < scheduler->scenario->teams.count; team++)
        guarantees[team] = (RemainingGuarantee){
            .quota = scheduler->policy->admission->lends
                         ? reference_get_team_limit(scheduler, team, LIMIT_QUOTA)
                         : UNLIMITED,
            .floor = reference_get_team_limit(scheduler, team, LIMIT_FLOOR)};
    return guarantees;
}

/* `pending_job`, which may be NONE, is deducted from no guarantee. */
static void assign_team_tiers(const ReferenceScheduler *scheduler, const TierEntries *entries,
                              JobId pending_job)
{
    g_autofree RemainingGuarantee *guarantees = create_guarantees(scheduler);
    FOR_EACH (tier_entry, *entries) {
        RemainingGuarantee *remaining_guarantee =
            &guarantees[reference_get_job(scheduler, tier_entry->job)->team];
        int32_t gpus = reference_get_min_gpus(scheduler, tier_entry->job);
        bool is_within_quota = gpus <= remaining_guarantee->quota;
        bool is_within_floor = is_within_quota && gpus <= remaining_guarantee->floor;
        tier_entry->team_tier = is_within_floor ? WITHIN_FLOOR
                                : is_within_quota && scheduler->policy->admission->lends
                                    ? WITHIN_QUOTA
                                    : BORROWING;
        remaining_guarantee->quota -= is_within_quota && tier_entry->job != pending_job ? gpus : 0;
        remaining_guarantee->floor -= is_within_floor && tier_entry->job != pending_job ? gpus : 0;
    }
}

/* Deducts the GPUs of `job` from the nearest ancestor that has enough, and from every team above
 * that ancestor. Returns whether any ancestor has enough. */
static bool deduct_from_ancestors(const ReferenceScheduler *scheduler,
                                  RemainingGuarantee *guarantees, JobId job,
                                  CoverageType coverage_type)
{
    int32_t gpus = reference_get_min_gpus(scheduler, job);
    int32_t parent =
        scheduler->scenario->teams.data[reference_get_job(scheduler, job)->team].parent;
    bool is_covered = false;
    FOR_EACH_TEAM_TO_ROOT (team, scheduler->scenario, parent) {
        double *remaining_gpus =
            coverage_type == COVERAGE_FLOOR ? &guarantees[team].floor : &guarantees[team].quota;
        is_covered |= gpus <= *remaining_gpus;
        *remaining_gpus -= is_covered ? gpus : 0;
    }
    return is_covered;
}

static QuotaTier apply_shared_guarantees(const ReferenceScheduler *scheduler,
                                         RemainingGuarantee *guarantees, double *class_floors,
                                         const TierEntry *tier_entry)
{
    QuotaTier tier = tier_entry->team_tier;
    bool lends = scheduler->policy->admission->lends;
    if (tier == WITHIN_FLOOR)
        return tier;
    if (lends && tier == BORROWING &&
        deduct_from_ancestors(scheduler, guarantees, tier_entry->job, COVERAGE_QUOTA))
        tier = WITHIN_PARENT_QUOTA;
    int32_t gpus = reference_get_min_gpus(scheduler, tier_entry->job);
    double *class_floor = &class_floors[reference_get_job(scheduler, tier_entry->job)->job_class];
    bool is_within_ancestor_floor =
        (!lends || tier != BORROWING) &&
        deduct_from_ancestors(scheduler, guarantees, tier_entry->job, COVERAGE_FLOOR);
    if (!is_within_ancestor_floor && gpus > *class_floor)
        return tier;
    *class_floor -= gpus;
    return WITHIN_FLOOR;
}

static QuotaTier compute_tier(const ReferenceScheduler *scheduler, JobId job,
                              bool replaces_excluded)
{
    TierEntries entries = {};
    JobId pending_job = job;
    FOR_EACH (allocation, scheduler->allocations) {
        const JobAllocation *base = &(*allocation)->base;
        if (base->state != ALLOCATION_TERMINATING &&
            !(replaces_excluded && (*allocation)->is_excluded))
            insert_entry(scheduler, &entries, base->job, base->is_preemptible);
        pending_job = base->job == job ? NONE : pending_job;
    }
    if (pending_job != NONE)
        insert_entry(scheduler, &entries, job, reference_is_preemptible(scheduler, job));
    if (replaces_excluded)
        pending_job = NONE;
    assign_team_tiers(scheduler, &entries, pending_job);

    g_autofree RemainingGuarantee *guarantees = create_guarantees(scheduler);
    double *class_floors = g_new0(double, scheduler->scenario->classes.count);
    for (int32_t job_class = 0; job_class < scheduler->scenario->classes.count; job_class++)
        class_floors[job_class] = reference_get_class_limit(scheduler, job_class, LIMIT_FLOOR);
    FOR_EACH (tier_entry, entries) {
        const Job *spec = reference_get_job(scheduler, tier_entry->job);
        int32_t gpus =
            tier_entry->job != pending_job ? reference_get_min_gpus(scheduler, tier_entry->job) : 0;
        FOR_EACH_TEAM_TO_ROOT (team, scheduler->scenario, spec->team) {
            guarantees[team].quota -= tier_entry->team_tier != BORROWING ? gpus : 0;
            guarantees[team].floor -= tier_entry->team_tier == WITHIN_FLOOR ? gpus : 0;
        }
        class_floors[spec->job_class] -= tier_entry->team_tier == WITHIN_FLOOR ? gpus : 0;
    }
    QuotaTier tier = BORROWING;
    FOR_EACH (tier_entry, entries) {
        tier = apply_shared_guarantees(scheduler, guarantees, class_floors, tier_entry);
        if (tier_entry->job == job)
            break;
    }
    g_free(class_floors);
    ARRAY_FREE(entries);
    return tier;
}

QuotaTier reference_get_tier(const ReferenceScheduler *scheduler, JobId job)
{
    return compute_tier(scheduler, job, false);
}

QuotaTier reference_get_tier_after_preemption(const ReferenceScheduler *scheduler, JobId job)
{
    return compute_tier(scheduler, job, true);
}
