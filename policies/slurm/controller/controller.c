/* The composition root and event loop of the slurmctld model. It creates the components, and
 * translates the engine's callbacks into calls to them.
 *
 * Each directory depends only on those listed before it:
 *   state/        the clock, and the tables of jobs, nodes and advance reservations
 *   acct_policy/  association and QOS limits
 *   priority/     fair-share factors and job priority
 *   preempt/      the preemption relation between jobs
 *   select/       selection of nodes and of preemptees
 *   queue/        the pending jobs, in priority order
 *   timers/       when passes run, and the periodic decay of usage
 *   jobs/         the life cycle of a job
 *   sched/        the main scheduler
 *   backfill/     the backfill scheduler and its plan
 *   reasons/      why jobs are pending */
#include "policies/slurm/controller/backfill/backfill.h"
#include "policies/slurm/controller/jobs/job_mgr.h"
#include "policies/slurm/controller/jobs/job_warm_start.h"
#include "policies/slurm/controller/reasons/wait_tracer.h"
#include "policies/slurm/controller/sched/job_scheduler.h"
#include "policies/slurm/scheduler.h"

/* The arguments that slurm_schedule passes through the engine to create_controller. */
typedef struct {
    const SlurmRunOptions *options;
    SlurmJobRecord *job_records;
} ControllerArguments;

typedef struct {
    const SlurmRunOptions *options;
    Engine *engine;
    SlurmClock clock;

    /* In order of creation. */
    SlurmJobTable *jobs;
    RunningJobTable *running_jobs;
    EndTimeIndex *end_times;
    SlurmNodeTable *nodes;
    ReservationTable *reservations;
    UsedLimitsTable *used_limits;
    LimitResolver *limit_resolver;
    AssocUsageTree *assoc_usage;
    PriorityMultifactor *multifactor;
    PreemptRules *preempt_rules;
    PreempteeCandidates *preemptee_candidates;
    AvailNodeCacheTable *avail_node_caches;
    NodeSelector *node_selector;
    PreempteeSelector *preemptee_selector;
    PendingCounts *pending_counts;
    JobQueue *queue;
    JobQueueIterator *queue_iterator;
    SortedQueueCache *sorted_queue;
    SchedTimers *timers;
    PriorityDecay *priority_decay;
    JobSizer *sizer;
    JobRequestTable *requests;
    JobDependTable *dependencies;
    JobLimitChecker *limit_checker;
    JobRunner *runner;
    JobTerminator *terminator;
    JobMgr *job_mgr;
    NodeScheduler *node_scheduler;
    JobScheduler *job_scheduler;
    BackfillPlanner *backfill_planner;
    SlurmBackfill *backfill;
    WaitClassifier *wait_classifier;
    WaitTracer *wait_tracer;
} Controller;

/* Composition */

