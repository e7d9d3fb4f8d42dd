/* The pending workloads of one ClusterQueue. A workload is active, and can then become the head, or
 * inadmissible, and is then not tried again until the inadmissible workloads are requeued. */
#pragma once

#include "policies/kueue/scheduler/queue/last_assignments.h"
#include "policies/kueue/scheduler/queue/pending_tree.h"
#include "policies/kueue/scheduler/queue/wait_reasons.h"

typedef struct {
    JobId job;
    WorkloadHeap *heap; /* contains `job` */
} PendingWorkload;

/* One tree per AFS slot, or a single tree without admission fair sharing. */
typedef ARRAY(PendingTree) PendingTrees;

typedef struct ClusterQueueHeap ClusterQueueHeap;

ClusterQueueHeap *cluster_queue_heap_new(ClusterQueue *cluster_queue,
                                         PendingJobCounter *job_counter, JobHeapState *job_states);
void cluster_queue_heap_free(ClusterQueueHeap *queue);

ClusterQueue *cluster_queue_heap_get_cluster_queue(const ClusterQueueHeap *queue);
const PendingTrees *cluster_queue_heap_get_trees(const ClusterQueueHeap *queue);
QueueWaitReasons *cluster_queue_heap_get_wait_reasons(ClusterQueueHeap *queue);
LastAssignments *cluster_queue_heap_get_last_assignments(ClusterQueueHeap *queue);
int32_t cluster_queue_heap_get_job_count(const ClusterQueueHeap *queue);
/* The number of active WorkloadHeaps. */
int32_t cluster_queue_heap_get_active_count(const ClusterQueueHeap *queue);
/* Increases whenever the set of pending requests or, under StrictFIFO, the head may change. */
int64_t cluster_queue_heap_get_version(const ClusterQueueHeap *queue);

/* The workload is inadmissible if its class is. Sets `head_may_change` if `workload` becomes the
 * first job of an active heap. Returns false if memory is exhausted. */
[[nodiscard]] bool cluster_queue_heap_push(ClusterQueueHeap *queue, PendingWorkload workload,
                                           bool *head_may_change);
void cluster_queue_heap_delete(ClusterQueueHeap *queue, PendingWorkload workload);
/* The queue must have an active workload. */
PendingWorkload cluster_queue_heap_get_head(ClusterQueueHeap *queue);

/* Under BestEffortFIFO, a workload that has issued preemptions is sticky: while it is active, it
 * precedes all workloads with the same AFS score. */
void cluster_queue_heap_set_sticky_workload(ClusterQueueHeap *queue, PendingWorkload workload);
bool cluster_queue_heap_has_active_sticky_workload(const ClusterQueueHeap *queue);

bool cluster_queue_heap_is_active(const ClusterQueueHeap *queue, const WorkloadHeap *heap);
bool cluster_queue_heap_is_class_inadmissible(const ClusterQueueHeap *queue,
                                              const WorkloadClass *workload_class);
void cluster_queue_heap_mark_class_inadmissible(ClusterQueueHeap *queue,
                                                const WorkloadClass *workload_class);
void cluster_queue_heap_queue_inadmissible_workloads(ClusterQueueHeap *queue);

/* Whether the only effect of trying a head that does not fit is to make its class inadmissible:
 * there is no namespace mismatch, no non-default wait reason and no LastAssignment. */
bool cluster_queue_heap_can_skip_heads(const ClusterQueueHeap *queue);
/* Has the effect of `cycle_count` scheduling cycles in each of which the head does not fit. */
void cluster_queue_heap_skip_heads(ClusterQueueHeap *queue, int64_t cycle_count);

/* The time of the next AFS sample that could change the head, or NEVER. */
Millis cluster_queue_heap_get_next_reorder_time(const ClusterQueueHeap *queue);
uint64_t cluster_queue_heap_hash_state(const ClusterQueueHeap *queue);
