#include "sim/engine/attempts.h"

#include "sim/engine/recorder.h"

/* The run is in a livelock once the count of consecutive attempts that retain no work exceeds
 * MAX_FAILED_ATTEMPTS + MAX_FAILED_ATTEMPTS_PER_SLOT * (the peak number of running jobs). */
constexpr int MAX_FAILED_ATTEMPTS = 10000;
constexpr int MAX_FAILED_ATTEMPTS_PER_SLOT = 10;

static RunningJob *get_running_job(const Attempts *attempts, int32_t slot)
{
    return &attempts->running_jobs->slots.data[slot];
}

static Attempt *get_attempt(const Attempts *attempts, const RunningJob *running_job)
{
    return running_jobs_get_attempt(attempts->running_jobs, running_job);
}

/* Charges the job's allocation to its nodes and limits if `sign` is 1, and releases the
 * allocation if `sign` is -1. */
static void charge_allocation(Attempts *attempts, const RunningJob *running_job, int32_t sign)
{
    RunState *run = attempts->run;
    node_table_allocate(attempts->nodes, &running_job->allocation, sign);
    active_limits_charge(attempts->limits, run_state_get_job(run, running_job->job),
                         sign * running_job->gpus, run->now);
    run->record->end = run->now;
}

/* Returns nullptr if the run has stopped. If `job` is not running, or is terminating, rejects the
 * scheduler's `action`, which stops the run. */
static RunningJob *require_running_job(Attempts *attempts, JobId job, const char *action)
{
    int32_t slot = attempts->jobs->statuses[job].slot;
    if (!attempts->run->has_stopped &&
        (slot < 0 || get_running_job(attempts, slot)->phase == ATTEMPT_TERMINATING))
        run_state_reject_action(attempts->run, job, action);
    return attempts->run->has_stopped ? nullptr : get_running_job(attempts, slot);
}

/* Starting and resizing */

/* Returns nullptr if `job` may have `allocation`, or else a verb phrase that describes the
 * violation. `old_gpus` is the size that a resized job has just released, or 0. */
static const char *find_violation(const Attempts *attempts, const Job *job,
                                  const Allocation *allocation, int32_t old_gpus)
{
    const Scenario *scenario = attempts->run->scenario;
    FOR_EACH (entry, *allocation) {
        if (!resources_cover(attempts->nodes->statuses[entry->node].free_resources,
                             entry->resources) &&
            !scenario->cluster.is_nominal)
            return "overcommit a node";
        if (!node_table_is_up(attempts->nodes, entry->node) && !old_gpus)
            return "start a job on a node that is out of service";
    }
    int32_t gpus = allocation_count_gpus(allocation);
    if (gpus > job->gpus || (gpus < job->gpus && gpus < job_get_min_gpus(scenario, job)))
        return "run a job on an invalid number of GPUs";
    bool limits_apply = gpus > old_gpus && attempts->run->now >= scenario->warm_start_end;
    return limits_apply ? active_limits_find_violation(attempts->limits, job, gpus) : nullptr;
}

/* Validates `allocation` and appends an attempt to the record. Returns false if the run stops. */
static bool open_attempt(Attempts *attempts, JobId job, const Allocation *allocation,
                         int32_t old_gpus)
{
    RunState *run = attempts->run;
    const char *violation =
        find_violation(attempts, run_state_get_job(run, job), allocation, old_gpus);
    if (violation)
        run_state_reject_action(run, job, violation);
    return !violation && recorder_add_attempt(run, job, allocation);
}

Millis attempts_start_job(Attempts *attempts, JobId job, const Allocation *allocation, void *tag)
{
    RunState *run = attempts->run;
    JobStatus *status = &attempts->jobs->statuses[job];
    if (!run->has_stopped && status->slot != SLOT_PENDING)
        run_state_reject_action(run, job, "start a job that is not pending");
    if (run->has_stopped || !open_attempt(attempts, job, allocation, 0))
        return NEVER;
    job_table_dequeue(attempts->jobs, job);
    run->record->job_results[job] = (JobResult){.end = UNSET, .state = JOB_UNFINISHED};
    status->slot = running_jobs_add(attempts->running_jobs, job, allocation->count, tag);

    RunningJob *running_job = get_running_job(attempts, status->slot);
    running_jobs_set_allocation(attempts->running_jobs, running_job, allocation,
                                status->saved_work);
    charge_allocation(attempts, running_job, 1);
    return running_jobs_start(attempts->running_jobs, status->slot);
}

