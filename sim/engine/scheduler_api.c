/* The functions of engine.h that a scheduler calls. Each delegates to a component. */
#include "sim/engine/internal.h"
#include "sim/engine/job_speed.h"
#include "sim/engine/prefetch.h"
#include "sim/engine/recorder.h"

/* Queries */

Millis engine_get_time(const Engine *engine)
{
    return engine->run.now;
}

Millis engine_get_deadline(const Engine *engine)
{
    return engine->deadline;
}

bool engine_has_stopped(const Engine *engine)
{
    return engine->run.has_stopped;
}

const IndexArray *engine_get_warm_start_jobs(const Engine *engine)
{
    return &engine->warm_start_jobs;
}

int64_t engine_get_progress_count(const Engine *engine)
{
    return engine->jobs.progress_count;
}

bool engine_has_future_events(const Engine *engine)
{
    return engine->arrivals.next_time != NEVER || engine->jobs.cancellations.timers.count ||
           outage_schedule_peek_time(engine->outages) != NEVER ||
           active_limits_get_next_change_time(engine->limits) != NEVER;
}

JobState engine_get_job_state(const Engine *engine, JobId job)
{
    return engine->run.record->job_results[job].state;
}

static const RunningJob *get_running_job(const Engine *engine, JobId job)
{
    return &engine->running_jobs.slots.data[engine->jobs.statuses[job].slot];
}

JobView engine_get_job_view(const Engine *engine, JobId job)
{
    const JobStatus *status = &engine->jobs.statuses[job];
    bool is_pending = status->slot == SLOT_PENDING;
    JobView view = {.phase = is_pending ? JOB_PHASE_PENDING : JOB_PHASE_INACTIVE,
                    .result = engine->run.record->job_results[job],
                    .wait_time =
                        is_pending ? engine->run.now - status->wait_clock : status->wait_clock};
    if (status->slot < 0)
        return view;
    const RunningJob *running_job = get_running_job(engine, job);
    view.phase =
        running_job->phase == ATTEMPT_TERMINATING ? JOB_PHASE_TERMINATING : JOB_PHASE_RUNNING;
    view.gpus = running_job->gpus;
    view.start_time = running_jobs_get_attempt(&engine->running_jobs, running_job)->start;
    view.end_time = running_jobs_get_expected_end(&engine->running_jobs, running_job);
    view.allocation = &running_job->allocation;
    view.tag = running_job->tag;
    return view;
}

Millis engine_get_pending_since(const Engine *engine, JobId job)
{
    return engine->jobs.statuses[job].wait_clock;
}

Millis engine_get_expected_duration(const Engine *engine, JobId job)
{
    return estimate_attempt_duration(engine->run.scenario, run_state_get_job(&engine->run, job),
                                     engine->jobs.statuses[job].saved_work);
}

Millis engine_get_remaining_work(const Engine *engine, JobId job)
{
    return run_state_get_job(&engine->run, job)->duration - engine->jobs.statuses[job].saved_work;
}

Millis engine_get_unsaved_work(const Engine *engine, JobId job)
{
    return running_jobs_get_unsaved_work(&engine->running_jobs, get_running_job(engine, job));
}

double engine_get_work_rate(const Engine *engine, JobId job, const Allocation *allocation)
{
    const Job *spec = run_state_get_job(&engine->run, job);
    return job_get_ideal_speed(engine->run.scenario, spec, allocation) /
           job_get_placement_slowdown(engine->run.scenario, spec, allocation);
}

void engine_prefetch_job(const Engine *engine, JobId job)
{
    prefetch_job(&engine->jobs, job);
}

const ActiveLimits *engine_get_limits(const Engine *engine)
{
    return engine->limits;
}

bool engine_limits_allow_job(const Engine *engine, JobId job)
{
    const Job *spec = run_state_get_job(&engine->run, job);
    return !active_limits_find_violation(engine->limits, spec, spec->gpus);
}

bool engine_is_budget_exhausted(const Engine *engine, int32_t team)
{
    return active_limits_is_budget_exhausted(engine->limits, team);
}

int32_t engine_get_team_gpus(const Engine *engine, int32_t team)
{
    return active_limits_get_team_gpus(engine->limits, team);
}

bool engine_is_node_up(const Engine *engine, int32_t node)
{
    return node_table_is_up(&engine->nodes, node);
}

