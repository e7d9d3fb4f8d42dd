/* While the strategies run, the preemptor's requests count as usage of its ClusterQueue, so the
 * shares of that queue and its ancestors include the requests. */
#include "policies/kueue/scheduler/preemption/fair_preemption.h"

#include "policies/kueue/scheduler/cache/dominant_resource_share.h"
#include "policies/kueue/scheduler/preemption/target_queue_ordering.h"

struct FairPreemption {
    TargetQueueOrdering *ordering;
    bool uses_final_share;    /* the first strategy is LessThanOrEqualToFinalShare */
    bool has_second_strategy; /* the second strategy is always LessThanInitialShare */
    bool disable_optimizations;
};

/* The nodes whose shares a strategy compares: the two children of the least common ancestor that
 * contain the preemptor and the target. Kueue calls them the almost-LCAs. */
typedef struct {
    ResourceNode *preemptor_node, *target_node;
} AlmostLcas;

FairPreemption *fair_preemption_new(const KueueConfig *config, const SchedulerCache *cache)
{
    FairPreemption *preemption = g_new(FairPreemption, 1);
    *preemption = (FairPreemption){
        .ordering = target_queue_ordering_new(cache, config->disable_optimizations),
        .uses_final_share = config->fair_sharing.strategies[0] == KUEUE_STRATEGY_FINAL_SHARE,
        .has_second_strategy = config->fair_sharing.strategy_count > 1,
        .disable_optimizations = config->disable_optimizations};
    return preemption;
}

void fair_preemption_free(FairPreemption *preemption)
{
    target_queue_ordering_free(preemption->ordering);
    g_free(preemption);
}

static AlmostLcas find_almost_lcas(const PreemptionContext *context,
                                   const TargetQueue *target_queue)
{
    AlmostLcas almost_lcas = {context->queue->node, target_queue->queue->node};
    while (almost_lcas.preemptor_node->parent != almost_lcas.target_node->parent) {
        if (almost_lcas.preemptor_node->depth > almost_lcas.target_node->depth)
            almost_lcas.preemptor_node = almost_lcas.preemptor_node->parent;
        else
            almost_lcas.target_node = almost_lcas.target_node->parent;
    }
    return almost_lcas;
}

static bool add_target_and_check_fit(const PreemptionContext *context, AdmittedWorkload *workload,
                                     KueuePreemptionReason reason)
{
    preemption_add_target(context, workload, reason);
    FOR_EACH_RESOURCE (resource, context->requests.resources)
        if (resource_node_get_available_quota(context->queue->node,
                                              context->requests.flavor_resources[resource]) < 0)
            return false;
    return preemption_pods_fit(context);
}

static AdmittedWorkload *pop_candidate(const PreemptionContext *context, TargetQueue *target_queue)
{
    AdmittedWorkload *candidate = target_queue->candidate;
    target_queue->candidate =
        preemption_get_next_candidate(context, target_queue->queue, candidate);
    return candidate;
}

/* False if no candidate of `target_queue` can satisfy the first strategy. With equal shares, only a
 * candidate whose removal leaves the share unchanged satisfies the strategy. No candidate does if
 * the queue itself is compared, and borrows only the one flavor resource that all its candidates
 * use. */
static bool may_satisfy_first_strategy(const FairPreemption *preemption,
                                       const PreemptionContext *context,
                                       const TargetQueue *target_queue, ResourceNode *compared_node,
                                       double preemptor_share)
{
    const ResourceNode *node = target_queue->queue->node;
    bool allows_equal_shares =
        preemption->uses_final_share &&
        (compared_node != node || node->borrowing_count > 1 ||
         resource_set_has_multiple(context->resources_needing_preemption) || preemptor_share == 0 ||
         !preemption_is_node_borrowing(context, node));
    double target_share = get_dominant_resource_share(compared_node);
    return allows_equal_shares ? preemptor_share <= target_share : preemptor_share < target_share;
}

/* The second strategy considers only the first rejected candidate of each queue. */
static void save_retry_candidate(TargetQueue *target_queue, AdmittedWorkload *candidate)
{
    if (!target_queue->retry_candidate)
        target_queue->retry_candidate = candidate;
}