void attempts_resize_job(Attempts *attempts, JobId job, const Allocation *allocation)
{
    RunningJob *running_job =
        require_running_job(attempts, job, "resize a job that is not running");
    if (!running_job)
        return;
    charge_allocation(attempts, running_job, -1);
    if (!open_attempt(attempts, job, allocation, running_job->gpus))
        return;

    /* An attempt of zero duration has no resize delay, so a job can start and grow in one instant.
     */
    const RunState *run = attempts->run;
    Attempt *old_attempt = get_attempt(attempts, running_job);
    bool is_zero_length = old_attempt->start == run->now;
    Millis resize_delay = MAX(old_attempt->work_start - run->now,
                              is_zero_length ? 0 : run->scenario->elastic.resize_duration);
    attempts->has_zero_length_attempts |= is_zero_length;
    running_jobs_stop_work(attempts->running_jobs, running_job);
    old_attempt->end = run->now;
    old_attempt->retained_work = old_attempt->work;
    old_attempt->outcome = OUTCOME_RESIZED;

    JobStatus *status = &attempts->jobs->statuses[job];
    status->saved_work = running_job->final_progress.work;
    running_jobs_set_allocation(attempts->running_jobs, running_job, allocation,
                                status->saved_work);
    charge_allocation(attempts, running_job, 1);
    if (running_job->phase == ATTEMPT_WORKING)
        running_jobs_begin_work(attempts->running_jobs, status->slot, resize_delay);
}

/* Ending */

/* A job that the policy cancels never resumes, so it also loses the work of earlier attempts. */
static void discard_previous_attempt_work(const Attempts *attempts, const RunningJob *running_job)
{
    Millis remaining_work = running_job->progress_model.initial_work;
    for (Attempt *attempt = get_attempt(attempts, running_job); remaining_work > 0;) {
        if ((--attempt)->job == running_job->job) {
            remaining_work -= attempt->retained_work;
            attempt->retained_work = 0;
        }
    }
}

/* Records each job that has a recent incomplete attempt as stuck. */
static void halt_in_livelock(RunState *run)
{
    const Record *record = run->record;
    int32_t first_index = MAX(record->attempts.count - MAX_FAILED_ATTEMPTS / 2, 0);
    for (int32_t i = first_index; i < record->attempts.count; i++)
        if (record->attempts.data[i].outcome != OUTCOME_COMPLETED)
            recorder_add_stuck_job(run, record->attempts.data[i].job);
    run_state_halt(run, STOP_LIVELOCK);
}

static void retire_or_requeue_job(Attempts *attempts, JobId job, Outcome outcome)
{
    RunState *run = attempts->run;
    JobTable *jobs = attempts->jobs;
    JobState state = outcome == OUTCOME_COMPLETED   ? JOB_COMPLETED
                     : outcome == OUTCOME_TIMEOUT   ? JOB_TIMEOUT
                     : outcome == OUTCOME_CANCELLED ? JOB_CANCELLED
                                                    : JOB_UNFINISHED;
    if (state == JOB_UNFINISHED &&
        run->now >= trace_get_cancel_time(&run->scenario->trace, run_state_get_job(run, job)))
        state = job_table_get_cancelled_state(jobs, job);
    if (state != JOB_UNFINISHED) {
        job_table_retire(jobs, job, state);
        return;
    }
    job_table_enqueue(jobs, job);
    int64_t slot_count = attempts->running_jobs->slots.count;
    if (!run->ops->detects_livelock &&
        jobs->failed_attempt_count >
            MAX_FAILED_ATTEMPTS + MAX_FAILED_ATTEMPTS_PER_SLOT * slot_count)
        halt_in_livelock(run);
}

