/* The record of every job in the trace, and the job arrays. */
#pragma once

#include "policies/slurm/controller/state/job_array.h"
#include "policies/slurm/controller/state/job_details.h"
#include "sim/engine/engine.h"

typedef enum : uint8_t {
    SLURM_JOB_UNSUBMITTED,
    SLURM_JOB_ARRIVED,   /* submitted or requeued in this instant, and not yet processed */
    SLURM_JOB_DEPENDENT, /* waits for another job to start or end */
    SLURM_JOB_DELAYED,   /* waits for its timer */
    SLURM_JOB_INVALID,   /* pending forever, outside the queue */
    SLURM_JOB_QUEUED,
    SLURM_JOB_RUNNING,
    SLURM_JOB_RELEASED, /* its attempt has ended; the engine may still requeue it in this instant */
    SLURM_JOB_ENDED
} SlurmJobState;

typedef struct {
    const SlurmJobRequest *request; /* non-null while the job counts against submit limits */
    Millis start_or_requeue_time;   /* the later time; UNSET between arrival and first start */
    uint32_t start_priority;        /* the priority at the last start */
    union {
        int32_t depend_index;    /* until first queued: the next dependency to test */
        int32_t queue_rec_index; /* while queued: the head of its chain of JobQueueRec siblings */
        int32_t running_index;   /* while running: its index in RunningJobTable.running_recs */
    };
    SlurmJobState state;
    bool has_succeeded;
    bool has_failed_dependency;
    bool fits_no_nodes; /* if true, no pending time is counted for the job */
} SlurmJobRecord;

typedef struct {
    const Scenario *scenario;
    Engine *engine;
    SlurmJobRecord *records; /* by JobId */
    IndexArray dirty_jobs;   /* the jobs that job_mgr_update_jobs has to process, in order */
    GHashTable *arrays;      /* JobArray by array id */
} SlurmJobTable;

/* `records` has one zeroed entry for each job, and is owned by the caller. */
SlurmJobTable *job_table_new(const Scenario *scenario, Engine *engine, SlurmJobRecord *records);
void job_table_free(SlurmJobTable *self);

void job_table_mark_dirty(SlurmJobTable *self, JobId job);

/* Returns nullptr if no job of the trace is a task of `array_id`. */
JobArray *job_table_find_array(const SlurmJobTable *self, int32_t array_id);
/* Returns nullptr if `job` is not an array task. */
JobArray *job_table_get_array(const SlurmJobTable *self, JobId job);

/* For a job in SLURM_JOB_INVALID: squeue's Reason, and the corresponding WaitReason. */
const char *job_record_get_invalid_reason(const SlurmJobRecord *record);
WaitReason job_record_get_invalid_wait_reason(const SlurmJobRecord *record);