static void *create_controller(const void *settings, const Scenario *scenario, Engine *engine)
{
    const ControllerArguments *arguments = settings;
    const SlurmRunOptions *options = arguments->options;
    const SlurmConfig *config = options->config;
    bool disable_optimizations = options->disable_optimizations;
    Controller *self = g_new(Controller, 1);
    *self = (Controller){.options = options,
                         .engine = engine,
                         .clock.epoch =
                             scenario->trace.epoch == UNSET ? 0 : MAX(scenario->trace.epoch, 0),
                         .clock.controller_start = config->controller_start};
    const SlurmClock *clock = &self->clock;

    self->jobs = job_table_new(scenario, engine, arguments->job_records);
    self->running_jobs = running_job_table_new(arguments->job_records);
    self->end_times = end_time_index_new(self->running_jobs, disable_optimizations);
    self->nodes = slurm_node_table_new(config, &scenario->cluster, self->end_times);
    self->reservations = reservation_table_new(config, clock);

    self->used_limits = used_limits_table_new(config);
    self->limit_resolver = limit_resolver_new(config, scenario, self->used_limits);
    self->assoc_usage = assoc_usage_tree_new(config);
    self->multifactor = priority_multifactor_new(config, self->assoc_usage);
    self->preempt_rules = preempt_rules_new(config);
    self->preemptee_candidates = preemptee_candidates_new(config);

    self->avail_node_caches =
        avail_node_cache_table_new(config, self->nodes, self->preempt_rules, disable_optimizations);
    self->node_selector = node_selector_new(config, self->nodes);
    self->preemptee_selector = preemptee_selector_new(
        &config->preemption, self->nodes, self->preemptee_candidates, self->node_selector);

    self->pending_counts = pending_counts_new(engine, self->nodes);
    self->queue = job_queue_new(config, self->jobs, self->multifactor, self->pending_counts,
                                disable_optimizations);
    self->queue_iterator = job_queue_iterator_new(config, self->queue, self->preempt_rules);
    self->sorted_queue =
        sorted_queue_cache_new(config, self->queue, self->queue_iterator, disable_optimizations);

    self->timers = sched_timers_new(config, clock, self->queue,
                                    used_limits_table_has_budgets(self->used_limits));
    self->priority_decay = priority_decay_new(
        &config->priority, scenario, clock, self->assoc_usage, self->multifactor, self->used_limits,
        self->running_jobs, self->queue, options->priority_snapshot != nullptr);

    self->sizer = job_sizer_new(config, scenario, self->nodes, self->node_selector);
    self->requests =
        job_request_table_new(options, scenario, self->nodes, self->sizer, self->avail_node_caches,
                              self->limit_resolver, self->multifactor, self->queue);
    self->dependencies = job_depend_table_new(self->jobs, clock);
    self->limit_checker = job_limit_checker_new(scenario, engine, clock, self->reservations);
    self->runner = job_runner_new(config, clock, self->jobs, self->running_jobs, self->nodes,
                                  self->reservations, self->preemptee_candidates,
                                  self->priority_decay, self->timers, self->dependencies);
    self->terminator =
        job_terminator_new(config, clock, self->jobs, self->running_jobs, self->runner);
    self->job_mgr =
        job_mgr_new(config, clock, self->jobs, self->requests, self->dependencies, self->queue,
                    self->timers, self->priority_decay, options->traced_job);

    self->node_scheduler = node_scheduler_new(
        config, clock, self->running_jobs, self->queue, self->timers, self->node_selector,
        self->preemptee_selector, self->runner, self->terminator);
    self->job_scheduler = job_scheduler_new(config, clock, engine, self->nodes, self->reservations,
                                            self->queue, self->queue_iterator, self->limit_checker,
                                            self->timers, self->node_scheduler);
    self->backfill_planner =
        backfill_planner_new(config, clock, self->nodes, self->reservations, self->node_selector,
                             self->node_scheduler, disable_optimizations);
    self->backfill = backfill_new(config, clock, engine, self->nodes, self->reservations,
                                  self->preemptee_candidates, self->queue, self->sorted_queue,
                                  self->limit_checker, self->node_scheduler, self->backfill_planner,
                                  disable_optimizations);

    self->wait_classifier =
        wait_classifier_new(config, clock, self->jobs, self->nodes, self->reservations, self->queue,
                            self->limit_checker, self->node_selector);
    self->wait_tracer =
        wait_tracer_new(clock, self->jobs, self->nodes, self->multifactor, self->queue,
                        self->queue_iterator, self->limit_checker, self->wait_classifier);
    return self;
}

static void free_controller(Controller *self)
{
    wait_tracer_free(self->wait_tracer);
    wait_classifier_free(self->wait_classifier);
    backfill_free(self->backfill);
    backfill_planner_free(self->backfill_planner);
    job_scheduler_free(self->job_scheduler);
    node_scheduler_free(self->node_scheduler);
    job_mgr_free(self->job_mgr);
    job_terminator_free(self->terminator);
    job_runner_free(self->runner);
    job_limit_checker_free(self->limit_checker);
    job_depend_table_free(self->dependencies);
    job_request_table_free(self->requests);
    job_sizer_free(self->sizer);
    priority_decay_free(self->priority_decay);
    sched_timers_free(self->timers);
    sorted_queue_cache_free(self->sorted_queue);
    job_queue_iterator_free(self->queue_iterator);
    job_queue_free(self->queue);
    pending_counts_free(self->pending_counts);
    preemptee_selector_free(self->preemptee_selector);
    node_selector_free(self->node_selector);
    avail_node_cache_table_free(self->avail_node_caches);
    preemptee_candidates_free(self->preemptee_candidates);
    preempt_rules_free(self->preempt_rules);
    priority_multifactor_free(self->multifactor);
    assoc_usage_tree_free(self->assoc_usage);
    limit_resolver_free(self->limit_resolver);
    used_limits_table_free(self->used_limits);
    reservation_table_free(self->reservations);
    slurm_node_table_free(self->nodes);
    end_time_index_free(self->end_times);
    running_job_table_free(self->running_jobs);
    job_table_free(self->jobs);
    g_free(self);
}

