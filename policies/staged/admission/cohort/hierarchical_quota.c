#include "policies/staged/admission/cohort/hierarchical_quota.h"

#include "policies/staged/admission/cohort/quota_coverage.h"

struct HierarchicalQuota {
    const Scenario *scenario;
    bool lends;
    AllocationIndex allocations; /* of all teams, by make_coverage_key */
    int32_t *class_floors;       /* by job class */

    /* Scratch: the parts of the guarantees that are not yet used. */
    TeamGuarantee *remaining_guarantees; /* by team */
    int32_t *remaining_class_floors;     /* by job class */
};

static bool has_shared_guarantee(const Scenario *scenario, bool lends)
{
    FOR_EACH (team, scenario->teams)
        if (team->parent != NONE &&
            (lends || team_get_max_limit(scenario, team->parent, LIMIT_FLOOR) > 0))
            return true;
    for (int32_t job_class = 0; job_class < scenario->classes.count; job_class++)
        if (class_get_max_limit(scenario, job_class, LIMIT_FLOOR) > 0)
            return true;
    return false;
}

HierarchicalQuota *hierarchical_quota_new(const Scenario *scenario, bool lends)
{
    if (!has_shared_guarantee(scenario, lends))
        return nullptr;
    HierarchicalQuota *self = g_new(HierarchicalQuota, 1);
    *self = (HierarchicalQuota){.scenario = scenario,
                                .lends = lends,
                                .class_floors = NEW(int32_t, scenario->classes.count),
                                .remaining_guarantees = NEW(TeamGuarantee, scenario->teams.count),
                                .remaining_class_floors = NEW(int32_t, scenario->classes.count)};
    return self;
}

void hierarchical_quota_free(HierarchicalQuota *self)
{
    if (!self)
        return;
    allocation_index_clear(&self->allocations);
    g_free(self->class_floors);
    g_free(self->remaining_guarantees);
    g_free(self->remaining_class_floors);
    g_free(self);
}

void hierarchical_quota_update_class_floors(HierarchicalQuota *self, Millis now)
{
    for (int32_t job_class = 0; job_class < self->scenario->classes.count; job_class++)
        self->class_floors[job_class] =
            (int32_t)class_get_limit(self->scenario, job_class, LIMIT_FLOOR, now, nullptr);
}

void hierarchical_quota_add(HierarchicalQuota *self, JobAllocation *allocation)
{
    allocation_index_add(&self->allocations, make_coverage_key(allocation), allocation);
}

void hierarchical_quota_remove(HierarchicalQuota *self, const JobAllocation *allocation)
{
    allocation_index_remove(&self->allocations, make_coverage_key(allocation));
}

/* Resets the remaining guarantees, less the allocations that their own team's guarantee covers. */
static void deduct_team_coverage(HierarchicalQuota *self, const TeamGuarantee *guarantees)
{
    const Scenario *scenario = self->scenario;
    memcpy(self->remaining_guarantees, guarantees, scenario->teams.count * sizeof *guarantees);
    memcpy(self->remaining_class_floors, self->class_floors,
           scenario->classes.count * sizeof *self->class_floors);
    const JobAllocation *allocation;
    FOR_EACH_ALLOCATION (allocation, &self->allocations) {
        int32_t quota_gpus = allocation->team_tier <= WITHIN_QUOTA ? allocation->gpus : 0;
        int32_t floor_gpus = allocation->team_tier == WITHIN_FLOOR ? allocation->gpus : 0;
        FOR_EACH_TEAM_TO_ROOT (team, scenario, allocation->team) {
            self->remaining_guarantees[team].quota -= quota_gpus;
            self->remaining_guarantees[team].floor -= floor_gpus;
        }
        self->remaining_class_floors[allocation->signature->job_class] -= floor_gpus;
    }
}

