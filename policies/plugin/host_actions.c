#include "policies/plugin/host_actions.h"

#include "policies/plugin/host_queries.h"
#include "policies/plugin/scheduler_state.h"
#include "sim/model/results.h"

/* A public wait reason is CSIM_FOR_QUOTA plus the WaitReason. */
static_assert(CSIM_FOR_HOLD - CSIM_FOR_QUOTA == REASON_HELD);

/* Validation. `function_name` names the calling csim_ function, for error messages. */

static inline bool validate_scheduler_call(ModuleInstance *instance, const char *function_name)
{
    return instance->scheduler_state ||
           report_module_error(instance, "%s requires stage CSIM_SCHEDULER", function_name);
}

/* Also returns false, without reporting an error, if the run has stopped. */
static inline bool validate_action(ModuleInstance *instance, const char *function_name)
{
    if (!validate_scheduler_call(instance, function_name))
        return false;
    if (instance->current_call->callback != CALL_SCHEDULE)
        return report_module_error(instance, "%s was called outside .schedule", function_name);
    return !engine_has_stopped(instance->engine);
}

static inline bool validate_job_action(ModuleInstance *instance, const char *function_name,
                                       JobId job, JobPhase required_phase)
{
    static const char *const PHASE_NAMES[] = {"absent", "pending", "running", "terminating"};
    if (!validate_action(instance, function_name) || !host_validate_index(instance, CSIM_JOBS, job))
        return false;
    JobPhase phase = engine_get_job_view(instance->engine, job).phase;
    return phase == required_phase ||
           report_module_error(instance, "%s: job %s is %s, not %s", function_name,
                               module_format_job_name(instance, job), PHASE_NAMES[phase],
                               PHASE_NAMES[required_phase]);
}

static inline bool validate_optional_job(ModuleInstance *instance, JobId job)
{
    return job == NONE || host_validate_index(instance, CSIM_JOBS, job);
}

static bool validate_job_list(ModuleInstance *instance, const char *function_name,
                              const JobId *jobs, int32_t job_count)
{
    if (job_count < 0 || (job_count > 0 && !jobs))
        return report_module_error(instance,
                                   "%s: the job list is null or its length %d is negative",
                                   function_name, job_count);
    for (int32_t i = 0; i < job_count; i++)
        if (!host_validate_index(instance, CSIM_JOBS, jobs[i]))
            return false;
    return true;
}

/* For any module */

bool host_fail(ModuleInstance *instance, const char *message)
{
    return report_module_error(instance, "csim_fail: %s", message ? message : "");
}

bool host_request_wakeup(ModuleInstance *instance, Millis time)
{
    ModuleCallback callback = instance->current_call->callback;
    if (callback != CALL_SCHEDULE && callback != CALL_LIMIT)
        return report_module_error(instance, "csim_wake was called outside .limit and .schedule");
    if (time <= engine_get_time(instance->engine))
        return report_module_error(instance, "csim_wake: time %.3f s is not in the future",
                                   to_seconds(time));
    instance->wakeup_time = MIN(instance->wakeup_time, time);
    return true;
}

/* A scheduler's queries */

bool host_find_next_job(ModuleInstance *instance, int32_t job_state, JobId previous_job, JobId *job)
{
    if (!validate_scheduler_call(instance, "csim_next"))
        return false;
    if (job_state < CSIM_WAITING || job_state > CSIM_LEAVING)
        return report_module_error(
            instance, "csim_next: state %d is not CSIM_WAITING, CSIM_RUNNING or CSIM_LEAVING",
            job_state);
    if (!validate_optional_job(instance, previous_job))
        return false;
    *job = scheduler_state_find_next_job(instance->scheduler_state, job_state, previous_job);
    return true;
}

bool host_check_limits(ModuleInstance *instance, JobId job, int32_t gpus, int32_t *reason)
{
    if (!validate_scheduler_call(instance, "csim_bar") ||
        !host_validate_index(instance, CSIM_JOBS, job) ||
        !host_validate_gpus(instance, "csim_bar", gpus, 0))
        return false;
    WaitReason wait_reason = scheduler_state_check_limits(instance->scheduler_state, job, gpus);
    *reason = wait_reason == NOT_REJECTED ? NONE : CSIM_FOR_QUOTA + (int32_t)wait_reason;
    return true;
}

bool host_check_fit(ModuleInstance *instance, JobId job, const JobId *excluded_jobs,
                    int32_t excluded_count, bool *fits)
{
    if (!validate_scheduler_call(instance, "csim_fits") ||
        !host_validate_index(instance, CSIM_JOBS, job) ||
        !validate_job_list(instance, "csim_fits", excluded_jobs, excluded_count))
        return false;
    for (int32_t i = 0; i < excluded_count; i++)
        if (!engine_get_job_view(instance->engine, excluded_jobs[i]).allocation)
            return report_module_error(instance, "csim_fits: excluded job %s holds no GPUs",
                                       module_format_job_name(instance, excluded_jobs[i]));
    *fits =
        scheduler_state_check_fit(instance->scheduler_state, job, excluded_jobs, excluded_count);
    return true;
}

/* A scheduler's actions. An action that stops the run, for example by causing a livelock, must
 * return false. Otherwise a module that retries the action would never return. */