/* The event loop */

/* Advances the clock to the engine's time, and applies the periodic changes that are due. Every
 * engine callback calls this function first. */
static void advance_clock(Controller *self)
{
    Millis now = engine_get_time(self->engine);
    if (self->clock.now == now)
        return;
    self->clock.now = now;
    bool has_state_changed = false;
    if (priority_decay_run_due_calcs(self->priority_decay)) {
        job_queue_update_priorities(self->queue);
        sched_timers_arm_budget_check(self->timers, now);
        has_state_changed = true;
    }
    if (now >= reservation_table_get_next_change_time(self->reservations)) {
        reservation_table_update(self->reservations);
        has_state_changed = true;
    }
    if (has_state_changed && !job_queue_is_empty(self->queue))
        sched_timers_arm_periodic_passes(self->timers);
}

static void fire_timers(Controller *self)
{
    for (JobId job; (job = sched_timers_pop_job_timer(self->timers)) != NONE;) {
        SlurmJobState state = self->jobs->records[job].state;
        if (state == SLURM_JOB_RUNNING)
            job_terminator_handle_timer(self->terminator, job);
        else if (state == SLURM_JOB_QUEUED)
            sched_timers_arm_periodic_passes(self->timers);
        else
            job_table_mark_dirty(self->jobs, job);
    }
    if (sched_timers_pop_array_timer(self->timers))
        sched_timers_request_pass(self->timers);
    if (sched_timers_pop_budget_check(self->timers))
        job_terminator_enforce_budgets(self->terminator);
}

static void update_jobs(Controller *self)
{
    if (!self->jobs->dirty_jobs.count)
        return;
    if (engine_get_warm_start_jobs(self->engine)->count) {
        job_runner_complete_jobs(self->runner);
        job_warm_start_run_jobs(self->jobs, self->requests, self->nodes, self->node_selector,
                                self->runner);
    }
    job_mgr_update_jobs(self->job_mgr);
}

/* Returns false if no pass is due. */
static bool run_next_pass(Controller *self)
{
    /* A job ends slightly after the tick of its last second, so a pass on that tick still counts
     * its nodes as allocated. */
    if (!sched_timers_is_main_pass_due(self->timers))
        job_runner_complete_jobs(self->runner);
    SchedPass pass = sched_timers_pop_pass(self->timers);
    if (pass == SCHED_PASS_NONE)
        return false;
    if (pass != SCHED_PASS_BACKFILL)
        job_scheduler_run_pass(self->job_scheduler, pass);
    else if (!job_queue_is_empty(self->queue) && backfill_run_cycle(self->backfill))
        sched_timers_repeat_backfill(self->timers);
    /* As an advance reservation approaches, a job that would overlap it stops blocking
     * other jobs. */
    if (pass == SCHED_PASS_FULL && reservation_table_has_reservations(self->reservations) &&
        !job_queue_is_empty(self->queue) && !sched_timers_are_all_jobs_held(self->timers))
        sched_timers_repeat_full_pass(self->timers);
    return true;
}

/* Returns whether the next priority calculation could start or end a job. If not, the calculation
 * runs lazily at the next event. */
static bool can_priority_calc_have_effect(const Controller *self)
{
    bool has_queued_jobs = !job_queue_is_empty(self->queue);
    if (!self->options->config->priority.is_multifactor ||
        !(has_queued_jobs || self->running_jobs->running_recs.count))
        return false;
    return priority_decay_affects_limits(self->priority_decay) ||
           self->options->disable_optimizations ||
           (has_queued_jobs && !sched_timers_are_all_jobs_held(self->timers));
}

static Millis get_wakeup_time(const Controller *self)
{
    Millis wakeup_time = sched_timers_get_next_time(self->timers);
    if (!job_queue_is_empty(self->queue))
        wakeup_time = MIN(wakeup_time, reservation_table_get_next_change_time(self->reservations));
    if (can_priority_calc_have_effect(self))
        wakeup_time = MIN(wakeup_time, priority_decay_get_last_calc_time(self->priority_decay) +
                                           self->options->config->priority.calc_period);
    return wakeup_time;
}

