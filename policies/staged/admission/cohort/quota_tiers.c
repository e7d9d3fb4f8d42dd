#include "policies/staged/admission/cohort/quota_tiers.h"

/* The arrays are indexed by team. */
struct QuotaTiers {
    const Scenario *scenario;
    HierarchicalQuota *hierarchical_quota; /* or nullptr */
    TeamGuarantee *guarantees;
    QuotaCoverage *coverages;
    bool *is_tracked;
};

bool scenario_has_floors(const Scenario *scenario)
{
    for (int32_t team = 0; team < scenario->teams.count; team++)
        if (team_get_max_limit(scenario, team, LIMIT_FLOOR) > 0)
            return true;
    for (int32_t job_class = 0; job_class < scenario->classes.count; job_class++)
        if (class_get_max_limit(scenario, job_class, LIMIT_FLOOR) > 0)
            return true;
    return false;
}

QuotaTiers *quota_tiers_new(const StagedPolicy *policy, const Scenario *scenario)
{
    int32_t team_count = scenario->teams.count;
    bool lends = policy->admission->lends;
    QuotaTiers *self = g_new(QuotaTiers, 1);
    *self = (QuotaTiers){.scenario = scenario,
                         .hierarchical_quota = hierarchical_quota_new(scenario, lends),
                         .guarantees = NEW(TeamGuarantee, team_count),
                         .coverages = NEW(QuotaCoverage, team_count),
                         .is_tracked = NEW(bool, team_count)};
    bool tracks_all_teams = lends || self->hierarchical_quota || policy->preemption->preempts ||
                            policy->order->count_demand;
    for (int32_t team = 0; team < team_count; team++) {
        quota_coverage_init(&self->coverages[team], lends);
        self->is_tracked[team] =
            tracks_all_teams || team_get_max_limit(scenario, team, LIMIT_FLOOR) > 0;
    }
    return self;
}

void quota_tiers_free(QuotaTiers *self)
{
    for (int32_t team = 0; team < self->scenario->teams.count; team++)
        quota_coverage_clear(&self->coverages[team]);
    hierarchical_quota_free(self->hierarchical_quota);
    g_free(self->guarantees);
    g_free(self->coverages);
    g_free(self->is_tracked);
    g_free(self);
}

bool quota_tiers_has_shared_guarantees(const QuotaTiers *self)
{
    return self->hierarchical_quota != nullptr;
}

bool quota_tiers_tracks_team(const QuotaTiers *self, int32_t team)
{
    return self->is_tracked[team];
}

const QuotaCoverage *quota_tiers_get_coverage(const QuotaTiers *self, int32_t team)
{
    return &self->coverages[team];
}

void quota_tiers_update_limits(QuotaTiers *self, Millis now)
{
    const Scenario *scenario = self->scenario;
    for (int32_t team = 0; team < scenario->teams.count; team++)
        self->guarantees[team] = (TeamGuarantee){
            .quota = (int32_t)team_get_limit(scenario, team, LIMIT_QUOTA, now, nullptr),
            .floor = (int32_t)team_get_limit(scenario, team, LIMIT_FLOOR, now, nullptr)};
    if (self->hierarchical_quota)
        hierarchical_quota_update_class_floors(self->hierarchical_quota, now);
}

void quota_tiers_add_allocation(QuotaTiers *self, JobAllocation *allocation)
{
    quota_coverage_add(&self->coverages[allocation->team], allocation);
    if (self->hierarchical_quota)
        hierarchical_quota_add(self->hierarchical_quota, allocation);
}

void quota_tiers_remove_allocation(QuotaTiers *self, const JobAllocation *allocation)
{
    quota_coverage_remove(&self->coverages[allocation->team], allocation);
    if (self->hierarchical_quota)
        hierarchical_quota_remove(self->hierarchical_quota, allocation);
}

static inline void classify_by_coverage(const QuotaCoverage *coverage, StagedClass *pending_class)
{
    const JobSignature *job = &pending_class->signature;
    int64_t level = get_coverage_level(pending_class->is_preemptible, job->priority);
    pending_class->tier = pending_class->team_tier =
        quota_coverage_get_pending_tier(coverage, level, job->gpus);
}

void quota_tiers_classify(const QuotaTiers *self, StagedClass *pending_class)
{
    classify_by_coverage(&self->coverages[pending_class->signature.team], pending_class);
}

/* Reports the elements of `changes` from `first_index` on to the coverages of their teams. */
static void report_tier_changes(QuotaTiers *self, const TierChanges *changes, int32_t first_index)
{
    for (int32_t i = first_index; i < changes->count; i++) {
        TierChange change = changes->data[i];
        quota_coverage_on_tier_changed(&self->coverages[change.allocation->team], change.allocation,
                                       change.old_tier);
    }
}

void quota_tiers_update_team(QuotaTiers *self, const StagedTeam *team, TierChanges *changes)
{
    if (!self->is_tracked[team->index])
        return;
    QuotaCoverage *coverage = &self->coverages[team->index];
    TeamGuarantee guarantee = self->guarantees[team->index];
    quota_coverage_update(coverage, guarantee.quota, guarantee.floor);
    if (!self->hierarchical_quota) {
        int32_t first_index = changes->count;
        FOR_EACH (allocation, coverage->changed_allocations)
            set_allocation_tier(*allocation, (*allocation)->team_tier, changes);
        report_tier_changes(self, changes, first_index);
    }
    coverage->changed_allocations.count = 0;
    FOR_EACH (class_entry, *team->classes)
        classify_by_coverage(coverage, get_staged_class(*class_entry));
}

void quota_tiers_apply_shared_guarantees(QuotaTiers *self, const StagedTeams *active_teams,
                                         TierChanges *changes)
{
    int32_t first_index = changes->count;
    hierarchical_quota_assign_tiers(self->hierarchical_quota, self->guarantees, active_teams,
                                    changes);
    report_tier_changes(self, changes, first_index);
}

/* Adds `allocation` if `sign` is 1, or removes it if `sign` is -1, and then updates `team_tier` in
 * the allocations of its team. */
static void apply_trial_change(QuotaTiers *self, JobAllocation *allocation, int32_t sign)
{
    if (sign > 0)
        quota_tiers_add_allocation(self, allocation);
    else
        quota_tiers_remove_allocation(self, allocation);
    QuotaCoverage *coverage = &self->coverages[allocation->team];
    TeamGuarantee guarantee = self->guarantees[allocation->team];
    quota_coverage_update(coverage, guarantee.quota, guarantee.floor);
    coverage->changed_allocations.count = 0;
}

QuotaTier quota_tiers_predict_tier(QuotaTiers *self, const StagedClass *preemptor,
                                   const JobAllocations *victims)
{
    const JobSignature *job = &preemptor->signature;
    JobAllocation trial_allocation = {.team = job->team,
                                      .priority = job->priority,
                                      .gpus = job->gpus,
                                      .is_preemptible = preemptor->is_preemptible,
                                      .serial = INT64_MAX,
                                      .signature = job};
    apply_trial_change(self, &trial_allocation, 1);
    FOR_EACH (victim, *victims)
        apply_trial_change(self, *victim, -1);
    QuotaTier tier = hierarchical_quota_compute_tier(self->hierarchical_quota, self->guarantees,
                                                     &trial_allocation);
    FOR_EACH (victim, *victims)
        apply_trial_change(self, *victim, 1);
    apply_trial_change(self, &trial_allocation, -1);
    return tier;
}
