/* Equivalence classes of pending workloads. When one workload of a class does not fit, Kueue moves
 * the whole class to the inadmissible workloads. */
#pragma once

#include "policies/kueue/scheduler/cache/workload_info.h"
#include "policies/kueue/scheduler/queue/workload_heap.h"

/* Hashed as bytes, so it has no padding. */
typedef struct {
    WorkloadAttributes attributes;
    int64_t job_class; /* NONE unless the scenario has limits, which can depend on the class */
} WorkloadClassKey;

typedef struct WorkloadClass {
    WorkloadClassKey key; /* must be the first member */
    WorkloadInfo workload_info;
    WorkloadHeap *heaps; /* linked by `next_in_class` */
    int32_t job_count;
    WaitReason wait_reason; /* see wait_reasons.h */
} WorkloadClass;

typedef struct WorkloadClassTable WorkloadClassTable;

WorkloadClassTable *workload_class_table_new(const KueueConfig *config, const Scenario *scenario,
                                             bool has_scenario_limits);
void workload_class_table_free(WorkloadClassTable *table);
/* Returns the class of `job`, which is submitted to `queue`. Creates the class if necessary. */
WorkloadClass *workload_class_table_get(WorkloadClassTable *table, const Job *job,
                                        ClusterQueue *queue);
/* May free `workload_class`, which must have no jobs. */
void workload_class_table_release(WorkloadClassTable *table, WorkloadClass *workload_class);

/* Creates the heap if necessary. */
WorkloadHeap *workload_class_get_heap(WorkloadClass *workload_class, int32_t afs_slot_index,
                                      bool has_namespace_mismatch);

/* Under StrictFIFO, the workloads behind the head are never tried. */
static inline WaitReason get_default_wait_reason(const ClusterQueue *queue)
{
    return queue->spec->is_strict_fifo ? REASON_ORDER : REASON_QUOTA;
}
