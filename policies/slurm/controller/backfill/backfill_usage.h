/* Counts the jobs that one backfill cycle has tested, for bf_max_job_user_part, bf_max_job_part,
 * bf_max_job_assoc and bf_max_job_user. */
#pragma once

#include "policies/slurm/controller/state/job_details.h"

typedef struct BackfillUsage BackfillUsage;

/* Returns nullptr if none of the four limits is set. */
BackfillUsage *backfill_usage_new(const SlurmConfig *config);
void backfill_usage_free(BackfillUsage *self);

void backfill_usage_reset(BackfillUsage *self);
/* Counts one job. Returns false, and counts nothing, if the job would exceed a limit. */
bool backfill_usage_try_add_job(BackfillUsage *self, const JobDetails *details);
