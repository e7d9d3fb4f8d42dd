/* The running jobs that are not exempt from preemption, in the order in which Slurm considers
 * them. */
#pragma once

#include "policies/slurm/controller/state/running_job_table.h"

typedef struct {
    const SlurmConfig *config;
    RunningJobRecArray jobs; /* ascending by preempt_order, and then by JobId */
} PreempteeCandidates;

PreempteeCandidates *preemptee_candidates_new(const SlurmConfig *config);
void preemptee_candidates_free(PreempteeCandidates *self);

/* Sets the job's `is_preemptable` and `preempt_order`. */
void preemptee_candidates_add(PreempteeCandidates *self, RunningJobRec *running_job);
/* Clears the job's `is_preemptable`. Does nothing if the job is not a candidate. */
void preemptee_candidates_remove(PreempteeCandidates *self, RunningJobRec *running_job);
