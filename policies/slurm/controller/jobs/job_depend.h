/* Evaluates sbatch's --dependency, and marks a dependent job dirty when its target starts
 * or ends. */
#pragma once

#include "policies/slurm/controller/state/job_table.h"
#include "policies/slurm/controller/state/slurm_clock.h"

typedef struct JobDependTable JobDependTable;

JobDependTable *job_depend_table_new(SlurmJobTable *jobs, const SlurmClock *clock);
void job_depend_table_free(JobDependTable *self);

/* Returns the time from which the dependencies of `job` are satisfied, or NEVER if they are
 * unsatisfiable. Returns UNSET if the time is not yet known; `job` is then marked dirty when a
 * target changes state. A time in the future may be only a lower bound, so the caller tests again
 * at that time. */
Millis job_depend_test_job(JobDependTable *self, JobId job);

/* Call these handlers after the first start of `job` and after `job` enters SLURM_JOB_ENDED,
 * respectively. */
void job_depend_handle_start(JobDependTable *self, JobId job);
void job_depend_handle_end(JobDependTable *self, JobId job);
