/* Detects partial jobs that each hold nodes or quota that another partial job requires. */
#pragma once

#include "policies/kubernetes/job_controller.h"

/* Records the deadlocked jobs with engine_record_stuck_job. Deletes all other jobs that have pods,
 * so call this function only at the end of the run. */
void kube_record_deadlocked_jobs(const JobRegistry *registry, JobController *controller,
                                 const QuotaAdmission *quota_admission, const NodePool *node_pool);
