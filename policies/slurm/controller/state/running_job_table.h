/* The jobs that hold nodes. */
#pragma once

#include "policies/slurm/controller/state/job_table.h"
#include "policies/slurm/controller/state/slurm_clock.h"

/* Orders running jobs by expected end time, and then by JobId. */
typedef int64_t EndKey;

constexpr int END_KEY_JOB_BITS = 26;
static_assert(MAX_JOBS < 1 << END_KEY_JOB_BITS);

static inline EndKey end_key_make(Seconds end_time, JobId job)
{
    return end_time << END_KEY_JOB_BITS | job;
}

/* Returns the greatest key of any job that ends by `time`. */
static inline EndKey end_key_make_max(Seconds time)
{
    return end_key_make(time + 1, 0) - 1;
}

static inline Seconds end_key_get_time(EndKey key)
{
    return key >> END_KEY_JOB_BITS;
}

static inline JobId end_key_get_job(EndKey key)
{
    return (JobId)(key & ((1 << END_KEY_JOB_BITS) - 1));
}

typedef struct {
    int32_t node;
    NodeResources resources;
} JobNodeResources;

typedef struct {
    JobId job;
    const JobDetails *details;
    JobArray *array;               /* or nullptr */
    ARRAY(JobNodeResources) nodes; /* ascending by node */
    Millis start_time;
    Millis limit_end_time; /* start_time plus its planned duration */
    Millis charged_until;  /* the usage up to this time has been added to the associations */
    EndKey end_key;
    Millis timeout_time;     /* or NEVER */
    Millis preemptable_time; /* the end of PreemptExemptTime, or NEVER */
    Millis grace_end_time;   /* NEVER unless the job was preempted with a GraceTime */
    JobId preemptor;         /* or NONE */
    int64_t priority;        /* the priority at start_time */
    int64_t preempt_order;   /* jobs with lower values are preempted first */
    bool is_preemptable;     /* the job is in PreempteeCandidates */
    bool is_terminating;     /* the job makes no progress; the engine will release its nodes */
} RunningJobRec;

typedef ARRAY(RunningJobRec *) RunningJobRecArray;

typedef struct {
    SlurmJobRecord *records;
    RunningJobRecArray running_recs;
    RunningJobRecArray
        completing_recs; /* ended at the current time; their nodes are still allocated */
    RunningJobRecArray free_list;
} RunningJobTable;

RunningJobTable *running_job_table_new(SlurmJobRecord *records);
void running_job_table_free(RunningJobTable *self);

/* Stores and returns a copy of `initial_rec`, with an empty `nodes`. The address is stable until
 * the record is recycled. */
RunningJobRec *running_job_table_add(RunningJobTable *self, RunningJobRec initial_rec);
void running_job_table_mark_completing(RunningJobTable *self, RunningJobRec *running_job);
void running_job_table_recycle_completing(RunningJobTable *self);

/* `job` must be in SLURM_JOB_RUNNING. */
static inline RunningJobRec *running_job_table_get(const RunningJobTable *self, JobId job)
{
    return self->running_recs.data[self->records[job].running_index];
}

/* Returns when the controller has to terminate the job, or NEVER. */
Millis running_job_get_kill_time(const RunningJobRec *running_job, const SlurmClock *clock);
