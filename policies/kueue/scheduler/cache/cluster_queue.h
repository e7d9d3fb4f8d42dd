/* A ClusterQueue in the scheduler cache: its resource groups and its admitted workloads. Its
 * pending workloads are in queue/cluster_queue_heap.h. */
#pragma once

#include "policies/kueue/scheduler/cache/cohort_hierarchy.h"
#include "policies/kueue/scheduler/cache/workload_list.h"

typedef struct {
    const ResourceFlavor *flavor;
    int32_t flavor_resources[KUEUE_RESOURCE_COUNT]; /* valid for the group's covered resources */
} FlavorQuotas;

typedef struct {
    ResourceSet covered_resources; /* not empty */
    ARRAY(FlavorQuotas) flavors;
    /* No other group has several flavors, so a workload that fits no flavor of this group becomes
     * inadmissible immediately, with no further attempt on another group's remaining flavors. */
    bool is_no_fit_final;
} ResourceGroup;

/* By resource group: the index of the flavor at which a workload's next flavor scan starts. */
typedef struct {
    int32_t next_flavor_indices[KUEUE_RESOURCE_COUNT];
} FlavorScanState;

/* Read-only outside the scheduler cache. */
typedef struct {
    const KueueClusterQueue *spec;
    ResourceNode *node;
    ARRAY(ResourceGroup) resource_groups;
    WorkloadList *workloads;
    AdmissionFairSharing *afs; /* nullptr without admission fair sharing */
    int32_t index;             /* in KueueConfig.cluster_queues */
    int32_t domain_index;      /* see scheduler_cache_get_domain_count() */
    int64_t generation;        /* increases when a workload is admitted, evicted or deleted */
    int64_t usage_version;     /* increases when a workload is admitted or deleted */
    bool is_tas_only;          /* all of its flavors have a topology */
    bool has_flavor_choice;    /* a resource group has several flavors */
    /* Whether flavor assignment simulates preemption for each resource separately, as Kueue always
     * does. False if the result cannot affect the schedule, so that only the search for the whole
     * request is required. */
    bool needs_preemption_oracle;
} ClusterQueue;

/* Builds the resource groups and the workload list. `flavors` is indexed like
 * KueueConfig.flavors. */
void cluster_queue_init(ClusterQueue *queue, const KueueClusterQueue *spec, ResourceNode *node,
                        const CohortTree *tree, const ResourceFlavor *flavors);
void cluster_queue_clear(ClusterQueue *queue);

/* A ClusterQueue that may be unable to reclaim its quota later reserves that quota, for the rest of
 * a cycle, for a head that requires preemption and has no targets. */
static inline bool cluster_queue_reserves_capacity(const ClusterQueue *queue)
{
    return queue->spec->reclaim_within_cohort != KUEUE_PREEMPT_ANY;
}

/* Whether any resource group has flavors that the last scan did not try. */
static inline bool flavor_scan_has_pending_flavors(const FlavorScanState *scan)
{
    return memcmp(scan, &(FlavorScanState){}, sizeof *scan) != 0;
}
