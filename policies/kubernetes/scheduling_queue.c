#include "policies/kubernetes/scheduling_queue.h"

void scheduling_queue_init(SchedulingQueue *queue, const JobRegistry *registry,
                           const KubeNodeCache *cache, const PodPool *pod_pool,
                           bool enables_preemption)
{
    *queue = (SchedulingQueue){.registry = registry,
                               .cache = cache,
                               .pod_pool = pod_pool,
                               .filter_mode = enables_preemption ? FILTER_WITHOUT_LOWER_PRIORITIES
                                                                 : FILTER_WITH_ALL_PODS};
}

void scheduling_queue_clear(SchedulingQueue *queue)
{
    timer_queue_clear(&queue->active_pods);
}

void scheduling_queue_activate_job(SchedulingQueue *queue, const KubeJob *job)
{
    FOR_EACH (pod, job->pods)
        if ((*pod)->state != POD_BOUND)
            timer_queue_set(&queue->active_pods, (Timer){-(Millis)(*pod)->priority,
                                                         (*pod)->sequence_number, (*pod)->id});
}

void scheduling_queue_remove_pod(SchedulingQueue *queue, const Pod *pod)
{
    timer_queue_cancel(&queue->active_pods, pod->id);
}

Pod *scheduling_queue_pop(SchedulingQueue *queue)
{
    return queue->active_pods.timers.count
               ? queue->pod_pool->pods.data[timer_queue_pop(&queue->active_pods)]
               : nullptr;
}

static bool fits_released_node(const SchedulingQueue *queue, const Pod *pod)
{
    FOR_EACH (node, queue->cache->released_nodes)
        if (node_filter_passes(queue->cache, pod, *node, queue->filter_mode))
            return true;
    return false;
}

/* The first pod represents all pods of `job` except the remainder. */
static bool may_job_be_schedulable(const SchedulingQueue *queue, const KubeJob *job)
{
    if (!queue->cache->released_nodes.count || !job->pending_gpus)
        return false;
    const Pod *last_pod = job->pods.data[job->pods.count - 1];
    return fits_released_node(queue, job->pods.data[0]) ||
           (last_pod->is_remainder && fits_released_node(queue, last_pod));
}

void scheduling_queue_begin_round(SchedulingQueue *queue)
{
    const JobRegistry *registry = queue->registry;
    queue->round_index++;
    FOR_EACH (request, registry->pending_jobs.requests) {
        FOR_EACH (pending_class, (*request)->classes) {
            const KubeJob *head_job = job_registry_get_head(registry, *pending_class);
            if (job_registry_is_class_untried(registry, *pending_class) ||
                may_job_be_schedulable(queue, head_job))
                scheduling_queue_activate_job(queue, head_job);
        }
    }
    FOR_EACH (job, registry->partial_jobs)
        if ((*job)->has_untried_pods || (*job)->nominated_pod_count ||
            may_job_be_schedulable(queue, *job))
            scheduling_queue_activate_job(queue, *job);
}
