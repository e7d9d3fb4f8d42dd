/* The composition root of the Kueue scheduler. It creates the components, translates the engine's
 * callbacks into calls on them, and orders the steps within one timestamp.
 *
 * Each directory depends only on those listed before it:
 *   cache/            quota, borrowing, shares, admitted workloads and TAS capacity
 *   queue/            pending and inadmissible workloads
 *   preemption/       classical and fair target selection
 *   flavor_assigner/  flavor assignment
 *   pods/             placing and starting the pods of admitted workloads
 *   cycle/            the scheduling cycle and the schedule loop */
#include "policies/kueue/scheduler.h"

#include "policies/kueue/scheduler/job_tracer.h"
#include "policies/kueue/scheduler/livelock_detector.h"

typedef struct {
    const KueueConfig *config;
    const KueueRoutes *routes;
    JobId traced_job;
    JobHeapState *job_states;
} KueueRunOptions;

typedef struct {
    const Scenario *scenario;
    Engine *engine;
    PendingJobCounter *job_counter;
    ScenarioLimits *limits; /* nullptr if there are none */
    SchedulerCache *cache;
    QueueManager *queue_manager;
    InadmissibleRequeuer *requeuer;
    PreemptionBounds *preemption_bounds;
    KueuePreemptor *preemptor;
    FlavorAssigner *assigner;
    PodScheduler *pod_scheduler;
    SchedulingCycle *cycle;
    ScheduleLoop *schedule_loop;
    PreemptionLivelockDetector *livelock_detector;
    KueueJobTracer *tracer;
    PendingEvictions evictions; /* issued by the cycles of the current pass */
    bool limits_may_have_changed;
} KueueScheduler;

static void on_head_changed(void *self, int32_t queue_index)
{
    const KueueScheduler *scheduler = self;
    schedule_loop_notify_head_changed(scheduler->schedule_loop, queue_index);
}

static void *create_scheduler(const void *settings, const Scenario *scenario, Engine *engine)
{
    const KueueRunOptions *options = settings;
    const KueueConfig *config = options->config;
    KueueScheduler *scheduler = g_new(KueueScheduler, 1);
    *scheduler = (KueueScheduler){.scenario = scenario, .engine = engine};
    scheduler->job_counter = pending_job_counter_new(engine);
    scheduler->limits = scenario_limits_new(scenario, engine);
    bool has_limits = scheduler->limits != nullptr;
    scheduler->cache = scheduler_cache_new(config, &scenario->trace.labels, engine, has_limits);
    QueueManagerOptions queue_options = {.config = config,
                                         .routes = options->routes,
                                         .scenario = scenario,
                                         .has_scenario_limits = has_limits,
                                         .job_states = options->job_states,
                                         .on_head_changed = on_head_changed,
                                         .user_data = scheduler};
    scheduler->queue_manager =
        queue_manager_new(&queue_options, scheduler->cache, scheduler->job_counter, engine);
    scheduler->requeuer = inadmissible_requeuer_new(
        scheduler->queue_manager, scheduler_cache_get_hierarchy(scheduler->cache));
    scheduler->preemption_bounds = preemption_bounds_new(&config->fair_sharing, scheduler->cache);
    scheduler->preemptor = preemptor_new(config, scheduler->cache, scheduler->preemption_bounds);
    scheduler->assigner = flavor_assigner_new(config, &scenario->trace, scheduler->preemptor);
    scheduler->pod_scheduler = pod_scheduler_new(config, scenario, engine, scheduler->cache,
                                                 scheduler->job_counter, scheduler->limits);
    scheduler->cycle =
        scheduling_cycle_new(config, (CycleDependencies){.cache = scheduler->cache,
                                                         .queue_manager = scheduler->queue_manager,
                                                         .requeuer = scheduler->requeuer,
                                                         .assigner = scheduler->assigner,
                                                         .pod_scheduler = scheduler->pod_scheduler,
                                                         .limits = scheduler->limits,
                                                         .evictions = &scheduler->evictions});
    scheduler->schedule_loop =
        schedule_loop_new(config, engine, scheduler->cache, scheduler->queue_manager,
                          scheduler->preemption_bounds, scheduler->cycle);
    scheduler->livelock_detector =
        livelock_detector_new(engine, scenario->until, scheduler->cache, scheduler->queue_manager,
                              scheduler->requeuer, scheduler->pod_scheduler);
    scheduler->tracer =
        job_tracer_new(options->traced_job, &scenario->trace, engine, scheduler->queue_manager,
                       scheduler->pod_scheduler, scheduler->schedule_loop);
    return scheduler;
}

