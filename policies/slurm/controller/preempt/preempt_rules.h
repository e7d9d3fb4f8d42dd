/* The preemption relation between jobs, under preempt/qos and preempt/partition_prio. */
#pragma once

#include "policies/slurm/controller/state/running_job_table.h"

typedef struct PreemptRules PreemptRules;

PreemptRules *preempt_rules_new(const SlurmConfig *config);
void preempt_rules_free(PreemptRules *self);

/* Returns whether the QOS or partition of `preemptor` may preempt that of `preemptee`. */
bool preempt_rules_check_details(const PreemptRules *self, const JobDetails *preemptor,
                                 const JobDetails *preemptee);
/* Returns whether a pending job may preempt `preemptee` now. `priority` is used only under
 * WITHIN. */
bool preempt_rules_check_job(const PreemptRules *self, const JobDetails *preemptor,
                             int64_t priority, const RunningJobRec *preemptee);

/* Returns whether jobs with `details` could preempt any job. */
bool preempt_is_preemptor(const SlurmConfig *config, const JobDetails *details);
/* Returns the QOS or the partition of `details`, depending on the PreemptType. */
int32_t preempt_get_preemptor_class(const SlurmConfig *config, const JobDetails *details);

/* In the functions below, `details` belongs to the preemptee. */
PreemptMode preempt_get_mode(const SlurmConfig *config, const JobDetails *details);
Millis preempt_get_grace_time(const SlurmConfig *config, const JobDetails *details);
/* Returns when a job that started at `start_time` may first be preempted, or NEVER. */
Millis preempt_get_preemptable_time(const SlurmConfig *config, const JobDetails *details,
                                    Millis start_time);