/* Returns whether `job` fits in the remaining quota or floor of an ancestor. If `should_commit` is
 * true, deducts its GPUs from the nearest ancestor in which it fits, and from every team above that
 * ancestor. */
static bool try_cover_by_ancestor(HierarchicalQuota *self, const JobSignature *job,
                                  CoverageType coverage_type, bool should_commit)
{
    const Scenario *scenario = self->scenario;
    bool is_covered = false;
    FOR_EACH_TEAM_TO_ROOT (team, scenario, scenario->teams.data[job->team].parent) {
        int32_t *remaining_gpus = coverage_type == COVERAGE_FLOOR
                                      ? &self->remaining_guarantees[team].floor
                                      : &self->remaining_guarantees[team].quota;
        is_covered |= job->gpus <= *remaining_gpus;
        *remaining_gpus -= is_covered && should_commit ? job->gpus : 0;
    }
    return is_covered;
}

/* Returns `tier`, or a better one if a shared guarantee covers `job`. If `should_commit` is true,
 * the job is deducted from the guarantee. */
static QuotaTier promote_tier(HierarchicalQuota *self, const JobSignature *job, QuotaTier tier,
                              bool should_commit)
{
    if (tier == WITHIN_FLOOR)
        return tier;
    if (self->lends && tier == BORROWING &&
        try_cover_by_ancestor(self, job, COVERAGE_QUOTA, should_commit))
        tier = WITHIN_PARENT_QUOTA;
    bool may_use_ancestor_floor = !self->lends || tier != BORROWING;
    int32_t *class_floor = &self->remaining_class_floors[job->job_class];
    if ((may_use_ancestor_floor &&
         try_cover_by_ancestor(self, job, COVERAGE_FLOOR, should_commit)) ||
        job->gpus <= *class_floor) {
        *class_floor -= should_commit ? job->gpus : 0;
        return WITHIN_FLOOR;
    }
    return tier;
}

/* Assigns the tiers of the pending classes whose level is in (`lower_level`, `max_level`]. */
static void assign_class_tiers(HierarchicalQuota *self, const StagedTeams *active_teams,
                               int64_t lower_level, int64_t max_level)
{
    FOR_EACH (team, *active_teams) {
        FOR_EACH (class_entry, *(*team)->classes) {
            StagedClass *pending_class = get_staged_class(*class_entry);
            const JobSignature *job = &pending_class->signature;
            int64_t level = get_coverage_level(pending_class->is_preemptible, job->priority);
            if (lower_level < level && level <= max_level)
                pending_class->tier = promote_tier(self, job, pending_class->team_tier, false);
        }
    }
}

void hierarchical_quota_assign_tiers(HierarchicalQuota *self, const TeamGuarantee *guarantees,
                                     const StagedTeams *active_teams, TierChanges *changes)
{
    deduct_team_coverage(self, guarantees);
    int64_t previous_level = INT64_MAX;
    JobAllocation *allocation;
    FOR_EACH_ALLOCATION (allocation, &self->allocations) {
        int64_t level = get_coverage_level(allocation->is_preemptible, allocation->priority);
        if (level != previous_level)
            assign_class_tiers(self, active_teams, level, previous_level);
        previous_level = level;
        QuotaTier tier = promote_tier(self, allocation->signature, allocation->team_tier, true);
        set_allocation_tier(allocation, tier, changes);
    }
    assign_class_tiers(self, active_teams, INT64_MIN, previous_level);
}

QuotaTier hierarchical_quota_compute_tier(HierarchicalQuota *self, const TeamGuarantee *guarantees,
                                          const JobAllocation *target_allocation)
{
    deduct_team_coverage(self, guarantees);
    QuotaTier tier = BORROWING;
    const JobAllocation *allocation;
    FOR_EACH_ALLOCATION (allocation, &self->allocations) {
        tier = promote_tier(self, allocation->signature, allocation->team_tier, true);
        if (allocation == target_allocation)
            break;
    }
    return tier;
}
