/* Checks everything except node availability that can prevent a queued job from starting: its
 * array's task limit, its reservation, accounting limits, and the scenario's own limits. */
#pragma once

#include "policies/slurm/controller/acct_policy/acct_policy.h"
#include "policies/slurm/controller/queue/job_list.h"
#include "policies/slurm/controller/state/reservation_table.h"

typedef struct JobLimitChecker JobLimitChecker;

JobLimitChecker *job_limit_checker_new(const Scenario *scenario, const Engine *engine,
                                       const SlurmClock *clock,
                                       const ReservationTable *reservations);
void job_limit_checker_free(JobLimitChecker *self);

/* Returns the first limit that holds the jobs of `list` now, or nullptr. */
const AcctPolicyLimit *job_limit_checker_find_limit(const JobLimitChecker *self,
                                                    const JobList *list);
