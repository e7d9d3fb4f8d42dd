#include "policies/staged/pass/scheduling_pass.h"

struct SchedulingPass {
    bool order_counts_demand, has_multiple_zones;
    const Engine *engine;
    SchedulingRound *scheduling_round;
    StagedBackfill *backfill;
    PreemptionFilter *preemption_filter;
    PreemptionSearch *preemption_search;
    AllocationTracker *tracker;
    PreemptionExecutor *executor;
    JobStarter *starter;
    CandidateFilter *filter;
    CandidateSearch *search;
    const GuardedClasses *guarded_classes; /* or nullptr */
};

SchedulingPass *scheduling_pass_new(const OrderStage *order, const Cluster *cluster,
                                    const Engine *engine, SchedulingRound *scheduling_round,
                                    StagedBackfill *backfill, PreemptionFilter *preemption_filter,
                                    PreemptionSearch *preemption_search, AllocationTracker *tracker,
                                    PreemptionExecutor *executor, JobStarter *starter,
                                    CandidateFilter *filter, CandidateSearch *search,
                                    const GuardedClasses *guarded_classes)
{
    SchedulingPass *self = g_new(SchedulingPass, 1);
    *self = (SchedulingPass){.order_counts_demand = order->count_demand != nullptr,
                             .has_multiple_zones = cluster->zones.count > 1,
                             .engine = engine,
                             .scheduling_round = scheduling_round,
                             .backfill = backfill,
                             .preemption_filter = preemption_filter,
                             .preemption_search = preemption_search,
                             .tracker = tracker,
                             .executor = executor,
                             .starter = starter,
                             .filter = filter,
                             .search = search,
                             .guarded_classes = guarded_classes};
    return self;
}

void scheduling_pass_free(SchedulingPass *self)
{
    g_free(self);
}

static bool try_start_job(SchedulingPass *self, const StagedCandidate *job)
{
    if (staged_class_get_blocking_counter(job->pending_class) ||
        !job_starter_try_start(self->starter, job))
        return false;
    scheduling_round_on_job_started(self->scheduling_round);
    return true;
}

static bool try_preempt_for_job(SchedulingPass *self, const StagedCandidate *job)
{
    const PreemptionPlan *plan = preemption_search_find_plan(self->preemption_search, job);
    if (!plan)
        return false;
    scheduling_round_restart(self->scheduling_round);
    preemption_executor_apply_plan(self->executor, job, plan);
    return true;
}

/* Returns false only if the CandidateFilter is still up to date. */
static bool block_job(SchedulingPass *self, const StagedCandidate *job,
                      Schedulability schedulability)
{
    const StagedClass *pending_class = job->pending_class;
    LimitCounter *counter = staged_class_get_blocking_counter(pending_class);
    if (counter) {
        staged_backfill_block_on_limit(self->backfill, pending_class, counter);
        return true;
    }
    /* A borrower preempts only in zones without blocked jobs, so a reservation can affect it only
     * through a limit, from another zone. */
    bool needs_reservation = schedulability == JOB_MAY_START_OR_PREEMPT ||
                             (self->has_multiple_zones && pending_class->counters.count);
    /* Each job that overtook this one would begin a new protected run time, and could starve it. */
    if (preemption_filter_is_waiting_for_expiry(self->preemption_filter, pending_class))
        return staged_backfill_close_zones(self->backfill, job, needs_reservation);
    return !staged_backfill_can_block_on_nodes(self->backfill, pending_class) ||
           staged_backfill_block_on_nodes(self->backfill, job, needs_reservation);
}

/* Whether a start can enable a job that was already blocked: it can create victims under an order
 * that counts demand, and it can end the yielding to a guarded class. */
static bool can_start_unblock_jobs(const SchedulingPass *self)
{
    return self->order_counts_demand ||
           (self->guarded_classes && guarded_classes_get_selection(self->guarded_classes)->count);
}

void scheduling_pass_run(SchedulingPass *self)
{
    Schedulability schedulability = NOTHING_SCHEDULABLE;
    bool is_filter_stale = true, has_started_job = false;
    while (!engine_has_stopped(self->engine)) {
        /* A change of tiers can also create victims. A new round reconsiders the blocked jobs. */
        bool may_have_unblocked_jobs = has_started_job && can_start_unblock_jobs(self);
        if (allocation_tracker_update_tiers(self->tracker) || may_have_unblocked_jobs)
            scheduling_round_restart(self->scheduling_round);

        if (is_filter_stale)
            schedulability = candidate_filter_update_requests(self->filter);
        if (schedulability == NOTHING_SCHEDULABLE)
            return;
        StagedCandidate job = candidate_search_find_next_candidate(self->search);
        if (!job.pending_class)
            return;

        engine_prefetch_job(self->engine, job.pending_job.job);
        has_started_job = try_start_job(self, &job);
        is_filter_stale = has_started_job || try_preempt_for_job(self, &job) ||
                          block_job(self, &job, schedulability);
    }
}
