/* The jobs that have an allocation: their progress, their checkpoint transfers, and the timer for
 * the end of each job's current phase. */
#pragma once

#include "sim/engine/checkpoint.h"
#include "sim/engine/progress_model.h"
#include "sim/engine/run_state.h"
#include "sim/engine/storage_channel.h"
#include "sim/util/timer_queue.h"

typedef enum {
    ATTEMPT_READING, /* reading a checkpoint through a shared storage channel */
    ATTEMPT_WORKING,
    ATTEMPT_TERMINATING /* in the notice period, and possibly writing a checkpoint */
} AttemptPhase;

typedef struct {
    JobId job;             /* NONE if the slot is free */
    int32_t attempt_index; /* in Record.attempts */
    int32_t gpus;
    bool is_replica;
    AttemptPhase phase;
    CheckpointParams checkpoint;
    ProgressModel progress_model;
    Millis finish_time;      /* the end of the read, the work or the write, by `phase` */
    Millis deadline;         /* the end of its time limit or, while terminating, of its notice */
    Millis signal_time;      /* of engine_signal_job, or UNSET */
    double slowdown;         /* see job_get_placement_slowdown */
    StorageChannel *channel; /* of its current transfer, or nullptr */
    WorkProgress final_progress; /* set by running_jobs_stop_work */
    Allocation allocation;
    void *tag;
} RunningJob;

typedef struct {
    RunState *run;
    ARRAY(RunningJob) slots;
    IndexArray free_slots;
    TimerQueue timers; /* by slot: the earlier of `finish_time` and `deadline` */
    StorageChannel write_channel, read_channel;
} RunningJobs;

void running_jobs_init(RunningJobs *running_jobs, RunState *run);
void running_jobs_clear(RunningJobs *running_jobs);

static inline Attempt *running_jobs_get_attempt(const RunningJobs *running_jobs,
                                                const RunningJob *running_job)
{
    return &running_jobs->run->record->attempts.data[running_job->attempt_index];
}

/* Returns the slot for a job that starts. Invalidates pointers to the other slots. */
int32_t running_jobs_add(RunningJobs *running_jobs, JobId job, int32_t node_count, void *tag);
/* Ends the slot's transfer and cancels its timer. */
void running_jobs_remove(RunningJobs *running_jobs, int32_t slot);
/* Moves `running_job` to `allocation` and to the last attempt in the record. */
void running_jobs_set_allocation(RunningJobs *running_jobs, RunningJob *running_job,
                                 const Allocation *allocation, Millis saved_work);

/* Enters the first phase of a job that starts. Returns the result for engine_start_job. */
Millis running_jobs_start(RunningJobs *running_jobs, int32_t slot);
/* Enters ATTEMPT_WORKING. The work begins after `delay`. */
void running_jobs_begin_work(RunningJobs *running_jobs, int32_t slot, Millis delay);
/* Stores the job's progress up to now in its attempt and in `final_progress`. */
void running_jobs_stop_work(const RunningJobs *running_jobs, RunningJob *running_job);

void running_jobs_update_timer(RunningJobs *running_jobs, int32_t slot);
/* Beginning or ending a transfer updates the `finish_time` and the timer of every job on the same
 * channel. running_jobs_end_transfer does nothing if the job has no transfer. */
void running_jobs_begin_transfer(RunningJobs *running_jobs, int32_t slot, StorageChannel *channel);
void running_jobs_end_transfer(RunningJobs *running_jobs, int32_t slot);

/* See JobView.end. */
Millis running_jobs_get_expected_end(const RunningJobs *running_jobs,
                                     const RunningJob *running_job);
Millis running_jobs_get_unsaved_work(const RunningJobs *running_jobs,
                                     const RunningJob *running_job);

/* See engine_get_expected_duration. */
Millis estimate_attempt_duration(const Scenario *scenario, const Job *job, Millis saved_work);