/* The job's work must have stopped, and its attempt's outcome must be set. */
static void close_attempt(Attempts *attempts, int32_t slot)
{
    RunState *run = attempts->run;
    RunningJob *running_job = get_running_job(attempts, slot);
    Attempt *attempt = get_attempt(attempts, running_job);
    JobId job = running_job->job;

    Millis saved_work = attempt->wrote_checkpoint ? running_job->final_progress.work
                                                  : running_job->final_progress.saved_work;
    attempt->end = run->now;
    if (attempt->outcome == OUTCOME_CANCELLED)
        discard_previous_attempt_work(attempts, running_job);
    else
        attempt->retained_work = saved_work - running_job->progress_model.initial_work;
    if (attempt->retained_work)
        job_table_count_progress(attempts->jobs);
    else
        attempts->jobs->failed_attempt_count++;
    attempts->jobs->statuses[job].saved_work = saved_work;
    attempts->jobs->statuses[job].slot = SLOT_INACTIVE;

    charge_allocation(attempts, running_job, -1);
    running_jobs_remove(attempts->running_jobs, slot);
    run->ops->on_job_released(run->scheduler, running_job->tag);
    retire_or_requeue_job(attempts, job, attempt->outcome);
}

void attempts_handle_timer(Attempts *attempts, int32_t slot)
{
    RunningJob *running_job = get_running_job(attempts, slot);
    Attempt *attempt = get_attempt(attempts, running_job);
    bool has_finished = attempts->run->now >= running_job->finish_time;
    if (running_job->phase == ATTEMPT_READING && has_finished) {
        running_jobs_end_transfer(attempts->running_jobs, slot);
        running_jobs_begin_work(attempts->running_jobs, slot,
                                running_job->checkpoint.restore_duration);
        return;
    }
    if (running_job->phase == ATTEMPT_TERMINATING) {
        attempt->wrote_checkpoint = has_finished;
    } else {
        running_jobs_stop_work(attempts->running_jobs, running_job);
        attempt->outcome = has_finished ? OUTCOME_COMPLETED : OUTCOME_TIMEOUT;
    }
    close_attempt(attempts, slot);
}

void attempts_handle_cancellation(Attempts *attempts, int32_t slot)
{
    RunningJob *running_job = get_running_job(attempts, slot);
    if (running_job->phase != ATTEMPT_TERMINATING) {
        running_jobs_stop_work(attempts->running_jobs, running_job);
        get_attempt(attempts, running_job)->outcome = OUTCOME_WITHDRAWN;
        /* The user cancelled the job, so none of its work counts as lost. */
        running_job->final_progress.saved_work = running_job->final_progress.work;
    }
    close_attempt(attempts, slot);
}

void attempts_finish_record(const Attempts *attempts)
{
    FOR_EACH (running_job, attempts->running_jobs->slots) {
        if (running_job->job == NONE)
            continue;
        if (running_job->phase != ATTEMPT_TERMINATING)
            running_jobs_stop_work(attempts->running_jobs, running_job);
        Attempt *attempt = get_attempt(attempts, running_job);
        attempt->end = attempts->run->now;
        attempt->retained_work = attempt->work;
        attempt->outcome = OUTCOME_UNFINISHED;
    }
    if (attempts->has_zero_length_attempts)
        recorder_remove_zero_length_attempts(attempts->run->record);
}

/* Preemption and outages */

static const char INVALID_PREEMPTION[] = "preempt a job that is not running";

static bool writes_checkpoint_on_notice(const Attempts *attempts, const RunningJob *running_job,
                                        Millis notice)
{
    return notice > 0 && running_job->checkpoint.is_enabled &&
           checkpoint_is_written_on_notice(attempts->run->scenario, running_job->job);
}

