/* The head of one ClusterQueue in a scheduling cycle, with its flavor assignment and its outcome.
 * Each ClusterQueue has one entry, which persists so that later cycles can reuse its results. */
#pragma once

#include "policies/kueue/scheduler/flavor_assigner/flavor_assignment.h"
#include "policies/kueue/scheduler/queue/cluster_queue_heap.h"

typedef enum {
    ENTRY_NOT_NOMINATED, /* the head does not fit and has no targets */
    ENTRY_SKIPPED,       /* an earlier entry uses its quota, nodes or a target */
    ENTRY_PREEMPTING,
    ENTRY_ASSUMED, /* the head is admitted at the end of the cycle */
} SchedulerEntryStatus;

typedef struct {
    ClusterQueue *cluster_queue;
    ClusterQueueHeap *pending_queue;
    PendingWorkload head;
    FlavorAssignment assignment;
    int64_t cache_version; /* for which `assignment` can be reused, or NONE */
    SchedulerEntryStatus status;
    /* The batch of entries whose processing set `status`, and the size of that batch. `batch_id`
     * is NONE if `assignment` has changed since. */
    int64_t batch_id;
    int32_t batch_size;
} SchedulerEntry;

typedef ARRAY(SchedulerEntry *) SchedulerEntries;

static inline const WorkloadInfo *scheduler_entry_get_workload_info(const SchedulerEntry *entry)
{
    return &entry->head.heap->workload_class->workload_info;
}

static inline bool scheduler_entry_reserves_capacity(const SchedulerEntry *entry)
{
    return entry->assignment.mode == ASSIGNMENT_PREEMPT && !entry->assignment.targets.count &&
           cluster_queue_reserves_capacity(entry->cluster_queue);
}