static void destroy_scheduler(void *self)
{
    KueueScheduler *scheduler = self;
    job_tracer_free(scheduler->tracer);
    livelock_detector_free(scheduler->livelock_detector);
    schedule_loop_free(scheduler->schedule_loop);
    scheduling_cycle_free(scheduler->cycle);
    pod_scheduler_free(scheduler->pod_scheduler);
    flavor_assigner_free(scheduler->assigner);
    preemptor_free(scheduler->preemptor);
    preemption_bounds_free(scheduler->preemption_bounds);
    inadmissible_requeuer_free(scheduler->requeuer);
    queue_manager_free(scheduler->queue_manager);
    scheduler_cache_free(scheduler->cache);
    scenario_limits_free(scheduler->limits);
    pending_job_counter_free(scheduler->job_counter);
    ARRAY_FREE(scheduler->evictions);
    g_free(scheduler);
}

static bool on_job_queued(void *self, JobId job)
{
    KueueScheduler *scheduler = self;
    job_tracer_on_queued(scheduler->tracer, job);
    return queue_manager_add_workload(scheduler->queue_manager, job);
}

/* The engine also terminates workloads that no cycle evicted, for example on a drained node. */
static void on_job_terminating(void *self, void *workload_tag, Millis end_time)
{
    KueueScheduler *scheduler = self;
    AdmittedWorkload *workload = workload_tag;
    workload->termination_time = end_time;
    if (workload->is_evicted)
        return;
    scheduler_cache_mark_evicted(scheduler->cache, workload);
    schedule_loop_request_cycles(
        scheduler->schedule_loop,
        scheduler_cache_get_workload_queue(scheduler->cache, workload)->domain_index);
}

static void on_limits_changed(void *self)
{
    KueueScheduler *scheduler = self;
    scheduler->limits_may_have_changed = scheduler->limits != nullptr;
    pod_scheduler_request_retry(scheduler->pod_scheduler);
}

static void schedule_requeue(KueueScheduler *scheduler, const ClusterQueue *queue)
{
    inadmissible_requeuer_schedule_requeue(scheduler->requeuer, queue,
                                           engine_get_time(scheduler->engine));
}

static void release_workload(KueueScheduler *scheduler, AdmittedWorkload *workload)
{
    const ClusterQueue *queue = scheduler_cache_get_workload_queue(scheduler->cache, workload);
    pod_scheduler_delete_workload(scheduler->pod_scheduler, workload);
    livelock_detector_on_released(scheduler->livelock_detector, workload);
    scheduler_cache_delete_workload(scheduler->cache, workload);
    schedule_requeue(scheduler, queue);
    schedule_loop_request_cycles(scheduler->schedule_loop, queue->domain_index);
}

static void on_job_released(void *self, void *workload_tag)
{
    release_workload(self, workload_tag);
    /* The released GPUs no longer count against any ceiling. */
    on_limits_changed(self);
}

static void on_job_cancelled(void *self, JobId job)
{
    KueueScheduler *scheduler = self;
    AdmittedWorkload *unscheduled_workload =
        pod_scheduler_find_unscheduled_workload(scheduler->pod_scheduler, job);
    if (unscheduled_workload) {
        release_workload(scheduler, unscheduled_workload);
        return;
    }
    queue_manager_cancel_job(scheduler->queue_manager, job);
    const ClusterQueueHeap *pending_queue = queue_manager_find_queue(scheduler->queue_manager, job);
    if (pending_queue)
        schedule_requeue(scheduler, cluster_queue_heap_get_cluster_queue(pending_queue));
}

static void on_node_changed(void *self, int32_t node, bool is_up)
{
    KueueScheduler *scheduler = self;
    pod_scheduler_set_node_up(scheduler->pod_scheduler, node, is_up);
    /* Kueue watches nodes only for topology-aware scheduling. */
    if (!scheduler_cache_uses_tas(scheduler->cache))
        return;
    scheduler_cache_set_node_up(scheduler->cache, node, is_up);
    for (int32_t i = 0; i < scheduler_cache_get_queue_count(scheduler->cache); i++) {
        const ClusterQueue *queue = scheduler_cache_find_queue(scheduler->cache, i);
        schedule_loop_request_cycles(scheduler->schedule_loop, queue->domain_index);
        if (is_up)
            schedule_requeue(scheduler, queue);
    }
}

static Millis get_default_grace_period(const void *)
{
    return KUEUE_DEFAULT_GRACE_PERIOD;
}

static void evict_workload(KueueScheduler *scheduler, const PendingEviction *eviction)
{
    const Scenario *scenario = scheduler->scenario;
    AdmittedWorkload *workload = eviction->target.workload;
    JobId job = workload->job;
    Millis grace_period =
        job_get_notice(scenario, &scenario->trace.jobs.data[job], KUEUE_DEFAULT_GRACE_PERIOD);
    livelock_detector_on_preempted(scheduler->livelock_detector, job, eviction->preemptor);
    if (pod_scheduler_is_unscheduled(scheduler->pod_scheduler, workload)) {
        job_tracer_on_unscheduled_eviction(scheduler->tracer, eviction);
        pod_scheduler_evict_unscheduled_workload(scheduler->pod_scheduler, workload, grace_period);
        return;
    }
    engine_record_preemption_cause(scheduler->engine, job,
                                   get_preemption_reason_name(eviction->target.reason));
    engine_preempt_job(
        scheduler->engine, job,
        (PreemptionRequest){.preemptor = eviction->preemptor, .notice_duration = grace_period});
}

