/* The input and result of one search for preemption targets, and the steps that classical and fair
 * preemption share: enumerating candidates, testing the fit and filling back. */
#pragma once

#include "policies/kueue/scheduler/cache/workload_info.h"
#include "policies/kueue/scheduler/preemption/preemption_target.h"

typedef struct {
    const Trace *trace;
    JobId job; /* the preemptor */
    const WorkloadInfo *workload_info;
    ClusterQueue *queue; /* the preemptor's */
    FlavorResourceQuantities requests;
    ResourceSet resources_needing_preemption;
    TasFlavorSnapshot *tas_snapshot; /* nullptr if node capacity is ignored */
    /* The usage includes earlier entries of the current scheduling cycle, so the borrower ranking
     * and the cache version do not apply. */
    bool has_simulated_usage;
    /* During the search, the usage of the targets is removed from the cache. */
    PreemptionTargets *targets;
} PreemptionContext;

/* Iteration, in preemption order, over the workloads of `queue` that satisfy the preemption policy
 * and use a flavor resource that needs preemption. The result is nullptr after the last
 * candidate. */
AdmittedWorkload *preemption_get_first_candidate(const PreemptionContext *context,
                                                 const ClusterQueue *queue);
AdmittedWorkload *preemption_get_next_candidate(const PreemptionContext *context,
                                                const ClusterQueue *queue,
                                                const AdmittedWorkload *previous_candidate);

/* Whether no later candidate in `queue` has a lower priority than `candidate`. */
static inline bool are_later_candidates_sorted_by_priority(const ClusterQueue *queue,
                                                           const AdmittedWorkload *candidate)
{
    return !candidate->is_evicted && !queue->afs;
}

/* Whether `node` borrows a flavor resource that needs preemption. */
static inline bool preemption_is_node_borrowing(const PreemptionContext *context,
                                                const ResourceNode *node)
{
    return resource_node_is_borrowing(node, &context->requests,
                                      context->resources_needing_preemption);
}

/* Appends `workload` to the targets and removes its usage. */
static inline void preemption_add_target(const PreemptionContext *context,
                                         AdmittedWorkload *workload, KueuePreemptionReason reason)
{
    admitted_workload_update_usage(workload, -1);
    ARRAY_PUSH(*context->targets, ((PreemptionTarget){workload, reason}));
}

/* Whether the preemptor's pods fit on the TAS nodes. True if node capacity is ignored. */
bool preemption_pods_fit(const PreemptionContext *context);
/* Whether the preemptor fits both in the quota and on the TAS nodes. */
bool preemption_workload_fits(const PreemptionContext *context, bool allows_borrowing);

/* Ends a search and restores the usage. If `preemptor_fits` is true, retains only the targets that
 * the preemptor requires; otherwise clears the targets. */
void preemption_finish_search(const PreemptionContext *context, bool preemptor_fits,
                              bool allows_borrowing);
