#include "policies/slurm/controller/jobs/job_mgr.h"

#include "policies/slurm/controller/acct_policy/acct_policy.h"

struct JobMgr {
    const SlurmConfig *config;
    const SlurmClock *clock;
    SlurmJobTable *jobs;
    JobRequestTable *requests;
    JobDependTable *dependencies;
    JobQueue *queue;
    SchedTimers *timers;
    const PriorityDecay *priority_decay;
    JobId traced_job;
};

JobMgr *job_mgr_new(const SlurmConfig *config, const SlurmClock *clock, SlurmJobTable *jobs,
                    JobRequestTable *requests, JobDependTable *dependencies, JobQueue *queue,
                    SchedTimers *timers, const PriorityDecay *priority_decay, JobId traced_job)
{
    JobMgr *self = g_new(JobMgr, 1);
    *self = (JobMgr){config, clock,  jobs,           requests,  dependencies,
                     queue,  timers, priority_decay, traced_job};
    return self;
}

void job_mgr_free(JobMgr *self)
{
    g_free(self);
}

/* If `job` is pending outside the queue, adds `sign` to the engine's count of pending jobs. */
static void adjust_pending_count(JobMgr *self, JobId job, int32_t sign)
{
    const SlurmJobRecord *record = &self->jobs->records[job];
    bool is_invalid = record->state == SLURM_JOB_INVALID;
    bool is_held = record->state == SLURM_JOB_DEPENDENT || record->state == SLURM_JOB_DELAYED;
    if ((is_invalid || is_held) && !record->fits_no_nodes)
        engine_count_pending_jobs(
            self->jobs->engine, slurm_get_job(self->jobs->scenario, job)->team,
            is_invalid ? job_record_get_invalid_wait_reason(record) : REASON_HELD, sign);
}

static void set_job_state(JobMgr *self, JobId job, SlurmJobState state)
{
    adjust_pending_count(self, job, -1);
    self->jobs->records[job].state = state;
    adjust_pending_count(self, job, 1);
}

static void end_job(JobMgr *self, JobId job)
{
    SlurmJobRecord *record = &self->jobs->records[job];
    set_job_state(self, job, SLURM_JOB_ENDED);
    if (record->request)
        acct_policy_remove_job_submit(record->request->details[0]);
    record->request = nullptr;
    record->has_succeeded = engine_get_job_state(self->jobs->engine, job) == JOB_COMPLETED &&
                            !slurm_get_job_attributes(self->jobs->scenario, job)->options.fails;
    job_depend_handle_end(self->dependencies, job);
}

/* `cause` must be a constant or interned string. */
static void reject_job(JobMgr *self, JobId job, const char *cause)
{
    if (job == self->traced_job)
        engine_record_wait_event(
            self->jobs->engine, job,
            (WaitEvent){self->clock->now, REASON_HELD, NONE, g_strdup(cause), cause});
    engine_reject_job(self->jobs->engine, job);
    end_job(self, job);
}

void job_mgr_handle_arrival(JobMgr *self, JobId job)
{
    SlurmJobRecord *record = &self->jobs->records[job];
    /* A requeued job was marked dirty when it was released. */
    if (record->state == SLURM_JOB_UNSUBMITTED) {
        record->start_or_requeue_time = UNSET;
        job_table_mark_dirty(self->jobs, job);
    }
    record->state = SLURM_JOB_ARRIVED;
}

void job_mgr_cancel_job(JobMgr *self, JobId job)
{
    if (self->jobs->records[job].state == SLURM_JOB_QUEUED) {
        sched_timers_arm_periodic_passes(self->timers);
        job_queue_remove_job(self->queue, job);
        job_queue_flush(self->queue);
    }
    sched_timers_set_job_timer(self->timers, job, NEVER);
    end_job(self, job);
}

static void enqueue_job(JobMgr *self, JobId job, Millis submit_time, Millis eligible_time,
                        int64_t retained_priority)
{
    /* The pass is requested before the job is queued, because the next backfill time depends on
     * whether the queue is empty. */
    sched_timers_request_pass(self->timers);
    bool ok = job_queue_add_job(self->queue, job, submit_time, eligible_time, retained_priority);
    set_job_state(self, job, ok ? SLURM_JOB_QUEUED : SLURM_JOB_ARRIVED);
    if (!ok)
        engine_fail_out_of_memory(self->jobs->engine);
}

static void delay_job(JobMgr *self, JobId job, Millis begin_time)
{
    set_job_state(self, job, SLURM_JOB_DELAYED);
    sched_timers_set_earliest_job_timer(self->timers, job, begin_time);
}

/* Queues a job that has never run, if its dependencies allow. */
static void apply_dependencies(JobMgr *self, JobId job)
{
    SlurmJobRecord *record = &self->jobs->records[job];
    Millis satisfied_time = job_depend_test_job(self->dependencies, job);
    if (satisfied_time == UNSET) {
        set_job_state(self, job, SLURM_JOB_DEPENDENT);
    } else if (satisfied_time == NEVER && self->config->kill_invalid_depend) {
        reject_job(self, job, "DependencyNeverSatisfied, and kill_invalid_depend is set");
    } else if (satisfied_time == NEVER) {
        record->has_failed_dependency = true;
        set_job_state(self, job, SLURM_JOB_INVALID);
    } else if (satisfied_time > self->clock->now) {
        delay_job(self, job, satisfied_time);
    } else if (record->state == SLURM_JOB_DEPENDENT) {
        delay_job(self, job, slurm_clock_get_next_second(self->clock));
    } else {
        const Job *trace_job = slurm_get_job(self->jobs->scenario, job);
        bool was_held = record->state != SLURM_JOB_ARRIVED;
        enqueue_job(self, job, trace_job->submit_time,
                    was_held ? self->clock->now : trace_job->eligible_time, 0);
    }
}

