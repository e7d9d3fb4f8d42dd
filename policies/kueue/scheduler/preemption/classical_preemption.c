#include "policies/kueue/scheduler/preemption/classical_preemption.h"

/* In order of precedence, among candidates that are all evicted or all not evicted. */
typedef enum {
    CANDIDATES_HIERARCHY, /* in a subtree over which the preemptor has hierarchical advantage */
    CANDIDATES_PRIORITY,  /* in any other subtree */
    CANDIDATES_SAME_QUEUE,
    CANDIDATE_KIND_COUNT
} CandidateKind;

/* A ClusterQueue that has candidates. The search merges the sorted candidates of all
 * CandidateQueues. */
typedef struct {
    const ClusterQueue *queue;
    const ResourceNode *common_ancestor; /* the lowest common ancestor with the preemptor's queue */
    CandidateKind candidate_kind;
    AdmittedWorkload *first_candidate;
    AdmittedWorkload *current_candidate; /* nullptr after the last candidate */
} CandidateQueue;

struct ClassicalPreemption {
    const SchedulerCache *cache;
    ARRAY(CandidateQueue) candidate_queues; /* of the current search */
};

ClassicalPreemption *classical_preemption_new(const SchedulerCache *cache)
{
    ClassicalPreemption *preemption = g_new(ClassicalPreemption, 1);
    *preemption = (ClassicalPreemption){.cache = cache};
    return preemption;
}

void classical_preemption_free(ClassicalPreemption *preemption)
{
    ARRAY_FREE(preemption->candidate_queues);
    g_free(preemption);
}

static void add_candidate_queue(ClassicalPreemption *preemption, const PreemptionContext *context,
                                const ClusterQueue *queue, const ResourceNode *common_ancestor,
                                CandidateKind candidate_kind)
{
    AdmittedWorkload *first_candidate = preemption_get_first_candidate(context, queue);
    if (first_candidate)
        ARRAY_PUSH(preemption->candidate_queues,
                   ((CandidateQueue){queue, common_ancestor, candidate_kind,
                                     .first_candidate = first_candidate}));
}

static void collect_subtree_candidates(ClassicalPreemption *preemption,
                                       const PreemptionContext *context, const ResourceNode *node,
                                       const ResourceNode *common_ancestor,
                                       CandidateKind candidate_kind)
{
    if (!preemption_is_node_borrowing(context, node))
        return;
    const ClusterQueue *queue = scheduler_cache_find_queue(preemption->cache, node->index);
    if (queue)
        add_candidate_queue(preemption, context, queue, common_ancestor, candidate_kind);
    FOR_EACH (child, node->children)
        collect_subtree_candidates(preemption, context, *child, common_ancestor, candidate_kind);
}

/* The preemptor has hierarchical advantage over all workloads outside the lowest subtree whose
 * quota fits its requests. */
static void collect_candidates(ClassicalPreemption *preemption, const PreemptionContext *context)
{
    const ResourceNode *node = context->queue->node;
    preemption->candidate_queues.count = 0;
    add_candidate_queue(preemption, context, context->queue, node, CANDIDATES_SAME_QUEUE);
    if (context->queue->spec->reclaim_within_cohort == KUEUE_PREEMPT_NEVER)
        return;
    FlavorResourceQuantities remaining_requests = context->requests;
    CandidateKind candidate_kind = CANDIDATES_PRIORITY;
    for (; node->parent; node = node->parent) {
        if (resource_node_fits_in_quota(node, &remaining_requests))
            candidate_kind = CANDIDATES_HIERARCHY;
        FOR_EACH_RESOURCE (resource, remaining_requests.resources) {
            int64_t local_available_quota = resource_quota_get_local_available(
                &node->quotas[remaining_requests.flavor_resources[resource]]);
            remaining_requests.amounts[resource] =
                MAX(remaining_requests.amounts[resource] - local_available_quota, 0);
        }
        FOR_EACH (sibling, node->parent->children)
            if (*sibling != node)
                collect_subtree_candidates(preemption, context, *sibling, node->parent,
                                           candidate_kind);
    }
}

/* The borrowWithinCohort policy. */
static bool can_preempt_while_borrowing(const PreemptionContext *context,
                                        const AdmittedWorkload *candidate)
{
    const KueueClusterQueue *spec = context->queue->spec;
    return spec->borrow_within_cohort != KUEUE_PREEMPT_NEVER &&
           candidate->priority < context->workload_info->priority &&
           candidate->priority <= spec->max_priority_threshold;
}

/* Sets `candidate_queue->current_candidate` to the first candidate, at or after `candidate`, that
 * this attempt may preempt. */
