/* The scheduling queue. As in kube-scheduler, an unschedulable pod returns to the active queue only
 * after an event that might make it schedulable. There is no backoff. */
#pragma once

#include "policies/kubernetes/job_registry.h"
#include "policies/kubernetes/node_filter.h"
#include "policies/kubernetes/pod_pool.h"

typedef struct {
    const JobRegistry *registry;
    const KubeNodeCache *cache;
    const PodPool *pod_pool;
    NodeFilterMode filter_mode; /* for testing whether a pod may fit on a released node */

    TimerQueue active_pods; /* a heap of pod ids, by descending priority, then sequence number */
    /* No resources are released within a round, so after one pod fails, the equal pods of its job
     * need not be tried until the next round. */
    int64_t round_index;
} SchedulingQueue;

void scheduling_queue_init(SchedulingQueue *queue, const JobRegistry *registry,
                           const KubeNodeCache *cache, const PodPool *pod_pool,
                           bool enables_preemption);
void scheduling_queue_clear(SchedulingQueue *queue);

/* Activates the pods that are nominated, are untried, or might fit on a released node. Of each
 * class of pending jobs, only the first job is considered. */
void scheduling_queue_begin_round(SchedulingQueue *queue);
/* Activates the unbound pods of `job`. */
void scheduling_queue_activate_job(SchedulingQueue *queue, const KubeJob *job);
/* Does nothing if `pod` is not active. */
void scheduling_queue_remove_pod(SchedulingQueue *queue, const Pod *pod);
/* Returns nullptr if no pod is active. */
Pod *scheduling_queue_pop(SchedulingQueue *queue);
