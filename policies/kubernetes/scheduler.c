#include "policies/kubernetes/scheduler.h"

#include "policies/kubernetes/deadlock_detection.h"
#include "policies/kubernetes/schedule_one.h"
#include "policies/kubernetes/wait_reasons.h"

typedef struct {
    const Scenario *scenario;
    Engine *engine;
    const KubeRunOptions *options;
    KubeNodeCache cache;
    QuotaAdmission quota_admission;
    JobRegistry registry;
    PodPool pod_pool;
    PodBinder binder;
    SchedulingQueue queue;
    JobController *controller;
    PodSchedulingCycle *cycle;
} KubeScheduler;

static void *create_scheduler(const void *run_options, const Scenario *scenario, Engine *engine)
{
    KubeScheduler *scheduler = g_new(KubeScheduler, 1);
    *scheduler = (KubeScheduler){.scenario = scenario,
                                 .engine = engine,
                                 .options = run_options,
                                 .binder = {.engine = engine,
                                            .cache = &scheduler->cache,
                                            .registry = &scheduler->registry,
                                            .pod_pool = &scheduler->pod_pool}};
    const KubeSettings *settings = scheduler->options->settings;
    node_cache_init(&scheduler->cache, &scenario->cluster);
    quota_admission_init(&scheduler->quota_admission, scenario, engine_get_limits(engine),
                         settings->enforces_quotas);
    job_registry_init(&scheduler->registry, scenario, engine, &scheduler->quota_admission.usage,
                      settings->gang_timeout);
    scheduling_queue_init(&scheduler->queue, &scheduler->registry, &scheduler->cache,
                          &scheduler->pod_pool, settings->enables_preemption);
    scheduler->controller = job_controller_new(&scheduler->binder, &scheduler->quota_admission,
                                               &scheduler->queue, settings->interleaves_pods);
    scheduler->cycle =
        pod_cycle_new(settings, &scheduler->binder, &scheduler->queue, scheduler->controller);
    return scheduler;
}

static void destroy_scheduler(void *self)
{
    KubeScheduler *scheduler = self;
    Engine *engine = scheduler->engine;
    /* In a truncated run a node that is down may still return, so deadlock detection treats all
     * nodes as up. */
    if (engine_get_time(engine) >= engine_get_deadline(engine))
        for (int32_t node = 0; node < scheduler->scenario->cluster.nodes.count; node++)
            if (!engine_is_node_up(engine, node))
                pod_binder_set_node_up(&scheduler->binder, node, true);
    kube_record_deadlocked_jobs(&scheduler->registry, scheduler->controller,
                                &scheduler->quota_admission, &scheduler->cache.node_pool);

    pod_cycle_free(scheduler->cycle);
    job_controller_free(scheduler->controller);
    scheduling_queue_clear(&scheduler->queue);
    pod_pool_clear(&scheduler->pod_pool);
    job_registry_clear(&scheduler->registry);
    quota_admission_clear(&scheduler->quota_admission);
    node_cache_clear(&scheduler->cache);
    g_free(scheduler);
}

static bool on_job_queued(void *self, JobId job_id)
{
    KubeScheduler *scheduler = self;
    return job_controller_add_job(scheduler->controller, job_id);
}

static void on_job_terminating(void *, void *job_tag, Millis)
{
    KubeJob *job = job_tag;
    job->state = KUBE_JOB_TERMINATING;
}

static void on_job_released(void *self, void *job)
{
    KubeScheduler *scheduler = self;
    job_controller_delete_job(scheduler->controller, job);
}

static void on_job_cancelled(void *self, JobId job_id)
{
    KubeScheduler *scheduler = self;
    job_controller_delete_job(scheduler->controller, scheduler->registry.jobs[job_id]);
}

static void on_limits_changed(void *self)
{
    KubeScheduler *scheduler = self;
    quota_admission_update_limits(&scheduler->quota_admission, engine_get_time(scheduler->engine));
}

static void on_node_changed(void *self, int32_t node, bool is_up)
{
    KubeScheduler *scheduler = self;
    pod_binder_set_node_up(&scheduler->binder, node, is_up);
}

static Millis get_default_notice(const void *self)
{
    const KubeScheduler *scheduler = self;
    return scheduler->options->settings->notice;
}

/* Returns true if the round ended early because resources or quota were released. */
static bool run_round(KubeScheduler *scheduler)
{
    job_controller_create_pods(scheduler->controller);
    scheduling_queue_begin_round(&scheduler->queue);
    for (Pod *pod; (pod = scheduling_queue_pop(&scheduler->queue));)
        if (pod_cycle_schedule_one(scheduler->cycle, pod))
            return true;
    return false;
}

/* While a partial job exists, the run lasts until the end of the measurement window, so that its
 * standby time is counted in full. */
static Millis get_wakeup_time(const KubeScheduler *scheduler)
{
    Millis timeout_time = job_controller_get_next_timeout_time(scheduler->controller);
    Millis window_end_time = scheduler->scenario->measure_end;
    return scheduler->registry.partial_jobs.count &&
                   window_end_time > engine_get_time(scheduler->engine)
               ? MIN(window_end_time, timeout_time)
               : timeout_time;
}

static void run_pass(void *self)
{
    KubeScheduler *scheduler = self;
    job_controller_begin_pass(scheduler->controller);
    for (bool needs_round = true; needs_round && !engine_has_stopped(scheduler->engine);)
        needs_round = run_round(scheduler);
    if (engine_has_stopped(scheduler->engine))
        return;
    node_cache_reset_released_nodes(&scheduler->cache);
    job_registry_end_pass(&scheduler->registry);

    kube_report_wait_reasons(&scheduler->registry, scheduler->controller,
                             &scheduler->quota_admission, &scheduler->cache.node_pool);
    if (scheduler->options->traced_job != NONE)
        kube_trace_job(&scheduler->registry, scheduler->options->traced_job);
    engine_set_wakeup(scheduler->engine, get_wakeup_time(scheduler));
}

const SchedulerOps KUBE_SCHEDULER = {.create = create_scheduler,
                                     .destroy = destroy_scheduler,
                                     .on_job_queued = on_job_queued,
                                     .on_job_terminating = on_job_terminating,
                                     .on_job_released = on_job_released,
                                     .on_job_cancelled = on_job_cancelled,
                                     .on_limits_changed = on_limits_changed,
                                     .on_node_changed = on_node_changed,
                                     .get_default_notice = get_default_notice,
                                     .schedule = run_pass};