Resources engine_get_free_resources(const Engine *engine, int32_t node)
{
    return engine->nodes.statuses[node].free_resources;
}

int64_t engine_get_idle_gpus(const Engine *engine)
{
    return engine->nodes.idle_gpus;
}

/* Actions */

Millis engine_start_job(Engine *engine, JobId job, const Allocation *allocation, void *tag)
{
    return attempts_start_job(&engine->attempts, job, allocation, tag);
}

void engine_resize_job(Engine *engine, JobId job, const Allocation *allocation)
{
    attempts_resize_job(&engine->attempts, job, allocation);
}

void engine_preempt_job(Engine *engine, JobId job, PreemptionRequest request)
{
    attempts_preempt_job(&engine->attempts, job, request);
}

void engine_signal_job(Engine *engine, JobId job, PreemptionRequest request)
{
    attempts_signal_job(&engine->attempts, job, request);
}

void engine_time_out_job(Engine *engine, JobId job)
{
    attempts_time_out_job(&engine->attempts, job);
}

void engine_reject_job(Engine *engine, JobId job)
{
    job_table_reject(&engine->jobs, job);
}

void engine_set_wakeup(Engine *engine, Millis time)
{
    engine->wakeup_time = time;
}

void engine_halt(Engine *engine, StopReason reason)
{
    run_state_halt(&engine->run, reason);
}

void engine_fail(Engine *engine, const Error *error)
{
    run_state_fail(&engine->run, error);
}

void engine_fail_out_of_memory(Engine *engine)
{
    run_state_fail_out_of_memory(&engine->run);
}

/* Recording */

void engine_record_obstacle(Engine *engine, JobId job, Obstacle obstacle)
{
    job_table_set_obstacle(&engine->jobs, job, obstacle);
}

void engine_record_obstacle_cause(Engine *engine, JobId job, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    Record *record = engine->run.record;
    record->job_results[job].policy_cause = string_table_intern(&record->obstacle_causes, cause);
    record->job_results[job].has_policy_cause = true;
}

/* Returns nullptr if the run has stopped, in which case `job` may have failed to start. */
static AttemptLabels *get_attempt_labels(Engine *engine, JobId job)
{
    if (engine->run.has_stopped)
        return nullptr;
    return recorder_get_attempt_labels(&engine->run, get_running_job(engine, job)->attempt_index);
}

void engine_record_flavor(Engine *engine, JobId job, const char *flavor)
{
    AttemptLabels *labels = get_attempt_labels(engine, job);
    if (labels)
        labels->flavor = string_table_intern(&engine->run.record->flavors, flavor);
}

void engine_record_preemption_cause(Engine *engine, JobId job, const char *cause)
{
    AttemptLabels *labels = get_attempt_labels(engine, job);
    if (labels)
        labels->cause = string_table_intern(&engine->run.record->causes, cause);
}

void engine_record_stuck_job(Engine *engine, JobId job)
{
    recorder_add_stuck_job(&engine->run, job);
}

void engine_record_standby(Engine *engine, JobId job, Millis start_time, int32_t gpus)
{
    recorder_add_standby(&engine->run, job, start_time, gpus);
}

void engine_record_conflict(Engine *engine, Conflict conflict)
{
    recorder_add_conflict(&engine->run, conflict);
}

void engine_record_wait_event(Engine *engine, JobId job, WaitEvent event)
{
    /* A job's wait clock changes whenever it has run, so a wait after a requeue is a new event. */
    Millis wait_clock = engine->jobs.statuses[job].wait_clock;
    recorder_add_wait_event(&engine->run, event, wait_clock == engine->traced_wait_clock);
    engine->traced_wait_clock = wait_clock;
}

void engine_count_pending_jobs(Engine *engine, int32_t team, WaitReason reason, int32_t job_count)
{
    wait_accounting_add_jobs(engine->waits, team, reason, job_count, engine->run.now);
}

void engine_count_clocked_jobs(Engine *engine, ClockedJobCounter *counter, int32_t job_count)
{
    wait_accounting_add_clocked_jobs(engine->waits, counter, job_count, engine->run.now);
}

void engine_set_pending_demand(Engine *engine, PendingGpuDemand demand)
{
    engine->pending_demand = demand;
}
