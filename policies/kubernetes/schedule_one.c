#include "policies/kubernetes/schedule_one.h"

#include "policies/kubernetes/default_preemption.h"
#include "policies/kubernetes/node_scoring.h"

struct PodSchedulingCycle {
    const KubeSettings *settings;
    const PodBinder *binder;
    SchedulingQueue *queue;
    JobController *controller;
    DefaultPreemption preemption;
};

PodSchedulingCycle *pod_cycle_new(const KubeSettings *settings, const PodBinder *binder,
                                  SchedulingQueue *queue, JobController *controller)
{
    PodSchedulingCycle *cycle = g_new(PodSchedulingCycle, 1);
    *cycle = (PodSchedulingCycle){
        .settings = settings, .binder = binder, .queue = queue, .controller = controller};
    return cycle;
}

void pod_cycle_free(PodSchedulingCycle *cycle)
{
    default_preemption_clear(&cycle->preemption);
    g_free(cycle);
}

/* Called after binding or nominating a pod of `job`. If `job` thereby leaves a class of pending
 * jobs, the next job of that class is activated. */
static void update_assigned_job(PodSchedulingCycle *cycle, KubeJob *job)
{
    JobRegistry *registry = cycle->binder->registry;
    const EquivalenceClass *old_class = registry->pending_jobs.entries[job->id].pending_class;
    job_registry_update_state(registry, job);
    if (old_class && old_class->jobs.count)
        scheduling_queue_activate_job(cycle->queue, job_registry_get_head(registry, old_class));
    job_controller_try_start(cycle->controller, job);
}

/* Does nothing unless `victim` is running, because a job with several victim pods is passed once
 * per pod. */
static void preempt_job(const PodSchedulingCycle *cycle, JobId victim, JobId preemptor)
{
    const JobRegistry *registry = cycle->binder->registry;
    if (!registry->jobs[victim] || registry->jobs[victim]->state != KUBE_JOB_RUNNING)
        return;
    const Scenario *scenario = registry->scenario;
    Millis notice =
        job_get_notice(scenario, &scenario->trace.jobs.data[victim], cycle->settings->notice);
    engine_preempt_job(registry->engine, victim,
                       (PreemptionRequest){.preemptor = preemptor, .notice_duration = notice});
}

/* Preempts `cycle->preemption.victims`, clears the nominations of lower-priority pods on `node`,
 * and nominates `pod` on that node. Preempting one pod of a running job preempts the whole job. */
static void preempt_on_node(PodSchedulingCycle *cycle, Pod *pod, int32_t node)
{
    const PodBinder *binder = cycle->binder;
    IndexArray running_victims = {};
    FOR_EACH (victim, cycle->preemption.victims) {
        if ((*victim)->job->state == KUBE_JOB_RUNNING)
            ARRAY_PUSH(running_victims, (*victim)->job->id);
        else if ((*victim)->job->state == KUBE_JOB_PARTIAL)
            pod_binder_requeue(binder, *victim);
    }
    const Pods *nominated_pods = &binder->cache->nodes[node].nominated_pods;
    for (int32_t i = nominated_pods->count - 1; i >= 0; i--)
        if (nominated_pods->data[i]->priority < pod->priority)
            pod_binder_requeue(binder, nominated_pods->data[i]);
    pod_binder_nominate(binder, pod, node);
    update_assigned_job(cycle, pod->job);
    FOR_EACH (victim, running_victims)
        preempt_job(cycle, *victim, pod->job->id);
    ARRAY_FREE(running_victims);
}

/* A pod is not eligible to preempt again while its nominated node has terminating victims. */
static bool has_terminating_victims(const KubeNodeInfo *node_info, const Pod *pod)
{
    FOR_EACH (bound_pod, node_info->bound_pods)
        if ((*bound_pod)->priority < pod->priority &&
            (*bound_pod)->job->state == KUBE_JOB_TERMINATING)
            return true;
    return false;
}

bool pod_cycle_schedule_one(PodSchedulingCycle *cycle, Pod *pod)
{
    const PodBinder *binder = cycle->binder;
    KubeNodeCache *cache = binder->cache;
    KubeJob *job = pod->job;
    int32_t nominated_node = pod->state == POD_NOMINATED ? pod->node : NONE;
    bool was_nominated = nominated_node != NONE;
    if (was_nominated)
        pod_binder_unassign(binder, pod);
    else if (job->failed_round_indices[pod->is_remainder] == cycle->queue->round_index)
        return false;

    int32_t node =
        was_nominated && node_filter_passes(cache, pod, nominated_node, FILTER_WITH_ALL_PODS)
            ? nominated_node
            : node_scoring_select_node(cache, pod, cycle->settings->scoring);
    if (node == NONE && was_nominated &&
        has_terminating_victims(&cache->nodes[nominated_node], pod)) {
        pod_binder_nominate(binder, pod, nominated_node);
        return false;
    }
    bool releases_nomination = was_nominated && node != nominated_node;
    if (releases_nomination)
        node_cache_mark_node_released(cache, nominated_node);
    if (node != NONE) {
        pod_binder_bind(binder, pod, node);
        update_assigned_job(cycle, job);
        return releases_nomination;
    }

    if (cycle->settings->enables_preemption)
        node = default_preemption_select_node(&cycle->preemption, cache, pod);
    if (node != NONE) {
        preempt_on_node(cycle, pod, node);
        return true;
    }
    job->failed_round_indices[pod->is_remainder] = cycle->queue->round_index;
    job_registry_update_state(binder->registry, job);
    return releases_nomination;
}
