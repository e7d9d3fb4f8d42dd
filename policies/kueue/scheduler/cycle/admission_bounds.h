/* Predicts which upcoming heads of one ClusterQueue can neither fit nor preempt. In an overloaded
 * cluster, Kueue retries every class of every ClusterQueue after each requeue, and nearly all of
 * these attempts fail. */
#pragma once

#include "policies/kueue/scheduler/preemption/preemption_bounds.h"
#include "policies/kueue/scheduler/queue/cluster_queue_heap.h"

typedef struct AdmissionBounds AdmissionBounds;

AdmissionBounds *admission_bounds_new(const ClusterQueueHeap *pending_queue,
                                      const PreemptionBounds *preemption_bounds);
void admission_bounds_free(AdmissionBounds *bounds);

/* False if every workload that can become the head is guaranteed to fail admission. The queue must
 * have an active workload. */
bool admission_bounds_has_feasible_workload(AdmissionBounds *bounds);
/* The number of active WorkloadHeaps that are guaranteed to fail admission before the first
 * feasible heap, or NONE if no heap is feasible. The queue must not use admission fair sharing. */
int32_t admission_bounds_find_first_feasible_index(AdmissionBounds *bounds);
