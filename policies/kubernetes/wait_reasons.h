/* Reports to the engine, at the end of a pass, why jobs have not started. */
#pragma once

#include "policies/kubernetes/job_controller.h"

/* Updates the wait reasons of all jobs that have not started, and attributes the idle GPUs. */
void kube_report_wait_reasons(JobRegistry *registry, const JobController *controller,
                              const QuotaAdmission *quota_admission, const NodePool *node_pool);
/* For `explain`: records a wait event if the job `job_id` has not started. Must be called after
 * kube_report_wait_reasons. */
void kube_trace_job(const JobRegistry *registry, JobId job_id);
