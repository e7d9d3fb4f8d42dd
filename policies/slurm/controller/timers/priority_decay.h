/* The decay thread of priority/multifactor. Once in each PriorityCalcPeriod it decays usage,
 * charges running jobs, and recalculates the fair-share factors. */
#pragma once

#include "policies/slurm/controller/acct_policy/used_limits.h"
#include "policies/slurm/controller/queue/job_queue.h"

typedef struct PriorityDecay PriorityDecay;

/* Calculates the initial fair-share factors. With `reports_factors`, Fair Tree factors stay up to
 * date even if PriorityWeightFairshare is 0. */
PriorityDecay *priority_decay_new(const PrioritySettings *settings, const Scenario *scenario,
                                  const SlurmClock *clock, AssocUsageTree *assoc_usage,
                                  PriorityMultifactor *multifactor, UsedLimitsTable *used_limits,
                                  const RunningJobTable *running_jobs, const JobQueue *queue,
                                  bool reports_factors);
void priority_decay_free(PriorityDecay *self);

/* Runs every calculation that is due by now. Returns false if no calculation was due. */
bool priority_decay_run_due_calcs(PriorityDecay *self);
Millis priority_decay_get_last_calc_time(const PriorityDecay *self);
/* Returns whether a calculation changes the usage that limits are compared with. */
bool priority_decay_affects_limits(const PriorityDecay *self);

/* Charges a job that ends now, and releases the remainder of its time limit from TRESRunMins. */
void priority_decay_end_job(PriorityDecay *self, RunningJobRec *running_job);