/* Requeues the evicted workloads whose pods never started. In the engine, their jobs remained
 * pending. */
static void requeue_terminated_workloads(KueueScheduler *scheduler, Millis now)
{
    for (AdmittedWorkload *workload;
         (workload = pod_scheduler_pop_terminated_workload(scheduler->pod_scheduler, now));) {
        JobId job = workload->job;
        release_workload(scheduler, workload);
        if (!on_job_queued(scheduler, job))
            engine_fail_out_of_memory(scheduler->engine);
    }
}

/* A pass runs the cycles to a fixed point and then evicts their targets, so a target holds its
 * quota until the end of the pass even with a grace period of 0. Returns whether there were
 * targets. */
static bool run_pass(KueueScheduler *scheduler, Millis now)
{
    pod_scheduler_retry_unscheduled_workloads(scheduler->pod_scheduler);
    if (scheduler->limits_may_have_changed) {
        scheduler->limits_may_have_changed = false;
        inadmissible_requeuer_requeue_blocked_trees(scheduler->requeuer);
    }
    schedule_loop_run(scheduler->schedule_loop);
    bool has_evictions = scheduler->evictions.count > 0;
    FOR_EACH (eviction, scheduler->evictions)
        evict_workload(scheduler, eviction);
    scheduler->evictions.count = 0;
    requeue_terminated_workloads(scheduler, now);
    return has_evictions;
}

static Millis get_next_timer_time(const KueueScheduler *scheduler)
{
    Millis requeue_time = inadmissible_requeuer_get_next_requeue_time(scheduler->requeuer);
    Millis sample_time = schedule_loop_get_next_sample_time(scheduler->schedule_loop);
    Millis eviction_time = pod_scheduler_get_next_termination_time(scheduler->pod_scheduler);
    return MIN(MIN(requeue_time, sample_time), eviction_time);
}

static void schedule_workloads(void *self)
{
    KueueScheduler *scheduler = self;
    Engine *engine = scheduler->engine;
    Millis now = engine_get_time(engine);
    FOR_EACH (job, *engine_get_warm_start_jobs(engine))
        scheduling_cycle_force_admission(scheduler->cycle, *job);
    requeue_terminated_workloads(scheduler, now);
    inadmissible_requeuer_fire_timers(scheduler->requeuer, now);
    schedule_loop_fire_timers(scheduler->schedule_loop, now);

    int64_t evicting_pass_count = 0;
    while (!engine_has_stopped(engine) && run_pass(scheduler, now))
        livelock_detector_check_pass(scheduler->livelock_detector, evicting_pass_count++);
    pod_scheduler_retry_unscheduled_workloads(scheduler->pod_scheduler);
    if (evicting_pass_count)
        livelock_detector_check_timestamp(scheduler->livelock_detector);

    Millis halt_time = livelock_detector_get_halt_time(scheduler->livelock_detector);
    if (now >= halt_time)
        engine_halt(engine, STOP_LIVELOCK);
    Millis timer_time = get_next_timer_time(scheduler);
    engine_set_wakeup(engine, MIN(timer_time, halt_time));
    pending_job_counter_report_demand(scheduler->job_counter);
    job_tracer_record_wait(scheduler->tracer);
}

static const SchedulerOps KUEUE_SCHEDULER_OPS = {.create = create_scheduler,
                                                 .destroy = destroy_scheduler,
                                                 .on_job_queued = on_job_queued,
                                                 .on_job_terminating = on_job_terminating,
                                                 .on_job_released = on_job_released,
                                                 .on_job_cancelled = on_job_cancelled,
                                                 .on_limits_changed = on_limits_changed,
                                                 .on_node_changed = on_node_changed,
                                                 .get_default_notice = get_default_grace_period,
                                                 .schedule = schedule_workloads,
                                                 .checks_fit = true,
                                                 .detects_livelock = true};

bool kueue_run(const KueueConfig *config, const KueueRoutes *routes, const Scenario *scenario,
               JobId traced_job, Record *record, Error *error)
{
    g_autofree JobHeapState *job_states = TRY_NEW(JobHeapState, scenario->trace.jobs.count);
    if (!job_states)
        return set_out_of_memory_error(error);
    KueueRunOptions options = {config, routes, traced_job, job_states};
    return engine_run(scenario, &KUEUE_SCHEDULER_OPS, &options, record, error);
}
