#include "tests/reference/order.h"

#include <stdlib.h>

JobSignature reference_get_signature(const ReferenceScheduler *scheduler, JobId job)
{
    const Job *spec = reference_get_job(scheduler, job);
    return (JobSignature){.team = spec->team,
                          .job_class = spec->job_class,
                          .priority = spec->priority,
                          .team_user = team_users_find(&scheduler->users, spec),
                          .gpus = reference_get_min_gpus(scheduler, job),
                          .is_unprotected =
                              job_get_protected_runtime(scheduler->scenario, spec) == 0};
}

void reference_charge_usage(ReferenceScheduler *scheduler, JobId job, int32_t gpus)
{
    const OrderStage *order = scheduler->policy->order;
    JobSignature signature = reference_get_signature(scheduler, job);
    if (order->charge_usage)
        order->charge_usage(scheduler->order_state, &signature, gpus,
                            engine_get_time(scheduler->engine));
}

static ReferenceDemand compute_demand(const ReferenceScheduler *scheduler, int32_t team)
{
    ReferenceDemand demand = {};
    FOR_EACH (job, scheduler->pending_jobs)
        if (reference_get_job(scheduler, *job)->team == team)
            demand.pending_gpus += reference_get_min_gpus(scheduler, *job);
    FOR_EACH (allocation_entry, scheduler->allocations) {
        const ReferenceAllocation *allocation = *allocation_entry;
        if (allocation->base.team != team || allocation->base.state == ALLOCATION_TERMINATING)
            continue;
        if (allocation->is_excluded)
            demand.pending_gpus += allocation->base.gpus;
        else
            demand.allocated_gpus += allocation->base.gpus;
    }
    return demand;
}

void reference_report_demand(ReferenceScheduler *scheduler)
{
    const OrderStage *order = scheduler->policy->order;
    for (int32_t team = 0; order->count_demand && team < scheduler->scenario->teams.count; team++) {
        ReferenceDemand demand = compute_demand(scheduler, team);
        ReferenceDemand *reported_demand = &scheduler->reported_demands[team];
        order->count_demand(scheduler->order_state, &(JobSignature){.team = team},
                            demand.pending_gpus - reported_demand->pending_gpus,
                            demand.allocated_gpus - reported_demand->allocated_gpus);
        *reported_demand = demand;
    }
}

Millis reference_get_overdue_time(const ReferenceScheduler *scheduler, JobId job)
{
    const StarvationSettings *starvation = &scheduler->policy->starvation;
    return starvation->max_wait && reference_get_min_gpus(scheduler, job) >= starvation->min_gpus
               ? engine_get_pending_since(scheduler->engine, job) + starvation->max_wait
               : NEVER;
}

Urgency reference_get_urgency(const ReferenceScheduler *scheduler, JobId job)
{
    const StarvationSettings *starvation = &scheduler->policy->starvation;
    Millis now = engine_get_time(scheduler->engine), next_change_time = NEVER;
    if (now >= reference_get_overdue_time(scheduler, job))
        return URGENCY_OVERDUE;
    bool is_draining =
        starvation->drain && value_schedule_evaluate(starvation->drain, scheduler->scenario, now,
                                                     &next_change_time) != 0;
    return is_draining && reference_get_min_gpus(scheduler, job) >= starvation->min_gpus
               ? URGENCY_DRAINING
               : URGENCY_NORMAL;
}

static double get_score(const ReferenceScheduler *scheduler, JobId job)
{
    const OrderStage *order = scheduler->policy->order;
    const Job *spec = reference_get_job(scheduler, job);
    Millis now = engine_get_time(scheduler->engine);
    Millis pending_since = engine_get_pending_since(scheduler->engine, job);
    JobSignature signature = reference_get_signature(scheduler, job);
    int64_t key =
        order->get_sort_key ? order->get_sort_key(scheduler->order_state, spec, pending_since) : 0;
    return (order->get_team_score ? order->get_team_score(scheduler->order_state, spec->team, now)
                                  : 0) +
           (order->get_job_score
                ? order->get_job_score(scheduler->order_state, &signature, key, now)
                : 0);
}

static int compare_ranks(const void *left, const void *right)
{
    const ReferenceRank *a = left, *b = right;
    if (a->tier != b->tier)
        return a->tier < b->tier ? -1 : 1;
    if (a->urgency != b->urgency)
        return a->urgency < b->urgency ? -1 : 1;
    if (a->urgency != URGENCY_OVERDUE && a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return a->job - b->job;
}

ReferenceRank *reference_sort_pending_jobs(ReferenceScheduler *scheduler)
{
    reference_report_demand(scheduler);
    ReferenceRank *ranks = NEW(ReferenceRank, scheduler->pending_jobs.count);
    for (int32_t i = 0; i < scheduler->pending_jobs.count; i++) {
        JobId job = scheduler->pending_jobs.data[i];
        ranks[i] =
            (ReferenceRank){job, scheduler->admissions[job].rank_tier,
                            reference_get_urgency(scheduler, job), get_score(scheduler, job)};
    }
    qsort(ranks, scheduler->pending_jobs.count, sizeof *ranks, compare_ranks);
    return ranks;
}
