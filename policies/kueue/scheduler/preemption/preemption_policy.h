/* Upper bounds, by priority alone, on the usage that a preemption policy allows a workload to
 * preempt. */
#pragma once

#include "policies/kueue/scheduler/cache/cluster_queue.h"

/* The lowest priority that a workload with `priority` can never preempt under `policy`. */
static inline int64_t get_min_protected_priority(KueuePreemptionPolicy policy, int32_t priority)
{
    if (policy == KUEUE_PREEMPT_NEVER)
        return INT32_MIN;
    if (policy == KUEUE_PREEMPT_ANY)
        return (int64_t)INT32_MAX + 1;
    return (int64_t)priority + (policy == KUEUE_PREEMPT_LOWER_OR_NEWER_EQUAL_PRIORITY);
}

/* An upper bound, by resource, on the usage in `queue` that a workload with `priority` can preempt
 * under `policy`. Returns nullptr if no workload is preemptible. The result is valid until the
 * next call for `queue`. */
static inline const int64_t *get_preemptible_usage(const ClusterQueue *queue,
                                                   KueuePreemptionPolicy policy, int32_t priority)
{
    int64_t min_protected_priority = get_min_protected_priority(policy, priority);
    return workload_list_has_priority_below(queue->workloads, min_protected_priority)
               ? workload_list_sum_usage_below(queue->workloads, min_protected_priority)
               : nullptr;
}

/* False if a workload with `priority` has no candidate in its own ClusterQueue. */
static inline bool may_preempt_within_queue(const ClusterQueue *queue, int32_t priority)
{
    return workload_list_has_priority_below(
        queue->workloads, get_min_protected_priority(queue->spec->within_cluster_queue, priority));
}
