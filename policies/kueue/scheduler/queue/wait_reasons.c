#include "policies/kueue/scheduler/queue/wait_reasons.h"

static void count_jobs(const QueueWaitReasons *reasons, const WorkloadClass *workload_class,
                       WaitReason reason, int32_t job_count)
{
    const WorkloadAttributes *attributes = &workload_class->key.attributes;
    pending_job_counter_add(reasons->job_counter, attributes->team, attributes->shape.gpus, reason,
                            job_count);
}

static void move_jobs(const QueueWaitReasons *reasons, const WorkloadClass *workload_class,
                      WaitReason old_reason, WaitReason new_reason, int32_t job_count)
{
    if (old_reason == new_reason)
        return;
    count_jobs(reasons, workload_class, old_reason, -job_count);
    count_jobs(reasons, workload_class, new_reason, job_count);
}

void wait_reasons_add_jobs(const QueueWaitReasons *reasons, const WorkloadClass *workload_class,
                           int32_t job_count)
{
    count_jobs(reasons, workload_class, workload_class->wait_reason, job_count);
}

void wait_reasons_set_for_class(QueueWaitReasons *reasons, WorkloadClass *workload_class,
                                WaitReason reason)
{
    WaitReason old_reason = workload_class->wait_reason;
    if (reason == old_reason)
        return;
    WaitReason default_reason =
        get_default_wait_reason(workload_class->workload_info.cluster_queue);
    reasons->non_default_class_count += (reason != default_reason) - (old_reason != default_reason);
    move_jobs(reasons, workload_class, old_reason, reason, workload_class->job_count);
    workload_class->wait_reason = reason;
}

void wait_reasons_clear_override(QueueWaitReasons *reasons)
{
    if (reasons->head_job == NONE)
        return;
    move_jobs(reasons, reasons->head_class, reasons->head_reason, reasons->head_class->wait_reason,
              1);
    reasons->head_job = NONE;
}

void wait_reasons_override_head(QueueWaitReasons *reasons, JobId job,
                                const WorkloadClass *workload_class, WaitReason reason)
{
    if (reasons->head_job == job && reasons->head_reason == reason)
        return;
    wait_reasons_clear_override(reasons);
    move_jobs(reasons, workload_class, workload_class->wait_reason, reason, 1);
    reasons->head_job = job;
    reasons->head_class = workload_class;
    reasons->head_reason = reason;
}

WaitReason wait_reasons_get_for_job(const QueueWaitReasons *reasons, JobId job,
                                    const WorkloadClass *workload_class)
{
    return reasons->head_job == job ? reasons->head_reason : workload_class->wait_reason;
}