/* Pops candidates until one satisfies the first strategy. Returns that candidate, or nullptr. */
static AdmittedWorkload *pop_first_strategy_target(const FairPreemption *preemption,
                                                   const PreemptionContext *context,
                                                   TargetQueue *target_queue,
                                                   AlmostLcas almost_lcas)
{
    double preemptor_share = get_dominant_resource_share(almost_lcas.preemptor_node);
    if (!may_satisfy_first_strategy(preemption, context, target_queue, almost_lcas.target_node,
                                    preemptor_share)) {
        save_retry_candidate(target_queue, target_queue->candidate);
        target_queue->candidate = nullptr;
    }
    while (target_queue->candidate) {
        AdmittedWorkload *candidate = pop_candidate(context, target_queue);
        if (!preemption->uses_final_share)
            return candidate;
        DominantResourceShare final_share = simulate_dominant_resource_share(
            almost_lcas.target_node, candidate->node, &candidate->admission.usage, -1);
        if (preemptor_share <= final_share.value)
            return candidate;
        save_retry_candidate(target_queue, candidate);
    }
    return nullptr;
}

/* If the preemptor's queue is a child of the root and the ordering has reached a lower share, that
 * queue has no candidates left. Its share is then final, and all remaining shares are lower. */
static bool are_remaining_shares_lower(const PreemptionContext *context, AlmostLcas almost_lcas)
{
    return almost_lcas.preemptor_node == context->queue->node &&
           almost_lcas.preemptor_node->depth == 1 &&
           get_dominant_resource_share(almost_lcas.target_node) <
               get_dominant_resource_share(almost_lcas.preemptor_node);
}

/* Returns whether the preemptor fits. */
static bool run_first_strategy(const FairPreemption *preemption, const PreemptionContext *context)
{
    bool is_within_nominal = !preemption_is_node_borrowing(context, context->queue->node);
    for (TargetQueue *target_queue;
         (target_queue = target_queue_ordering_get_next_queue(preemption->ordering));) {
        bool is_same_queue = target_queue->queue == context->queue;
        if (is_same_queue || is_within_nominal) {
            if (add_target_and_check_fit(context, pop_candidate(context, target_queue),
                                         is_same_queue ? PREEMPTION_IN_CLUSTER_QUEUE
                                                       : PREEMPTION_IN_COHORT_RECLAMATION))
                return true;
            continue;
        }
        AlmostLcas almost_lcas = find_almost_lcas(context, target_queue);
        if (are_remaining_shares_lower(context, almost_lcas) && !preemption->disable_optimizations)
            return false;
        AdmittedWorkload *workload =
            pop_first_strategy_target(preemption, context, target_queue, almost_lcas);
        if (workload &&
            add_target_and_check_fit(context, workload, PREEMPTION_IN_COHORT_FAIR_SHARING))
            return true;
    }
    return false;
}

/* Applies LessThanInitialShare to at most one workload per queue. Returns whether the preemptor
 * fits. */
static bool run_second_strategy(const FairPreemption *preemption, const PreemptionContext *context)
{
    target_queue_ordering_start_retry(preemption->ordering);
    for (TargetQueue *target_queue;
         (target_queue = target_queue_ordering_get_next_queue(preemption->ordering));) {
        AlmostLcas almost_lcas = find_almost_lcas(context, target_queue);
        AdmittedWorkload *candidate = target_queue->candidate;
        target_queue->candidate = nullptr;
        if (get_dominant_resource_share(almost_lcas.preemptor_node) <
                get_dominant_resource_share(almost_lcas.target_node) &&
            add_target_and_check_fit(context, candidate, PREEMPTION_IN_COHORT_FAIR_SHARING))
            return true;
    }
    return false;
}

void fair_preemption_find_targets(FairPreemption *preemption, const PreemptionContext *context)
{
    target_queue_ordering_start(preemption->ordering, context);
    resource_node_update_usage(context->queue->node, &context->requests, 1);
    bool preemptor_fits =
        run_first_strategy(preemption, context) ||
        (preemption->has_second_strategy && run_second_strategy(preemption, context));
    resource_node_update_usage(context->queue->node, &context->requests, -1);
    preemption_finish_search(context, preemptor_fits, true);
}
