/* Job priority under priority/multifactor or priority/basic. Only the age and fair-share factors of
 * a job change over time. */
#pragma once

#include "policies/slurm/controller/priority/assoc_usage.h"
#include "policies/slurm/controller/state/job_details.h"

typedef struct PriorityMultifactor PriorityMultifactor;

PriorityMultifactor *priority_multifactor_new(const SlurmConfig *config,
                                              AssocUsageTree *assoc_usage);
void priority_multifactor_free(PriorityMultifactor *self);

/* Sets the time at which priorities were last calculated. Ages are measured up to `calc_time`. */
void priority_set_calc_time(PriorityMultifactor *self, Millis calc_time);

/* Fills details->priority_factors. `partition_tres` holds the totals of the job's partition. */
void priority_set_static_factors(const PriorityMultifactor *self, JobDetails *details,
                                 const int64_t tres_req[MAX_TRES],
                                 const int64_t partition_tres[MAX_TRES], Millis time_limit,
                                 int32_t nice);

/* Returns the fair-share factor of `association`. The classic algorithm calculates the factor at
 * the first call in each PriorityCalcPeriod. */
double priority_get_fairshare_factor(PriorityMultifactor *self, int32_t association);
/* Must be called whenever `details` gains pending jobs, before priority_calc_job_priority. */
void priority_prepare_details(PriorityMultifactor *self, const JobDetails *details);

/* Returns the time from which a job accrues age; under priority/basic, its sequence number. Of two
 * jobs with the same details, the job with the lower key never has the lower priority. */
int64_t priority_get_accrue_key(const PriorityMultifactor *self, JobId job, Millis submit_time,
                                Millis eligible_time);
int64_t priority_calc_job_priority(const PriorityMultifactor *self, const JobDetails *details,
                                   int64_t accrue_key);
/* Returns the highest multifactor priority that a job with `details` can ever have. */
int64_t priority_calc_max_priority(const PriorityMultifactor *self, const JobDetails *details);
/* Returns the terms of priority_calc_job_priority under sprio's column names, as a suffix for the
 * formatted priority. Free the result with g_free. */
char *priority_format_factors(const PriorityMultifactor *self, const JobDetails *details,
                              int64_t accrue_key);