/* The job is released after the duration `notice`, or earlier if its checkpoint write completes. */
static void begin_termination(Attempts *attempts, int32_t slot, Millis notice)
{
    const RunState *run = attempts->run;
    RunningJobs *running_jobs = attempts->running_jobs;
    RunningJob *running_job = get_running_job(attempts, slot);
    running_jobs_stop_work(running_jobs, running_job);
    running_jobs_end_transfer(running_jobs, slot);
    Attempt *attempt = get_attempt(attempts, running_job);
    attempt->ran_during_notice = running_job->signal_time != UNSET && notice == 0;
    attempt->notice_time = attempt->ran_during_notice ? running_job->signal_time : run->now;
    running_job->phase = ATTEMPT_TERMINATING;
    running_job->deadline =
        MIN(run->now + notice, running_job->is_replica ? running_job->finish_time : NEVER);
    bool writes_checkpoint = writes_checkpoint_on_notice(attempts, running_job, notice);
    running_job->finish_time =
        writes_checkpoint ? run->now + running_job->checkpoint.write_duration : NEVER;
    if (MIN(running_job->finish_time, running_job->deadline) == run->now) {
        attempts_handle_timer(attempts, slot);
        return;
    }
    if (writes_checkpoint && running_job->checkpoint.size_gb > 0)
        running_jobs_begin_transfer(running_jobs, slot, &running_jobs->write_channel);
    else
        running_jobs_update_timer(running_jobs, slot);
    if (run->ops->on_job_terminating)
        run->ops->on_job_terminating(run->scheduler, running_job->tag, running_job->deadline);
}

void attempts_preempt_job(Attempts *attempts, JobId job, PreemptionRequest request)
{
    const RunningJob *running_job = require_running_job(attempts, job, INVALID_PREEMPTION);
    if (!running_job)
        return;
    Attempt *attempt = get_attempt(attempts, running_job);
    attempt->preemptor = request.preemptor;
    attempt->outcome =
        request.cancels_job && !running_job->is_replica ? OUTCOME_CANCELLED : OUTCOME_PREEMPTED;
    begin_termination(attempts, attempts->jobs->statuses[job].slot, request.notice_duration);
}

void attempts_signal_job(Attempts *attempts, JobId job, PreemptionRequest request)
{
    RunningJob *running_job = require_running_job(attempts, job, INVALID_PREEMPTION);
    if (running_job && !request.cancels_job &&
        writes_checkpoint_on_notice(attempts, running_job, request.notice_duration))
        attempts_preempt_job(attempts, job, request);
    else if (running_job)
        running_job->signal_time = attempts->run->now;
}

void attempts_time_out_job(Attempts *attempts, JobId job)
{
    if (require_running_job(attempts, job, INVALID_PREEMPTION))
        attempts_handle_timer(attempts, attempts->jobs->statuses[job].slot);
}

static Millis get_eviction_notice(const RunState *run, const NodeTransition *outage, JobId job)
{
    if (outage->notice != UNSET)
        return outage->notice;
    Millis default_notice = run->ops->get_default_notice
                                ? run->ops->get_default_notice(run->scheduler)
                                : DEFAULT_NOTICE;
    return job_get_notice(run->scenario, run_state_get_job(run, job), default_notice);
}

static void interrupt_job(Attempts *attempts, int32_t slot, const NodeTransition *outage)
{
    RunningJob *running_job = get_running_job(attempts, slot);
    bool is_terminating = running_job->phase == ATTEMPT_TERMINATING;
    if (outage->kind == OUTAGE_FAIL) {
        if (!is_terminating)
            running_jobs_stop_work(attempts->running_jobs, running_job);
        get_attempt(attempts, running_job)->outcome = OUTCOME_NODE_FAILED;
        close_attempt(attempts, slot);
    } else if (!is_terminating) {
        get_attempt(attempts, running_job)->outcome = OUTCOME_DRAINED;
        begin_termination(attempts, slot,
                          get_eviction_notice(attempts->run, outage, running_job->job));
    }
}

static bool uses_marked_node(const NodeTable *nodes, const Allocation *allocation)
{
    FOR_EACH (entry, *allocation)
        if (nodes->statuses[entry->node].is_marked)
            return true;
    return false;
}

void attempts_handle_outage(Attempts *attempts, const NodeTransition *outage)
{
    if (outage->kind == OUTAGE_DRAIN)
        return;
    FOR_EACH (node, *outage->nodes)
        attempts->nodes->statuses[*node].is_marked = true;
    for (int32_t slot = 0;
         slot < attempts->running_jobs->slots.count && !attempts->run->has_stopped; slot++) {
        const RunningJob *running_job = get_running_job(attempts, slot);
        if (running_job->job != NONE && uses_marked_node(attempts->nodes, &running_job->allocation))
            interrupt_job(attempts, slot, outage);
    }
    FOR_EACH (node, *outage->nodes)
        attempts->nodes->statuses[*node].is_marked = false;
}
