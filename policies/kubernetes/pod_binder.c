#include "policies/kubernetes/pod_binder.h"

void pod_binder_flush_standby(const PodBinder *binder, KubeJob *job)
{
    if (job->bound_gpus && !kube_job_has_started(job))
        engine_record_standby(binder->engine, job->id, job->standby_start_time, job->bound_gpus);
    job->standby_start_time = engine_get_time(binder->engine);
}

/* Adds (`sign` 1) or removes (`sign` -1) the bound or nominated `pod` in the pod and GPU counts of
 * its job. */
static void update_job_counts(const PodBinder *binder, const Pod *pod, int32_t sign)
{
    KubeJob *job = pod->job;
    job->pending_gpus -= sign * pod->requests.gpus;
    if (pod->state == POD_NOMINATED) {
        job->nominated_pod_count += sign;
        return;
    }
    pod_binder_flush_standby(binder, job);
    job->bound_pod_count += sign;
    job->bound_gpus += sign * pod->requests.gpus;
}

static void assign_pod(const PodBinder *binder, Pod *pod, int32_t node, PodState state)
{
    KubeJob *job = pod->job;
    job->zone_request =
        kube_job_find_zone_request(job, binder->cache->node_pool.locations[node].zone);
    pod->state = state;
    pod->node = node;
    pod->requests = pod_get_requests(pod, job->zone_request);
    node_cache_add_pod(binder->cache, pod);
    update_job_counts(binder, pod, 1);
}

void pod_binder_bind(const PodBinder *binder, Pod *pod, int32_t node)
{
    pod->bind_time = engine_get_time(binder->engine);
    assign_pod(binder, pod, node, POD_BOUND);
}

void pod_binder_nominate(const PodBinder *binder, Pod *pod, int32_t node)
{
    assign_pod(binder, pod, node, POD_NOMINATED);
}

void pod_binder_unassign(const PodBinder *binder, Pod *pod)
{
    node_cache_remove_pod(binder->cache, pod);
    update_job_counts(binder, pod, -1);
    pod->state = POD_PENDING;
    if (!pod->job->bound_pod_count && !pod->job->nominated_pod_count)
        pod->job->zone_request = nullptr;
}

void pod_binder_requeue(const PodBinder *binder, Pod *pod)
{
    node_cache_mark_node_released(binder->cache, pod->node);
    if (pod->state == POD_BOUND)
        pod->sequence_number = binder->pod_pool->next_sequence_number++;
    pod_binder_unassign(binder, pod);
    job_registry_update_state(binder->registry, pod->job);
    /* The job may no longer be restricted to one zone, so any node may have become feasible. */
    job_registry_mark_untried(binder->registry, pod->job);
}

void pod_binder_set_node_up(const PodBinder *binder, int32_t node, bool is_up)
{
    node_pool_set_node_up(&binder->cache->node_pool, node, is_up);
    node_cache_mark_node_released(binder->cache, node);
    if (is_up)
        return;
    const KubeNodeInfo *node_info = &binder->cache->nodes[node];
    while (node_info->nominated_pods.count)
        pod_binder_requeue(binder, node_info->nominated_pods.data[0]);
    for (int32_t i = node_info->bound_pods.count - 1; i >= 0; i--)
        if (node_info->bound_pods.data[i]->job->state == KUBE_JOB_PARTIAL)
            pod_binder_requeue(binder, node_info->bound_pods.data[i]);
}