bool host_start_job(ModuleInstance *instance, JobId job, bool *has_started)
{
    if (!validate_job_action(instance, "csim_start", job, JOB_PHASE_PENDING))
        return false;
    if (!instance->scenario->trace.jobs.data[job].gpus)
        return report_module_error(instance, "csim_start: job %s requests no GPUs; use csim_place",
                                   module_format_job_name(instance, job));
    *has_started = scheduler_state_try_start_job(instance->scheduler_state, job);
    return !engine_has_stopped(instance->engine);
}

bool host_place_job(ModuleInstance *instance, JobId job, const int32_t *nodes, const int32_t *gpus,
                    int32_t node_count)
{
    if (!host_validate_index(instance, CSIM_JOBS, job))
        return false;
    JobView job_view = engine_get_job_view(instance->engine, job);
    const Job *job_spec = &instance->scenario->trace.jobs.data[job];
    bool is_resize = job_view.phase == JOB_PHASE_RUNNING &&
                     job_get_min_gpus(instance->scenario, job_spec) < job_spec->gpus;
    if (!validate_job_action(instance, "csim_place", job,
                             is_resize ? JOB_PHASE_RUNNING : JOB_PHASE_PENDING))
        return false;

    ModuleSchedulerState *scheduler_state = instance->scheduler_state;
    const Allocation *allocation =
        validate_placement(scheduler_state_get_placement_validator(scheduler_state), instance, job,
                           nodes, gpus, node_count);
    if (!allocation)
        return false;
    int32_t added_gpus = allocation_count_gpus(allocation) - job_view.gpus;
    WaitReason reason = !is_resize || added_gpus > 0
                            ? scheduler_state_check_limits(scheduler_state, job, added_gpus)
                            : NOT_REJECTED;
    if (reason != NOT_REJECTED)
        return report_module_error(instance,
                                   "csim_place: job %s is blocked by a %s; check csim_bar first",
                                   module_format_job_name(instance, job), REASON_NAMES[reason]);
    scheduler_state_place_job(scheduler_state, job, allocation);
    return !engine_has_stopped(instance->engine);
}

bool host_preempt_job(ModuleInstance *instance, JobId job, JobId preemptor, Millis notice,
                      int32_t mode)
{
    if (!validate_job_action(instance, "csim_evict", job, JOB_PHASE_RUNNING) ||
        !validate_optional_job(instance, preemptor) ||
        !module_validate_notice(instance, job, notice))
        return false;
    PreemptionRequest request = {preemptor, notice, .cancels_job = mode == CSIM_CANCEL};
    switch (mode) {
    case CSIM_REQUEUE:
    case CSIM_CANCEL:
        engine_preempt_job(instance->engine, job, request);
        break;
    case CSIM_WARN:
        engine_signal_job(instance->engine, job, request);
        break;
    case CSIM_TIME_OUT:
        engine_time_out_job(instance->engine, job);
        break;
    default:
        return report_module_error(
            instance, "csim_evict: mode %d is invalid; expected a constant such as CSIM_REQUEUE",
            mode);
    }
    return !engine_has_stopped(instance->engine);
}

bool host_reject_job(ModuleInstance *instance, JobId job)
{
    if (!validate_job_action(instance, "csim_reject", job, JOB_PHASE_PENDING))
        return false;
    scheduler_state_remove_pending_job(instance->scheduler_state, job);
    engine_reject_job(instance->engine, job);
    return true;
}

bool host_set_wait_reason(ModuleInstance *instance, JobId job, int32_t reason, JobId blocking_job,
                          const char *detail)
{
    if (!validate_job_action(instance, "csim_explain", job, JOB_PHASE_PENDING))
        return false;
    if (reason < CSIM_FOR_QUOTA || reason > CSIM_FOR_EVER)
        return report_module_error(instance, "csim_explain: reason %d is not a CSIM_FOR_ constant",
                                   reason);
    if (!validate_optional_job(instance, blocking_job))
        return false;
    if (reason == CSIM_FOR_EVER) {
        engine_record_obstacle(instance->engine, job, OBSTACLE_QUOTA);
        if (detail)
            engine_record_obstacle_cause(instance->engine, job, "is blocked by the module: %s",
                                         detail);
    }
    wait_tracker_set_reason(scheduler_state_get_wait_tracker(instance->scheduler_state), job,
                            reason == CSIM_FOR_EVER ? REASON_QUOTA : reason - CSIM_FOR_QUOTA,
                            blocking_job, detail);
    return true;
}

bool host_set_standby(ModuleInstance *instance, JobId job, int32_t gpus)
{
    if (!validate_job_action(instance, "csim_stand_by", job, JOB_PHASE_PENDING) ||
        !host_validate_gpus(instance, "csim_stand_by", gpus, 0))
        return false;
    wait_tracker_set_standby(scheduler_state_get_wait_tracker(instance->scheduler_state), job,
                             gpus);
    return true;
}

bool host_halt_run(ModuleInstance *instance, bool is_deadlock, const JobId *jobs, int32_t job_count)
{
    if (!validate_action(instance, "csim_halt") ||
        !validate_job_list(instance, "csim_halt", jobs, job_count))
        return false;
    for (int32_t i = 0; i < job_count; i++)
        engine_record_stuck_job(instance->engine, jobs[i]);
    engine_halt(instance->engine, is_deadlock ? STOP_DEADLOCK : STOP_LIVELOCK);
    return false;
}
