/* An admitted workload that has been selected for preemption, and the reason. */
#pragma once

#include "policies/kueue/scheduler/cache/admitted_workload.h"

typedef enum {
    PREEMPTION_IN_CLUSTER_QUEUE,
    PREEMPTION_IN_COHORT_RECLAMATION,
    PREEMPTION_IN_COHORT_RECLAIM_WHILE_BORROWING,
    PREEMPTION_IN_COHORT_FAIR_SHARING,
} KueuePreemptionReason;

typedef struct {
    AdmittedWorkload *workload;
    KueuePreemptionReason reason;
} PreemptionTarget;

typedef ARRAY(PreemptionTarget) PreemptionTargets;

/* A target that is marked as evicted in the cache, but whose pods have not been signalled yet. */
typedef struct {
    PreemptionTarget target;
    JobId preemptor;
} PendingEviction;

typedef ARRAY(PendingEviction) PendingEvictions;

/* The reason of the workload's Preempted condition. */
static inline const char *get_preemption_reason_name(KueuePreemptionReason reason)
{
    static const char *const NAMES[] = {
        [PREEMPTION_IN_CLUSTER_QUEUE] = "InClusterQueue",
        [PREEMPTION_IN_COHORT_RECLAMATION] = "InCohortReclamation",
        [PREEMPTION_IN_COHORT_RECLAIM_WHILE_BORROWING] = "InCohortReclaimWhileBorrowing",
        [PREEMPTION_IN_COHORT_FAIR_SHARING] = "InCohortFairSharing"};
    return NAMES[reason];
}

/* Removes (`sign` -1) or restores (`sign` 1) the usage of all `targets`. */
static inline void preemption_targets_update_usage(const PreemptionTargets *targets, int32_t sign)
{
    FOR_EACH (target, *targets)
        admitted_workload_update_usage(target->workload, sign);
}
