#include "policies/kubernetes/deadlock_detection.h"

/* Returns whether the unbound pods of `job` fit on the free resources of the request's zone. */
static bool do_unbound_pods_fit(const NodePool *node_pool, const KubeJob *job,
                                const ZoneRequest *zone_request)
{
    const Capacity *capacity = &node_pool->zones[zone_request->zone];
    PlacementRequest unbound_request = zone_request->placement;
    unbound_request.requires_locality = false;
    if (!job->zone_request)
        return capacity_fits(capacity, &unbound_request);
    bool *is_excluded = g_new0(bool, capacity->node_count);
    FOR_EACH (pod, job->pods) {
        if ((*pod)->state != POD_BOUND)
            continue;
        is_excluded[node_pool->locations[(*pod)->node].local_index] =
            !unbound_request.may_share_nodes;
        if ((*pod)->is_remainder)
            unbound_request.remainder = (Resources){};
        else
            unbound_request.chunk_count--;
    }
    FitCount fit_count = {};
    for (int32_t node = 0; node < capacity->node_count; node++)
        if (!is_excluded[node])
            fit_count_add_node(&fit_count, &unbound_request, capacity->free_resources[node]);
    g_free(is_excluded);
    return fit_count_suffices(fit_count, &unbound_request);
}

/* A closed window or an exhausted budget is temporary, so it does not prevent completion. */
static bool can_job_complete(const KubeJob *job, const QuotaAdmission *quota_admission,
                             const NodePool *node_pool)
{
    if (kube_job_has_started(job))
        return true;
    if (!kube_job_has_all_pods(job)) {
        WaitReason reason =
            quota_admission_check(quota_admission, job, kube_job_get_uncreated_gpus(job));
        if (reason == REASON_QUOTA || reason == REASON_CEILING)
            return false;
    }
    FOR_EACH (zone_request, job->admission_class->request->zones)
        if (kube_job_find_zone_request(job, zone_request->zone) &&
            do_unbound_pods_fit(node_pool, job, zone_request))
            return true;
    return false;
}

/* The safety test of the banker's algorithm: jobs that can complete release their resources until
 * no remaining job can complete. The remaining partial jobs are deadlocked. */
void kube_record_deadlocked_jobs(const JobRegistry *registry, JobController *controller,
                                 const QuotaAdmission *quota_admission, const NodePool *node_pool)
{
    if (!registry->partial_jobs.count)
        return;
    KubeJobs remaining_jobs = {};
    for (JobId job_id = 0; job_id < registry->scenario->trace.jobs.count; job_id++)
        if (registry->jobs[job_id] && registry->jobs[job_id]->pods.count)
            ARRAY_PUSH(remaining_jobs, registry->jobs[job_id]);
    for (int32_t old_count = 0; old_count != remaining_jobs.count;) {
        old_count = remaining_jobs.count;
        remaining_jobs.count = 0;
        for (int32_t i = 0; i < old_count; i++) {
            KubeJob *job = remaining_jobs.data[i];
            if (can_job_complete(job, quota_admission, node_pool))
                job_controller_delete_job(controller, job);
            else
                remaining_jobs.data[remaining_jobs.count++] = job;
        }
    }
    /* A single remaining job is not blocked by another: the nodes or its quota are insufficient. */
    if (remaining_jobs.count > 1)
        FOR_EACH (job, remaining_jobs)
            if ((*job)->state == KUBE_JOB_PARTIAL)
                engine_record_stuck_job(registry->engine, (*job)->id);
    ARRAY_FREE(remaining_jobs);
}
