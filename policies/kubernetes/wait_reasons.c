#include "policies/kubernetes/wait_reasons.h"

static WaitReason classify_partial_job(const KubeJob *job, const JobController *controller,
                                       const QuotaAdmission *quota_admission,
                                       const NodePool *node_pool)
{
    if (!kube_job_has_all_pods(job))
        return quota_admission_check(quota_admission, job, kube_job_get_next_pod_gpus(job));
    if (job->bound_pod_count == job->required_pod_count)
        return job_controller_check_start(controller, job);
    if (!job->pending_gpus)
        return REASON_PREEMPTION;
    return node_pool->zones[job->zone_request->zone].free_gpus >= job->pending_gpus
               ? REASON_FRAGMENTATION
               : REASON_CAPACITY;
}

void kube_report_wait_reasons(JobRegistry *registry, const JobController *controller,
                              const QuotaAdmission *quota_admission, const NodePool *node_pool)
{
    PendingGpuDemand demand = {};
    FOR_EACH (job_pointer, registry->partial_jobs) {
        KubeJob *job = *job_pointer;
        WaitReason reason = classify_partial_job(job, controller, quota_admission, node_pool);
        /* If a limit stopped blocking the job during this pass, the wait reason is retained until
         * the job starts in the next pass. */
        if (reason != NOT_REJECTED)
            job_registry_set_wait_reason(registry, job, reason);
        int32_t uncreated_gpus = kube_job_get_uncreated_gpus(job);
        int32_t fragmented_gpus = reason == REASON_FRAGMENTATION ? job->pending_gpus : 0;
        demand.quota_gpus += uncreated_gpus;
        demand.fragmented_gpus += fragmented_gpus;
        demand.held_gpus +=
            job->admission_class->key.request.min_gpus - uncreated_gpus - fragmented_gpus;
    }
    pending_queue_check_limits(&registry->rejected_jobs);
    pending_queue_classify_waits(&registry->rejected_jobs, node_pool, &demand);
    pending_queue_classify_waits(&registry->pending_jobs, node_pool, &demand);
    engine_set_pending_demand(registry->engine, demand);
}

void kube_trace_job(const JobRegistry *registry, JobId job_id)
{
    const KubeJob *job = registry->jobs[job_id];
    if (!job || kube_job_has_started(job))
        return;
    WaitEvent event = {.start = engine_get_time(registry->engine),
                       .reason = job->wait_reason,
                       .blocking_job = NONE};
    if (job->state != KUBE_JOB_PARTIAL) {
        const PendingQueue *queue =
            job->state == KUBE_JOB_REJECTED ? &registry->rejected_jobs : &registry->pending_jobs;
        const EquivalenceClass *pending_class = queue->entries[job_id].pending_class;
        event.reason = pending_queue_get_wait_reason(pending_class);
        if (pending_class->jobs.head.job != job_id)
            event.blocking_job = pending_class->jobs.head.job;
    }
    event.detail = g_strdup_printf("%d pod%s required, %d created, %d bound",
                                   job->required_pod_count, job->required_pod_count == 1 ? "" : "s",
                                   job->pods.count, job->bound_pod_count);
    engine_record_wait_event(registry->engine, job_id, event);
}
