/* The wait reasons of the pending workloads of one ClusterQueue. All jobs of a WorkloadClass share
 * a reason, except that the ClusterQueue's head can override that reason. */
#pragma once

#include "policies/kueue/scheduler/pending_job_counter.h"
#include "policies/kueue/scheduler/queue/workload_class.h"

typedef struct {
    PendingJobCounter *job_counter;
    int32_t non_default_class_count; /* classes whose reason is not get_default_wait_reason() */
    JobId head_job;                  /* the job with the override, or NONE */
    const WorkloadClass *head_class;
    WaitReason head_reason;
} QueueWaitReasons;

/* Adds `job_count` jobs of `workload_class` to the counter. A negative `job_count` removes jobs. */
void wait_reasons_add_jobs(const QueueWaitReasons *reasons, const WorkloadClass *workload_class,
                           int32_t job_count);
/* No job of `workload_class` may have the override. */
void wait_reasons_set_for_class(QueueWaitReasons *reasons, WorkloadClass *workload_class,
                                WaitReason reason);
/* Replaces the previous override. */
void wait_reasons_override_head(QueueWaitReasons *reasons, JobId job,
                                const WorkloadClass *workload_class, WaitReason reason);
void wait_reasons_clear_override(QueueWaitReasons *reasons);
WaitReason wait_reasons_get_for_job(const QueueWaitReasons *reasons, JobId job,
                                    const WorkloadClass *workload_class);
