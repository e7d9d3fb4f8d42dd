/* A workload that holds a quota reservation. */
#pragma once

#include "policies/kueue/scheduler/cache/resource_flavor.h"
#include "policies/kueue/scheduler/cache/resource_node.h"

/* The quota, flavors and nodes that a workload is admitted with. */
typedef struct {
    FlavorResourceQuantities usage;
    const ResourceFlavor *flavors[KUEUE_RESOURCE_COUNT]; /* valid for `usage.resources` */
    TopologyAssignment topology;
} WorkloadAdmission;

/* The order of preemption candidates. The lowest key is preempted first. */
typedef struct {
    int64_t rank;        /* evicted workloads first, then ascending priority */
    int64_t tie_breaker; /* the latest second of admission first, then ascending JobId */
} CandidateSortKey;

typedef struct AdmittedWorkload AdmittedWorkload;

struct AdmittedWorkload {
    /* The links belong to the ClusterQueue's WorkloadList. */
    AdmittedWorkload *next_workload, *previous_workload; /* in the order of `sort_key` */
    AdmittedWorkload *next_candidate; /* in the order of admission fair sharing */
    ResourceNode *node;               /* of its ClusterQueue */
    JobId job;
    int32_t priority;
    bool is_evicted;      /* an evicted workload holds its quota until its pods have terminated */
    bool is_cycle_target; /* preempted by an earlier entry of the current scheduling cycle */
    CandidateSortKey sort_key;
    WorkloadAdmission admission;
    PodSet pod_set;
    int32_t afs_slot_index;  /* see admission_fair_sharing.h; 0 without AFS */
    int32_t pool_index;      /* in SchedulerCache.workload_pool; reused after deletion */
    int64_t sequence_number; /* increases with each admission */
    Millis admission_time;
    Millis termination_time; /* when its grace period ends; valid only if `is_evicted` */
};

typedef ARRAY(AdmittedWorkload *) AdmittedWorkloads;

static inline bool candidate_key_precedes(CandidateSortKey a, CandidateSortKey b)
{
    return a.rank != b.rank ? a.rank < b.rank : a.tie_breaker < b.tie_breaker;
}

/* Adds (`sign` 1) or removes (`sign` -1) the workload's usage of quota and of TAS nodes. The
 * scheduler does not copy the cache into a snapshot: it simulates changes in place with this
 * function, and reverts them afterwards. */
static inline void admitted_workload_update_usage(const AdmittedWorkload *workload, int32_t sign)
{
    resource_node_update_usage(workload->node, &workload->admission.usage, sign);
    if (workload->admission.topology.count)
        topology_assignment_update_usage(&workload->admission.topology, &workload->pod_set, sign);
}
