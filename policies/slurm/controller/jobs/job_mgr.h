/* The state machine of a job while it holds no nodes: submission or rejection, dependencies,
 * queueing, requeue and end. */
#pragma once

#include "policies/slurm/controller/jobs/job_depend.h"
#include "policies/slurm/controller/jobs/job_request_table.h"
#include "policies/slurm/controller/timers/priority_decay.h"
#include "policies/slurm/controller/timers/sched_timers.h"

typedef struct JobMgr JobMgr;

/* The rejection of `traced_job` is recorded as a wait event. */
JobMgr *job_mgr_new(const SlurmConfig *config, const SlurmClock *clock, SlurmJobTable *jobs,
                    JobRequestTable *requests, JobDependTable *dependencies, JobQueue *queue,
                    SchedTimers *timers, const PriorityDecay *priority_decay, JobId traced_job);
void job_mgr_free(JobMgr *self);

/* Records a submission or a requeue, for job_mgr_update_jobs to process. */
void job_mgr_handle_arrival(JobMgr *self, JobId job);
/* `job` must be pending. */
void job_mgr_cancel_job(JobMgr *self, JobId job);
/* Advances the state of every dirty job. */
void job_mgr_update_jobs(JobMgr *self);