/* The engine's callbacks */

static void process_instant(void *context)
{
    Controller *self = context;
    advance_clock(self);
    fire_timers(self);
    update_jobs(self);
    while (!engine_has_stopped(self->engine) && run_next_pass(self)) {
        job_queue_flush(self->queue);
        node_scheduler_preempt_jobs(self->node_scheduler);
        update_jobs(self);
    }
    if (self->options->disable_optimizations && !job_queue_is_empty(self->queue))
        sched_timers_arm_periodic_passes(self->timers);
    engine_set_wakeup(self->engine, get_wakeup_time(self));

    wait_classifier_update_due_lists(self->wait_classifier);
    if (self->options->traced_job != NONE)
        wait_tracer_record_event(self->wait_tracer, self->options->traced_job);
    pending_counts_report_demand(self->pending_counts);
}

static bool handle_job_queued(void *context, JobId job)
{
    Controller *self = context;
    advance_clock(self);
    job_mgr_handle_arrival(self->job_mgr, job);
    return true;
}

static void handle_job_terminating(void *context, void *tag, Millis end_time)
{
    Controller *self = context;
    RunningJobRec *running_job = tag;
    advance_clock(self);
    running_job->is_terminating = true;
    job_runner_lower_end_time(self->runner, running_job, end_time);
}

static void handle_job_released(void *context, void *tag)
{
    Controller *self = context;
    advance_clock(self);
    job_runner_end_job(self->runner, tag);
}

static void handle_job_cancelled(void *context, JobId job)
{
    Controller *self = context;
    advance_clock(self);
    job_mgr_cancel_job(self->job_mgr, job);
}

static void handle_limits_changed(void *context)
{
    Controller *self = context;
    advance_clock(self);
    sched_timers_request_pass(self->timers);
}

static void handle_node_changed(void *context, int32_t node, bool is_up)
{
    Controller *self = context;
    advance_clock(self);
    slurm_node_table_set_node_up(self->nodes, node, is_up);
    sched_timers_request_pass(self->timers);
}

static void fill_priority_snapshot(Controller *self, const PrioritySnapshot *snapshot)
{
    for (int32_t association = 0; association < self->assoc_usage->assoc_count; association++) {
        snapshot->usage[association] = self->assoc_usage->assocs[association].usage_raw;
        snapshot->fairshare[association] =
            priority_get_fairshare_factor(self->multifactor, association);
    }
    for (JobId job = 0; job < self->jobs->scenario->trace.jobs.count; job++) {
        const SlurmJobRecord *record = &self->jobs->records[job];
        snapshot->priorities[job] =
            record->state == SLURM_JOB_QUEUED
                ? job_queue_rank_rec(self->queue, record->queue_rec_index).priority
                : record->start_priority;
    }
}

static void destroy_controller(void *context)
{
    Controller *self = context;
    advance_clock(self);
    if (self->options->priority_snapshot)
        fill_priority_snapshot(self, self->options->priority_snapshot);
    free_controller(self);
}

static const SchedulerOps CONTROLLER_OPS = {.create = create_controller,
                                            .destroy = destroy_controller,
                                            .on_job_queued = handle_job_queued,
                                            .on_job_terminating = handle_job_terminating,
                                            .on_job_released = handle_job_released,
                                            .on_job_cancelled = handle_job_cancelled,
                                            .on_limits_changed = handle_limits_changed,
                                            .on_node_changed = handle_node_changed,
                                            .schedule = process_instant,
                                            .checks_fit = true,
                                            .enforces_time_limits = true};

bool slurm_schedule(const SlurmRunOptions *options, const Scenario *scenario, Record *record,
                    Error *error)
{
    /* Allocated here because create_controller cannot report a failure. */
    g_autofree SlurmJobRecord *job_records = TRY_NEW(SlurmJobRecord, scenario->trace.jobs.count);
    if (!job_records)
        return set_out_of_memory_error(error);
    return engine_run(scenario, &CONTROLLER_OPS, &(ControllerArguments){options, job_records},
                      record, error);
}
