#include "tests/reference/victims.h"

#include "tests/reference/capacity.h"
#include "tests/reference/limits.h"
#include "tests/reference/order.h"
#include "tests/reference/tiers.h"

/* Eligibility and order */

static bool have_common_ancestor(const ReferenceScheduler *scheduler, int32_t team,
                                 int32_t other_team)
{
    FOR_EACH_TEAM_TO_ROOT (ancestor, scheduler->scenario, team)
        if (team_is_in_subtree(scheduler->scenario, other_team, ancestor))
            return true;
    return false;
}

static bool is_protected(const ReferenceScheduler *scheduler, JobId job,
                         const JobAllocation *victim)
{
    int32_t max_count = staged_policy_get_preemption_settings(scheduler->policy)->max_evictions;
    int32_t victim_class = reference_get_job(scheduler, victim->job)->job_class;
    const bool *preemptible_by = scheduler->scenario->classes.data[victim_class].preemptible_by;
    if (!victim->is_preemptible || victim->state == ALLOCATION_TERMINATING ||
        (preemptible_by && !preemptible_by[reference_get_job(scheduler, job)->job_class]))
        return true;
    return victim->state == ALLOCATION_RUNNING &&
           (engine_get_time(scheduler->engine) < victim->protected_until ||
            (max_count && scheduler->job_counters[victim->job].preemption_count >= max_count));
}

/* The score is positive if `job`, whose tier is `tier`, may preempt `victim`. Victims with higher
 * scores are preempted first. */
static double get_victim_score(ReferenceScheduler *scheduler, JobId job, QuotaTier tier,
                               const JobAllocation *victim)
{
    if (is_protected(scheduler, job, victim) || victim->tier < tier)
        return 0;
    const OrderStage *order = scheduler->policy->order;
    JobSignature preemptor = reference_get_signature(scheduler, job);
    if (tier == BORROWING && order->get_victim_score) {
        JobSignature victim_signature = reference_get_signature(scheduler, victim->job);
        reference_report_demand(scheduler);
        return order->get_victim_score(scheduler->order_state, &victim_signature, &preemptor,
                                       engine_get_time(scheduler->engine));
    }
    if (victim->team != preemptor.team && victim->tier > tier)
        return 1;
    return victim->priority < preemptor.priority &&
           (victim->team == preemptor.team || tier == BORROWING ||
            (tier == WITHIN_PARENT_QUOTA &&
             have_common_ancestor(scheduler, preemptor.team, victim->team)));
}

static double get_victim_cost(const ReferenceScheduler *scheduler, const JobAllocation *victim)
{
    VictimOrder victim_order = staged_policy_get_preemption_settings(scheduler->policy)->victims;
    if (victim_order == VICTIMS_LOWEST_PRIORITY)
        return victim->priority;
    return victim_order == VICTIMS_LEAST_LOST_WORK && victim->state == ALLOCATION_RUNNING
               ? (double)(victim->gpus * engine_get_unsaved_work(scheduler->engine, victim->job))
               : 0;
}

static bool victim_precedes(ReferenceScheduler *scheduler, JobId job, QuotaTier tier,
                            const JobAllocation *newer_victim, const JobAllocation *older_victim)
{
    if (newer_victim->tier != older_victim->tier)
        return newer_victim->tier > older_victim->tier;
    double newer_score = get_victim_score(scheduler, job, tier, newer_victim);
    double older_score = get_victim_score(scheduler, job, tier, older_victim);
    if (newer_score != older_score)
        return newer_score > older_score;
    return get_victim_cost(scheduler, newer_victim) <= get_victim_cost(scheduler, older_victim);
}

/* Returns the victims in order of preemption. Those outside `zone` are included only if a limit
 * rejects `job`. */
