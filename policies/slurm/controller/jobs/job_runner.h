/* Starts jobs on selected nodes, and releases their resources when they end. */
#pragma once

#include "policies/slurm/controller/jobs/job_depend.h"
#include "policies/slurm/controller/preempt/preemptee_candidates.h"
#include "policies/slurm/controller/state/reservation_table.h"
#include "policies/slurm/controller/timers/priority_decay.h"
#include "policies/slurm/controller/timers/sched_timers.h"

typedef struct JobRunner JobRunner;

JobRunner *job_runner_new(const SlurmConfig *config, const SlurmClock *clock, SlurmJobTable *jobs,
                          RunningJobTable *running_jobs, SlurmNodeTable *nodes,
                          const ReservationTable *reservations,
                          PreempteeCandidates *preemptee_candidates, PriorityDecay *priority_decay,
                          SchedTimers *timers, JobDependTable *dependencies);
void job_runner_free(JobRunner *self);

/* The engine's tag for the job is its RunningJobRec. */
void job_runner_start_job(JobRunner *self, JobId job, const JobDetails *details, int64_t priority,
                          const IndexArray *selected_nodes);
/* Makes the job preemptable, once its preemptable_time is reached. */
void job_runner_end_preempt_exemption(JobRunner *self, RunningJobRec *running_job);
/* Lowers the end time that backfill expects to `end_time`, and updates the job's timer. The caller
 * has set `is_terminating` or `grace_end_time`. */
void job_runner_lower_end_time(JobRunner *self, RunningJobRec *running_job, Millis end_time);

/* Moves the job to the completing state. Its nodes stay allocated and it counts against limits
 * until job_runner_complete_jobs is called, in the same instant. */
void job_runner_end_job(JobRunner *self, RunningJobRec *running_job);
void job_runner_complete_jobs(JobRunner *self);
