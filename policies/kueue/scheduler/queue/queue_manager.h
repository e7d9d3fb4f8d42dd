/* Kueue's queue manager: routes each job to a ClusterQueue, and stores the job until admission.
 *
 * A job whose ClusterQueue or LocalQueue is missing or inactive, or whose namespace does not match,
 * is rejected: it belongs to no ClusterQueueHeap, and stays pending until it is cancelled. */
#pragma once

#include "policies/kueue/scheduler/cache/scheduler_cache.h"
#include "policies/kueue/scheduler/queue/cluster_queue_heap.h"

typedef struct {
    const KueueConfig *config;
    const KueueRoutes *routes;
    const Scenario *scenario;
    bool has_scenario_limits;
    JobHeapState *job_states; /* zeroed, with one element per job; not owned */
    /* Called when the head of the ClusterQueue with index `queue_index` may have changed. */
    void (*on_head_changed)(void *user_data, int32_t queue_index);
    void *user_data;
} QueueManagerOptions;

typedef struct QueueManager QueueManager;

QueueManager *queue_manager_new(const QueueManagerOptions *options, const SchedulerCache *cache,
                                PendingJobCounter *job_counter, Engine *engine);
void queue_manager_free(QueueManager *manager);

ClusterQueueHeap *queue_manager_get_queue(const QueueManager *manager, int32_t queue_index);
/* Returns nullptr if the job's ClusterQueue does not exist. */
ClusterQueueHeap *queue_manager_find_queue(const QueueManager *manager, JobId job);
/* Returns nullptr unless `job` names a LocalQueue of its team's ClusterQueue. */
const KueueLocalQueue *queue_manager_find_local_queue(const QueueManager *manager, JobId job);
/* Returns nullptr unless `job` is in a ClusterQueueHeap. */
WorkloadHeap *queue_manager_find_heap(QueueManager *manager, JobId job);

/* Returns false if memory is exhausted. */
[[nodiscard]] bool queue_manager_add_workload(QueueManager *manager, JobId job);
/* May free `workload.heap` and its class. */
void queue_manager_delete_workload(QueueManager *manager, PendingWorkload workload);
/* Deletes `workload`, whose namespace does not match, and counts it as rejected. */
void queue_manager_reject_workload(QueueManager *manager, PendingWorkload workload);
/* Removes a job that holds no quota, whether it is queued or rejected. */
void queue_manager_cancel_job(QueueManager *manager, JobId job);

/* Makes `workload_class` inadmissible, and rejects its jobs whose namespace does not match. */
void queue_manager_mark_inadmissible(QueueManager *manager, WorkloadClass *workload_class,
                                     WaitReason reason);
void queue_manager_queue_inadmissible_workloads(QueueManager *manager, int32_t queue_index);