/* The submission result. Each flag is true if it is true in any of the job's partitions. */
typedef struct {
    bool is_accepted, is_queueable;
    Obstacle obstacle;
} SubmitResult;

static SubmitResult evaluate_partitions(const Scenario *scenario, JobId job,
                                        const SlurmJobRequest *request)
{
    SubmitResult result = {.obstacle = request->partition_count ? OBSTACLE_NODES : OBSTACLE_NONE};
    for (int32_t i = 0; i < request->partition_count; i++) {
        const JobDetails *details = request->details[i];
        Millis time_limit = job_details_get_time_limit(details, scenario, job);
        bool exceeds_max_time = time_limit > details->max_time_limit;
        result.is_accepted |=
            !details->is_rejected && !(exceeds_max_time && details->rejects_excess_time_limit);
        result.is_queueable |= job_details_is_queueable(details, time_limit);
        Obstacle obstacle =
            details->obstacle || !exceeds_max_time ? details->obstacle : OBSTACLE_QUOTA;
        if (result.obstacle && obstacle != OBSTACLE_NODES)
            result.obstacle = obstacle;
    }
    return result;
}

/* Returns why the job has no partition, or why its first partition rejects it. */
static const char *get_rejection_cause(const JobMgr *self, JobId job,
                                       const SlurmJobRequest *request)
{
    if (!request->partition_count)
        return job_request_table_get_rejection(self->requests, job);
    const JobDetails *details = request->details[0];
    if (details->rejects_excess_time_limit &&
        job_details_get_time_limit(details, self->jobs->scenario, job) > details->max_time_limit)
        return details->time_limit_reason;
    const AcctPolicyLimit *limit = details->obstacle == OBSTACLE_NODES
                                       ? nullptr
                                       : acct_policy_find_unsatisfiable_limit(details);
    return limit ? limit->state_reason : details->invalid_reason;
}

/* Returns true if `job` can be queued. Otherwise rejects `job` or sets it to SLURM_JOB_INVALID. */
static bool validate_job(JobMgr *self, JobId job, const SlurmJobRequest *request)
{
    SubmitResult result = evaluate_partitions(self->jobs->scenario, job, request);
    self->jobs->records[job].fits_no_nodes = result.obstacle == OBSTACLE_NODES;
    if (result.obstacle) {
        engine_record_obstacle(self->jobs->engine, job, result.obstacle);
        const char *reason = result.is_accepted
                                 ? job_record_get_invalid_reason(&self->jobs->records[job])
                                 : get_rejection_cause(self, job, request);
        engine_record_obstacle_cause(self->jobs->engine, job, "%s: %s",
                                     result.is_accepted ? "is blocked by Slurm" : "was rejected",
                                     reason);
    }
    if (!result.is_accepted)
        reject_job(self, job, get_rejection_cause(self, job, request));
    else if (!result.is_queueable)
        set_job_state(self, job, SLURM_JOB_INVALID);
    return result.is_accepted && result.is_queueable;
}

static void submit_job(JobMgr *self, JobId job)
{
    const SlurmJobRequest *request = job_request_table_get(self->requests, job);
    if (request->partition_count) {
        const AcctPolicyLimit *limit = acct_policy_validate_submit(request->details[0]);
        if (limit) {
            reject_job(self, job, limit->state_reason);
            return;
        }
        acct_policy_add_job_submit(request->details[0]);
        self->jobs->records[job].request = request;
    }
    if (validate_job(self, job, request))
        apply_dependencies(self, job);
}

static void requeue_job(JobMgr *self, JobId job)
{
    SlurmJobRecord *record = &self->jobs->records[job];
    record->start_or_requeue_time = self->clock->now;
    if (!slurm_job_is_requeueable(self->config, self->jobs->scenario, job))
        reject_job(self, job, "the job is not requeueable");
    else if (validate_job(self, job, record->request))
        delay_job(self, job, self->clock->now + MAX(self->config->requeue_delay, 1));
}

/* A requeued job retains the priority that it started with until priorities are next calculated. */
static void end_delay(JobMgr *self, JobId job)
{
    const SlurmJobRecord *record = &self->jobs->records[job];
    Millis requeue_time = record->start_or_requeue_time;
    if (requeue_time == UNSET) {
        apply_dependencies(self, job);
        return;
    }
    bool retains_priority = self->config->priority.is_multifactor &&
                            priority_decay_get_last_calc_time(self->priority_decay) <= requeue_time;
    enqueue_job(self, job, requeue_time, self->clock->now,
                retains_priority ? record->start_priority : 0);
}

static void update_job(JobMgr *self, JobId job)
{
    const SlurmJobRecord *record = &self->jobs->records[job];
    if (record->state == SLURM_JOB_ARRIVED && record->request)
        requeue_job(self, job);
    else if (record->state == SLURM_JOB_ARRIVED)
        submit_job(self, job);
    else if (record->state == SLURM_JOB_RELEASED)
        end_job(self, job);
    else if (record->state == SLURM_JOB_DEPENDENT)
        apply_dependencies(self, job);
    else if (record->state == SLURM_JOB_DELAYED && !sched_timers_has_job_timer(self->timers, job))
        end_delay(self, job);
}

void job_mgr_update_jobs(JobMgr *self)
{
    IndexArray *dirty_jobs = &self->jobs->dirty_jobs;
    /* The array grows during the loop, as jobs that end notify their dependents. */
    for (int32_t i = 0; i < dirty_jobs->count && !engine_has_stopped(self->jobs->engine); i++)
        update_job(self, dirty_jobs->data[i]);
    dirty_jobs->count = 0;
}
