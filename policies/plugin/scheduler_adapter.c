#include "policies/plugin/scheduler_adapter.h"

#include "policies/plugin/c_module_wrapper.h"
#include "policies/plugin/scheduler_state.h"

/* If either flag is set, the module also receives the jobs that do not fit in the empty cluster.
 * The engine treats a job with no GPUs as not fitting. */
constexpr uint32_t CHECKS_FIT_FLAGS = CSIM_JUDGES_FIT | CSIM_TAKES_CPU_JOBS;

typedef struct {
    const PluginPolicy *policy;
    JobId traced_job;
} SchedulerAdapterOptions;

/* The result, which is `self` in the other callbacks, is a ModuleInstance. If out of memory, its
 * `scheduler_state` is nullptr, and the engine calls only on_node_changed and destroy_scheduler. */
static void *create_scheduler(const void *settings, const Scenario *scenario, Engine *engine)
{
    const SchedulerAdapterOptions *options = settings;
    ModuleInstance *instance = g_new(ModuleInstance, 1);
    c_module_init_instance(instance, options->policy->module, options->policy->setting_values,
                           scenario, engine);
    instance->scheduler_state = scheduler_state_new(instance, options->traced_job);
    if (instance->scheduler_state)
        module_instance_start(instance);
    else
        engine_fail_out_of_memory(engine);
    return instance;
}

static void destroy_scheduler(void *self)
{
    ModuleInstance *instance = self;
    ModuleSchedulerState *scheduler_state = instance->scheduler_state;
    if (scheduler_state)
        wait_tracker_end_standbys(scheduler_state_get_wait_tracker(scheduler_state));
    /* The module's `destroy` may still query `scheduler_state`. */
    module_instance_clear(instance);
    scheduler_state_free(scheduler_state);
    g_free(instance);
}

static bool on_job_queued(void *self, JobId job)
{
    ModuleInstance *instance = self;
    const Job *job_spec = &instance->scenario->trace.jobs.data[job];
    scheduler_state_add_pending_job(instance->scheduler_state, job);
    if ((instance->descriptor->duties & CHECKS_FIT_FLAGS) && job_spec->gpus &&
        !job_fits_empty_cluster(instance->scenario, job_spec))
        engine_record_obstacle(instance->engine, job, OBSTACLE_NODES);
    if (instance->descriptor->queued)
        module_instance_call(instance, &(ModuleCall){CALL_QUEUED, .index = job});
    return true;
}

static void on_job_terminating(void *self, void *tag, Millis)
{
    ModuleInstance *instance = self;
    JobId job = scheduler_state_mark_terminating(instance->scheduler_state, tag);
    if (instance->descriptor->leaving)
        module_instance_call(instance, &(ModuleCall){CALL_LEAVING, .index = job});
}

static void on_job_released(void *self, void *tag)
{
    ModuleInstance *instance = self;
    scheduler_state_release_job(instance->scheduler_state, tag);
}

static void on_job_cancelled(void *self, JobId job)
{
    ModuleInstance *instance = self;
    if (instance->descriptor->withdrawn)
        module_instance_call(instance, &(ModuleCall){CALL_WITHDRAWN, .index = job});
    scheduler_state_remove_pending_job(instance->scheduler_state, job);
}

static void on_limits_changed(void *self)
{
    module_instance_notify_change(self, NONE);
}

static void on_node_changed(void *self, int32_t node, bool is_up)
{
    ModuleInstance *instance = self;
    if (!instance->scheduler_state)
        return;
    scheduler_state_set_node_up(instance->scheduler_state, node, is_up);
    module_instance_notify_change(instance, node);
}

static void run_scheduling_pass(void *self)
{
    ModuleInstance *instance = self;
    instance->wakeup_time = NEVER;
    scheduler_state_start_warm_start_jobs(instance->scheduler_state);
    module_instance_call(instance, &(ModuleCall){.callback = CALL_SCHEDULE});
    engine_set_wakeup(instance->engine, instance->wakeup_time);
    wait_tracker_record_pass(scheduler_state_get_wait_tracker(instance->scheduler_state));
}

bool scheduler_adapter_run(const PluginPolicy *policy, const Scenario *scenario, JobId traced_job,
                           Record *record, Error *error)
{
    uint32_t duty_flags = policy->module->descriptor->duties;
    const SchedulerOps ops = {.create = create_scheduler,
                              .destroy = destroy_scheduler,
                              .on_job_queued = on_job_queued,
                              .on_job_terminating = on_job_terminating,
                              .on_job_released = on_job_released,
                              .on_job_cancelled = on_job_cancelled,
                              .on_limits_changed = on_limits_changed,
                              .on_node_changed = on_node_changed,
                              .schedule = run_scheduling_pass,
                              .checks_fit = duty_flags & CHECKS_FIT_FLAGS,
                              .detects_livelock = duty_flags & CSIM_JUDGES_LIVELOCK,
                              .enforces_time_limits = duty_flags & CSIM_KEEPS_TIME_LIMITS};
    return engine_run(scenario, &ops, &(SchedulerAdapterOptions){policy, traced_job}, record,
                      error);
}
