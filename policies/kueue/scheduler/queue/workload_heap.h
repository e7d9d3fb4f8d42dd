/* The pending workloads of one equivalence class and one LocalQueue, oldest first. They become
 * inadmissible, and are requeued, as a unit. */
#pragma once

#include "policies/kueue/scheduler/resources.h"

/* The heap membership of one job. All heaps share one array, indexed by JobId. */
typedef struct {
    bool is_pending : 1; /* the job belongs to a heap */
    bool is_stored : 1;  /* the job is in WorkloadHeap.jobs, even if it has been removed */
} JobHeapState;

typedef struct WorkloadHeap {
    /* The amounts are INFINITE_QUANTITY if the class can never fit in the quota. */
    MinRequests requests;
    JobId first_job; /* valid if `job_count` is positive */
    int32_t job_count;
    struct WorkloadClass *workload_class;
    struct WorkloadHeap *next_in_class;
    int32_t afs_slot_index;      /* see admission_fair_sharing.h; 0 without AFS */
    bool has_namespace_mismatch; /* the ClusterQueue's namespaceSelector rejects these jobs */
    IndexArray jobs; /* a binary min-heap; a removed job is dropped when it reaches the top */
} WorkloadHeap;

/* Kueue's queue order, lowest key first: descending priority, then ascending JobId, which is the
 * order of submission. */
static inline uint64_t get_queue_sort_key(int32_t priority, JobId job)
{
    return (uint64_t)((int64_t)INT32_MAX - priority) << 32 | (uint32_t)job;
}

static inline uint64_t workload_heap_get_sort_key(const WorkloadHeap *heap)
{
    return get_queue_sort_key(heap->requests.priority, heap->first_job);
}

/* Returns false if memory is exhausted. */
[[nodiscard]] bool workload_heap_push(WorkloadHeap *heap, JobHeapState *job_states, JobId job);
void workload_heap_remove(WorkloadHeap *heap, JobHeapState *job_states, JobId job);
