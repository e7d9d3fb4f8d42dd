#include "tests/reference/admission.h"

#include "tests/reference/capacity.h"
#include "tests/reference/limits.h"
#include "tests/reference/order.h"
#include "tests/reference/tiers.h"
#include "tests/reference/victims.h"

/* Whether `job` could start if only other teams' jobs of better tiers were running. */
static bool can_start_beside_better_tiers(ReferenceScheduler *scheduler, JobId job)
{
    QuotaTier tier = reference_get_tier(scheduler, job);
    FOR_EACH (allocation, scheduler->allocations) {
        const JobAllocation *base = &(*allocation)->base;
        (*allocation)->is_excluded = !(base->state != ALLOCATION_TERMINATING && base->tier < tier &&
                                       base->team != reference_get_job(scheduler, job)->team);
    }
    bool fits = false;
    FOR_EACH (zone, *reference_get_zones(scheduler, job))
        fits |= reference_job_fits(scheduler, job, *zone,
                                   reference_get_dry_run_capacity(scheduler, *zone, false), nullptr,
                                   nullptr);
    scheduler->admissions[job].ignores_lending_limits = tier == WITHIN_FLOOR;
    bool can_start = fits && !reference_is_rejected(scheduler, job, BEFORE_ANY_END);
    reference_include_all_allocations(scheduler);
    return can_start;
}

/* Returns the oldest overdue job and all draining jobs, among those that could start. */
static IndexArray list_guarded_jobs(ReferenceScheduler *scheduler)
{
    IndexArray guarded_jobs = {};
    JobId oldest_job = NONE;
    FOR_EACH (job, scheduler->pending_jobs) {
        Urgency urgency = reference_get_urgency(scheduler, *job);
        if (urgency == URGENCY_NORMAL || !can_start_beside_better_tiers(scheduler, *job))
            continue;
        if (urgency == URGENCY_DRAINING)
            ARRAY_PUSH(guarded_jobs, *job);
        else if (oldest_job == NONE || *job < oldest_job)
            oldest_job = *job;
    }
    if (oldest_job != NONE)
        ARRAY_PUSH(guarded_jobs, oldest_job);
    return guarded_jobs;
}

static bool may_preempt_by_priority(const ReferenceScheduler *scheduler, JobId job, JobId victim)
{
    const Job *spec = reference_get_job(scheduler, job),
              *victim_spec = reference_get_job(scheduler, victim);
    const JobClass *victim_class = &scheduler->scenario->classes.data[victim_spec->job_class];
    return scheduler->policy->preemption->preempts && spec->priority > victim_spec->priority &&
           victim_class->preemptible &&
           (!victim_class->preemptible_by || victim_class->preemptible_by[spec->job_class]);
}

static void apply_guarded_job(ReferenceScheduler *scheduler, JobId job, JobId guarded_job)
{
    if (reference_get_job(scheduler, job)->team != reference_get_job(scheduler, guarded_job)->team)
        return;
    QuotaTier tier = reference_get_tier(scheduler, job),
              guarded_tier = reference_get_tier(scheduler, guarded_job);
    bool is_smaller =
        reference_get_min_gpus(scheduler, job) < reference_get_min_gpus(scheduler, guarded_job);
    if (tier >= guarded_tier && !(tier == WITHIN_FLOOR && is_smaller))
        return;
    scheduler->has_guarded_team = true;
    if (may_preempt_by_priority(scheduler, job, guarded_job))
        return;
    ReferenceAdmission *admission = &scheduler->admissions[job];
    admission->tier = MAX(tier, WITHIN_QUOTA);
    admission->rank_tier = MAX(admission->rank_tier, MAX(admission->tier, guarded_tier));
}

static bool exceeds_lending_limit_without_victims(ReferenceScheduler *scheduler, JobId job)
{
    reference_exclude_floor_victims(scheduler, job);
    bool exceeds_limit = false;
    ReferenceLimits limits = reference_list_limits(scheduler, job);
    for (const ReferenceLimit *limit = limits.items; limit->rule != RULE_NONE; limit++)
        exceeds_limit |=
            is_lending_limit(*limit) &&
            !reference_limit_admits(scheduler, *limit, job, reference_get_min_gpus(scheduler, job),
                                    BEFORE_ANY_END);
    reference_include_all_allocations(scheduler);
    return exceeds_limit;
}

void reference_update_admissions(ReferenceScheduler *scheduler)
{
    IndexArray guarded_jobs = list_guarded_jobs(scheduler);
    scheduler->has_guarded_team = false;
    FOR_EACH (job, scheduler->pending_jobs) {
        ReferenceAdmission *admission = &scheduler->admissions[*job];
        admission->tier = admission->rank_tier = reference_get_tier(scheduler, *job);
        FOR_EACH (guarded_job, guarded_jobs)
            apply_guarded_job(scheduler, *job, *guarded_job);
        admission->ignores_lending_limits = admission->tier == WITHIN_FLOOR &&
                                            exceeds_lending_limit_without_victims(scheduler, *job);
    }
    ARRAY_FREE(guarded_jobs);
}