static void seek_candidate(const PreemptionContext *context, CandidateQueue *candidate_queue,
                           AdmittedWorkload *candidate, bool allows_borrowing)
{
    while (candidate && allows_borrowing &&
           candidate_queue->candidate_kind == CANDIDATES_PRIORITY &&
           !can_preempt_while_borrowing(context, candidate))
        candidate = are_later_candidates_sorted_by_priority(candidate_queue->queue, candidate)
                        ? nullptr
                        : preemption_get_next_candidate(context, candidate_queue->queue, candidate);
    candidate_queue->current_candidate = candidate;
}

static bool is_borrowing_up_to_ancestor(const PreemptionContext *context,
                                        const CandidateQueue *candidate_queue)
{
    for (const ResourceNode *node = candidate_queue->queue->node;
         node != candidate_queue->common_ancestor; node = node->parent)
        if (!preemption_is_node_borrowing(context, node))
            return false;
    return true;
}

static bool has_earlier_candidate(const CandidateQueue *a, const CandidateQueue *b)
{
    if (a->current_candidate->is_evicted == b->current_candidate->is_evicted &&
        a->candidate_kind != b->candidate_kind)
        return a->candidate_kind < b->candidate_kind;
    return candidate_key_precedes(a->current_candidate->sort_key, b->current_candidate->sort_key);
}

/* Returns nullptr if all queues are exhausted. */
static CandidateQueue *select_candidate_queue(const ClassicalPreemption *preemption)
{
    CandidateQueue *best_queue = nullptr;
    FOR_EACH (candidate_queue, preemption->candidate_queues)
        if (candidate_queue->current_candidate &&
            (!best_queue || has_earlier_candidate(candidate_queue, best_queue)))
            best_queue = candidate_queue;
    return best_queue;
}

static KueuePreemptionReason get_preemption_reason(const PreemptionContext *context,
                                                   CandidateKind candidate_kind,
                                                   const AdmittedWorkload *candidate)
{
    if (candidate_kind == CANDIDATES_SAME_QUEUE)
        return PREEMPTION_IN_CLUSTER_QUEUE;
    return candidate_kind == CANDIDATES_PRIORITY && can_preempt_while_borrowing(context, candidate)
               ? PREEMPTION_IN_COHORT_RECLAIM_WHILE_BORROWING
               : PREEMPTION_IN_COHORT_RECLAMATION;
}

/* Adds candidates to the targets until the preemptor fits. Returns whether the preemptor fits. */
static bool attempt_preemption(ClassicalPreemption *preemption, const PreemptionContext *context,
                               bool allows_borrowing)
{
    FOR_EACH (candidate_queue, preemption->candidate_queues)
        seek_candidate(context, candidate_queue, candidate_queue->first_candidate,
                       allows_borrowing);
    bool preemptor_fits = false;
    for (CandidateQueue *candidate_queue;
         !preemptor_fits && (candidate_queue = select_candidate_queue(preemption));) {
        AdmittedWorkload *candidate = candidate_queue->current_candidate;
        candidate_queue->current_candidate = nullptr;
        if (!is_borrowing_up_to_ancestor(context, candidate_queue))
            continue;
        preemption_add_target(
            context, candidate,
            get_preemption_reason(context, candidate_queue->candidate_kind, candidate));
        preemptor_fits = preemption_workload_fits(context, allows_borrowing);
        seek_candidate(context, candidate_queue,
                       preemption_get_next_candidate(context, candidate_queue->queue, candidate),
                       allows_borrowing);
    }
    preemption_finish_search(context, preemptor_fits, allows_borrowing);
    return preemptor_fits;
}

static bool is_queue_under_nominal(const PreemptionContext *context)
{
    FOR_EACH_RESOURCE (resource, context->resources_needing_preemption)
        if (resource_node_get_excess(context->queue->node,
                                     context->requests.flavor_resources[resource]) >= 0)
            return false;
    return true;
}

void classical_preemption_find_targets(ClassicalPreemption *preemption,
                                       const PreemptionContext *context)
{
    collect_candidates(preemption, context);
    bool has_candidate_kind[CANDIDATE_KIND_COUNT] = {};
    FOR_EACH (candidate_queue, preemption->candidate_queues)
        has_candidate_kind[candidate_queue->candidate_kind] = true;
    bool is_borrowing_forbidden = context->queue->spec->borrow_within_cohort == KUEUE_PREEMPT_NEVER;
    if ((!has_candidate_kind[CANDIDATES_HIERARCHY] && !has_candidate_kind[CANDIDATES_PRIORITY]) ||
        (is_borrowing_forbidden && !is_queue_under_nominal(context))) {
        attempt_preemption(preemption, context, true);
        return;
    }
    bool allows_borrowing = !is_borrowing_forbidden || has_candidate_kind[CANDIDATES_HIERARCHY];
    if (!attempt_preemption(preemption, context, allows_borrowing))
        attempt_preemption(preemption, context, !allows_borrowing);
}
