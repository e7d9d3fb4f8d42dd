/* The status of every job, and its transitions into and out of the queue. */
#pragma once

#include "sim/engine/run_state.h"
#include "sim/util/timer_queue.h"

/* The values of JobStatus.slot for a job without an allocation. */
constexpr int32_t SLOT_INACTIVE = -1;
constexpr int32_t SLOT_PENDING = -2;

typedef struct {
    Millis saved_work; /* the work from which the job would resume */
    /* While the job is pending, the current time minus its total wait; otherwise its total wait. */
    Millis wait_clock;
    int32_t slot; /* index in RunningJobs.slots, SLOT_PENDING or SLOT_INACTIVE */
} JobStatus;

typedef struct {
    RunState *run;
    JobStatus *statuses;      /* by job */
    TimerQueue cancellations; /* by job */
    int32_t pending_count;
    int32_t unschedulable_count;  /* the pending jobs that have an obstacle */
    int32_t retired_count;        /* the jobs in their final state */
    int64_t progress_count;       /* see engine_get_progress_count */
    int64_t failed_attempt_count; /* attempts that retained no work, since the last progress */
} JobTable;

/* Also allocates Record.job_results. Returns false if out of memory; clear `jobs` in any case. */
[[nodiscard]] bool job_table_init(JobTable *jobs, RunState *run);
void job_table_clear(JobTable *jobs);

static inline void job_table_count_progress(JobTable *jobs)
{
    jobs->failed_attempt_count = 0;
    jobs->progress_count++;
}

/* Makes the inactive `job` pending, and notifies the scheduler. */
void job_table_enqueue(JobTable *jobs, JobId job);
/* Makes the pending `job` inactive, without notifying the scheduler. */
void job_table_dequeue(JobTable *jobs, JobId job);
/* Ends the inactive `job` in `state`. A job that never started remains JOB_NEVER_STARTED. */
void job_table_retire(JobTable *jobs, JobId job, JobState state);
/* Returns the final state of `job` if it is cancelled. A replica is JOB_COMPLETED. */
JobState job_table_get_cancelled_state(const JobTable *jobs, JobId job);
/* Retires `job`, which is pending or inactive, at its cancellation time. */
void job_table_cancel(JobTable *jobs, JobId job);
/* See engine_reject_job. */
void job_table_reject(JobTable *jobs, JobId job);
/* `job` must be pending. */
void job_table_set_obstacle(JobTable *jobs, JobId job, Obstacle obstacle);

/* Periodically passes `retired_count` to the scenario's progress observer, if it has one. */
void job_table_report_progress(const JobTable *jobs);