static ReferenceAllocations list_eligible_victims(ReferenceScheduler *scheduler, JobId job,
                                                  QuotaTier tier, int32_t zone)
{
    ReferenceAllocations victims = {};
    bool is_rejected = reference_is_rejected(scheduler, job, BEFORE_ANY_END);
    FOR_EACH (allocation, scheduler->allocations) {
        const JobAllocation *victim = &(*allocation)->base;
        if ((victim->zone != zone && !is_rejected) ||
            get_victim_score(scheduler, job, tier, victim) <= 0)
            continue;
        int32_t index = 0;
        while (index < victims.count &&
               !victim_precedes(scheduler, job, tier, victim, &victims.data[index]->base))
            index++;
        ARRAY_INSERT(victims, index, *allocation);
    }
    return victims;
}

/* Dry runs */

void reference_include_all_allocations(ReferenceScheduler *scheduler)
{
    FOR_EACH (allocation, scheduler->allocations)
        (*allocation)->is_excluded = false;
}

/* `nodes` may be nullptr. */
static bool fits_without_excluded_allocations(const ReferenceScheduler *scheduler, JobId job,
                                              QuotaTier tier, int32_t zone, Allocation *nodes)
{
    Capacity free_capacity = reference_get_dry_run_capacity(scheduler, zone, tier != WITHIN_FLOOR);
    return reference_job_fits(scheduler, job, zone, free_capacity, nodes, nullptr);
}

static bool can_start(const ReferenceScheduler *scheduler, JobId job, QuotaTier tier, int32_t zone,
                      Allocation *nodes)
{
    return !reference_is_rejected(scheduler, job, BEFORE_ANY_END) &&
           fits_without_excluded_allocations(scheduler, job, tier, zone, nodes);
}

/* Whether the tier that `job` has once it has replaced the excluded `victims` still justifies their
 * preemption. A job that would lose its tier cannot rely on the order's victim scores. */
static bool retains_right_to_preempt(ReferenceScheduler *scheduler, JobId job, QuotaTier tier,
                                     const ReferenceAllocations *victims)
{
    QuotaTier new_tier = reference_get_tier_after_preemption(scheduler, job);
    FOR_EACH (victim, *victims)
        if (new_tier > tier &&
            ((new_tier == BORROWING && scheduler->policy->order->get_victim_score) ||
             get_victim_score(scheduler, job, new_tier, &(*victim)->base) <= 0))
            return false;
    return true;
}

/* Returns the GPUs of `victims`, or INT64_MAX if no set of victims lets `job` start in `zone`. */
static int64_t search_zone(ReferenceScheduler *scheduler, JobId job, QuotaTier tier, int32_t zone,
                           ReferenceAllocations *victims, Allocation *nodes)
{
    ReferenceAllocations eligible_victims = list_eligible_victims(scheduler, job, tier, zone);
    victims->count = 0;
    FOR_EACH (allocation, scheduler->allocations)
        (*allocation)->is_excluded = (*allocation)->base.state == ALLOCATION_TERMINATING;
    FOR_EACH (victim, eligible_victims) {
        /* Earlier victims may have reduced the team of `victim` to its fair share. */
        if (!can_start(scheduler, job, tier, zone, nullptr) &&
            get_victim_score(scheduler, job, tier, &(*victim)->base) > 0) {
            (*victim)->is_excluded = true;
            ARRAY_PUSH(*victims, *victim);
        }
    }
    ARRAY_FREE(eligible_victims);

    /* Reprieves the victims that are not needed. */
    int64_t gpus = 0;
    for (int32_t i = victims->count - 1; i >= 0; i--) {
        ReferenceAllocation *victim = victims->data[i];
        victim->is_excluded = false;
        victim->is_excluded = !can_start(scheduler, job, tier, zone, nullptr);
        if (victim->is_excluded)
            gpus += victim->base.gpus;
        else
            ARRAY_REMOVE(*victims, i);
    }
    int32_t max_count = staged_policy_get_preemption_settings(scheduler->policy)->max_victims;
    bool is_feasible =
        can_start(scheduler, job, tier, zone, nodes) &&
        retains_right_to_preempt(scheduler, job, tier, victims) &&
        (!max_count || scheduler->job_counters[job].victim_count + victims->count <= max_count);
    reference_include_all_allocations(scheduler);
    return is_feasible && (gpus || tier != BORROWING) ? gpus : INT64_MAX;
}

