/* Ends running jobs early: by preemption, at a time limit, or when a budget is exhausted. The
 * engine may invoke the controller's callbacks from inside any job_terminator function. */
#pragma once

#include "policies/slurm/controller/jobs/job_runner.h"

typedef struct JobTerminator JobTerminator;

JobTerminator *job_terminator_new(const SlurmConfig *config, const SlurmClock *clock,
                                  const SlurmJobTable *jobs, const RunningJobTable *running_jobs,
                                  JobRunner *runner);
void job_terminator_free(JobTerminator *self);

/* Preempts `job`, or begins its GraceTime. Does nothing if it is no longer running, is already
 * terminating, or is still within its GraceTime. */
void job_terminator_preempt_job(JobTerminator *self, JobId job, JobId preemptor);
/* Handles the timer of a running job: the end of its GraceTime, time limit or PreemptExemptTime. */
void job_terminator_handle_timer(JobTerminator *self, JobId job);
/* Times out every running job that has an exhausted budget. */
void job_terminator_enforce_budgets(JobTerminator *self);