static bool may_preempt(const ReferenceScheduler *scheduler, JobId job)
{
    int32_t max_depth = staged_policy_get_preemption_settings(scheduler->policy)->max_cascade;
    return scheduler->policy->preemption != &PREEMPT_NONE &&
           (!max_depth || scheduler->job_counters[job].cascade_depth < max_depth);
}

void reference_exclude_floor_victims(ReferenceScheduler *scheduler, JobId job)
{
    FOR_EACH (allocation, scheduler->allocations)
        (*allocation)->is_excluded =
            may_preempt(scheduler, job) &&
            ((*allocation)->base.state == ALLOCATION_TERMINATING ||
             get_victim_score(scheduler, job, WITHIN_FLOOR, &(*allocation)->base) > 0);
}

int32_t reference_find_victims(ReferenceScheduler *scheduler, JobId job,
                               ReferenceAllocations *victims, Allocation *nodes)
{
    QuotaTier tier = scheduler->admissions[job].tier;
    if (!may_preempt(scheduler, job) ||
        (tier == BORROWING &&
         contains_index(&scheduler->limit_blocked_teams, reference_get_job(scheduler, job)->team)))
        return NONE;
    int32_t best_zone = NONE;
    int64_t min_gpus = INT64_MAX;
    FOR_EACH (zone, *reference_get_zones(scheduler, job)) {
        bool defers_to_blocked_jobs =
            tier == BORROWING ||
            (tier != WITHIN_FLOOR && contains_index(&scheduler->closed_zones, *zone));
        if (defers_to_blocked_jobs && contains_index(&scheduler->contended_zones, *zone))
            continue;
        int64_t gpus = search_zone(scheduler, job, tier, *zone, victims, nodes);
        if (gpus < min_gpus) {
            min_gpus = gpus;
            best_zone = *zone;
        }
    }
    if (best_zone != NONE)
        search_zone(scheduler, job, tier, best_zone, victims, nodes);
    return best_zone;
}

bool reference_is_waiting_for_expiry(ReferenceScheduler *scheduler, JobId job)
{
    QuotaTier tier = scheduler->admissions[job].tier;
    ReferenceLimit limit = reference_find_rejection(scheduler, job, BEFORE_ANY_END);
    if (!may_preempt(scheduler, job) || tier > WITHIN_QUOTA ||
        (limit.rule != RULE_NONE && !(tier == WITHIN_FLOOR && is_lending_limit(limit))))
        return false;
    const Job *spec = reference_get_job(scheduler, job);
    Millis now = engine_get_time(scheduler->engine);
    bool is_waiting = false;
    FOR_EACH (zone, *reference_get_zones(scheduler, job)) {
        bool has_protected_victim = false;
        FOR_EACH (allocation, scheduler->allocations) {
            const JobAllocation *other_allocation = &(*allocation)->base;
            bool is_outranked =
                other_allocation->team == spec->team
                    ? other_allocation->tier >= tier && other_allocation->priority < spec->priority
                    : other_allocation->tier > tier;
            bool is_victim = other_allocation->state != ALLOCATION_TERMINATING &&
                             other_allocation->is_preemptible && is_outranked;
            has_protected_victim |=
                is_victim && other_allocation->tier > tier && other_allocation->zone == *zone &&
                other_allocation->nomination_time < now && now < other_allocation->protected_until;
            (*allocation)->is_excluded =
                is_victim || other_allocation->state == ALLOCATION_TERMINATING;
        }
        is_waiting |= has_protected_victim &&
                      (tier == WITHIN_FLOOR || !contains_index(&scheduler->closed_zones, *zone)) &&
                      fits_without_excluded_allocations(scheduler, job, tier, *zone, nullptr);
    }
    reference_include_all_allocations(scheduler);
    return is_waiting;
}
