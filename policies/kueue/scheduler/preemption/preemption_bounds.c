#include "policies/kueue/scheduler/preemption/preemption_bounds.h"

#include "policies/kueue/scheduler/cache/dominant_resource_share.h"
#include "policies/kueue/scheduler/preemption/preemption_policy.h"

struct PreemptionBounds {
    KueueFairSharing fair_sharing;
    const SchedulerCache *cache;
    const BorrowerRanking *ranking;
};

PreemptionBounds *preemption_bounds_new(const KueueFairSharing *fair_sharing,
                                        const SchedulerCache *cache)
{
    PreemptionBounds *bounds = g_new(PreemptionBounds, 1);
    *bounds = (PreemptionBounds){*fair_sharing, cache, scheduler_cache_get_ranking(cache)};
    return bounds;
}

void preemption_bounds_free(PreemptionBounds *bounds)
{
    g_free(bounds);
}

/* Whether `node` could remain a target even if it borrowed none of the requested flavor resource,
 * of which it borrows `excess`. */
static bool is_target_through_other_resources(const ResourceNode *node,
                                              const ReclaimRequest *request, int64_t excess)
{
    if (node->borrowing_count == 1 || node->borrowed_amounts[request->resource] > excess)
        return node->borrowing_count > 1 || excess <= 0;
    for (KueueResource resource = 0; resource < KUEUE_RESOURCE_COUNT; resource++)
        if (resource != request->resource &&
            compute_resource_share(node, resource, node->borrowed_amounts[resource]) >=
                request->min_share)
            return true;
    return false;
}

/* The minimum borrowed amount at which the share of `borrower` reaches the preemptor's or, if
 * `must_exceed`, exceeds it. */
static int64_t find_min_borrowed_amount(const RankedChild *borrower, const ReclaimRequest *request,
                                        bool must_exceed)
{
    double excess = (double)resource_node_get_excess(borrower->node, request->flavor_resource);
    /* The factor 1 - 1e-15 ensures that rounding cannot raise the estimate above the result. */
    int64_t borrowed_amount =
        (int64_t)(excess * (request->min_share / borrower->share) * (1 - 1e-15));
    for (;; borrowed_amount++) {
        double share = compute_resource_share(borrower->node, request->resource, borrowed_amount);
        if (must_exceed ? share > request->min_share : share >= request->min_share)
            return borrowed_amount;
    }
}

/* The exact amount that both strategies together preempt in `queue`. Given the preemptor's exact
 * share, the amount does not depend on the other queues. */
static int64_t simulate_fair_strategies(const KueueFairSharing *fair_sharing,
                                        const RankedChild *borrower, const ClusterQueue *queue,
                                        const ReclaimRequest *request)
{
    int64_t min_initial_amount = find_min_borrowed_amount(borrower, request, true);
    int64_t min_final_amount = fair_sharing->strategies[0] == KUEUE_STRATEGY_FINAL_SHARE
                                   ? find_min_borrowed_amount(borrower, request, false)
                                   : INT64_MIN;
    int64_t excess = resource_node_get_excess(queue->node, request->flavor_resource);
    int64_t remaining_excess = excess, retry_amount = 0;
    for (const AdmittedWorkload *workload = workload_list_get_first_workload(queue->workloads);
         workload && remaining_excess >= min_initial_amount; workload = workload->next_workload) {
        const FlavorResourceQuantities *usage = &workload->admission.usage;
        int64_t amount = usage->amounts[request->resource];
        if (!amount || usage->flavor_resources[request->resource] != request->flavor_resource ||
            (request->policy != KUEUE_PREEMPT_ANY && workload->priority >= request->priority))
            continue;
        if (remaining_excess - amount >= min_final_amount)
            remaining_excess -= amount;
        else if (!retry_amount)
            retry_amount = amount;
    }
    bool runs_second_strategy =
        fair_sharing->strategy_count > 1 && remaining_excess >= min_initial_amount;
    return excess - remaining_excess + (runs_second_strategy ? retry_amount : 0);
}

/* The largest usage in the shortest prefix of the candidates whose sum exceeds `prefix_usage`. The
 * target that reduces the queue's share below the preemptor's share is in that prefix. */
static int64_t find_max_usage_in_prefix(const ClusterQueue *queue, const ReclaimRequest *request,
                                        int64_t prefix_usage)
{
    int64_t max_usage = 0;
    for (const AdmittedWorkload *workload = workload_list_get_first_workload(queue->workloads);
         workload && prefix_usage >= 0; workload = workload->next_workload) {
        const FlavorResourceQuantities *usage = &workload->admission.usage;
        if (usage->flavor_resources[request->resource] != request->flavor_resource)
            continue;
        max_usage = MAX(max_usage, usage->amounts[request->resource]);
        prefix_usage -= usage->amounts[request->resource];
    }
    return max_usage;
}

/* An upper bound on the amount that can be reclaimed from `borrower`. A queue's workloads are
 * preempted while its share exceeds the preemptor's share, and the last target may reduce the
 * queue's share below that value. A bound above `shortfall` is not tightened. */
static int64_t get_max_reclaimable_amount(const PreemptionBounds *bounds,
                                          const RankedChild *borrower,
                                          const ReclaimRequest *request, int64_t shortfall)
{
    const ResourceNode *node = borrower->node;
    const ResourceQuota *quota = &node->quotas[request->flavor_resource];
    int64_t max_amount = MAX(quota->usage - quota->local_quota, 0);
    const ClusterQueue *queue = scheduler_cache_find_queue(bounds->cache, node->index);
    if (!queue)
        return max_amount;
    if (request->policy != KUEUE_PREEMPT_ANY) {
        const int64_t *preemptible_usage =
            get_preemptible_usage(queue, request->policy, request->priority);
        max_amount = preemptible_usage ? MIN(max_amount, preemptible_usage[request->resource]) : 0;
    }
    int64_t excess = resource_quota_get_excess(quota);
    if (!max_amount || is_target_through_other_resources(node, request, excess))
        return max_amount;
    bool has_share = request->min_share > 0;
    if (has_share && borrower->share == request->min_share)
        return 0;
    if (has_share && request->is_share_exact && node->borrowing_count == 1 && !queue->afs)
        return simulate_fair_strategies(&bounds->fair_sharing, borrower, queue, request);
    double protected_amount =
        has_share ? (double)excess * (request->min_share / borrower->share) : 0;
    int64_t unprotected_amount = excess - (int64_t)(protected_amount * (1 - 1e-9));
    bool follows_list_order = has_share && request->policy == KUEUE_PREEMPT_ANY && !queue->afs;
    int64_t max_last_target_usage =
        follows_list_order && unprotected_amount < shortfall
            ? find_max_usage_in_prefix(queue, request, unprotected_amount)
            : workload_list_get_max_usage(queue->workloads, request->resource);
    return MIN(max_amount, unprotected_amount - 1 + max_last_target_usage);
}

/* Sums get_max_reclaimable_amount() over the siblings of `node`, until the sum reaches `shortfall`.
 */
static inline int64_t sum_reclaimable_sibling_usage(const PreemptionBounds *bounds,
                                                    const ResourceNode *node,
                                                    const ReclaimRequest *request,
                                                    int64_t shortfall)
{
    int64_t total_amount = 0;
    for (const RankedChild *sibling = borrower_ranking_get_children(bounds->ranking, node->parent);
         sibling->share >= request->min_share && total_amount < shortfall; sibling++)
        if (sibling->node != node)
            total_amount +=
                get_max_reclaimable_amount(bounds, sibling, request, shortfall - total_amount);
    return total_amount;
}

/* Propagates `request` through `node`, which is the node of `queue` or an ancestor other than the
 * root. */
static inline void propagate_request(const PreemptionBounds *bounds, const ClusterQueue *queue,
                                     const ResourceNode *node, ReclaimRequest *request)
{
    const ResourceQuota *quota = &node->quotas[request->flavor_resource];
    int64_t delta = request->min_usage_delta, excess = resource_quota_get_excess(quota) + delta;
    request->exceeds_borrowing_limit =
        excess - request->max_local_available > quota->borrowing_limit;
    request->compares_shares &= node != queue->node || excess > 0;
    request->max_local_available += MAX(quota->local_quota - quota->usage - delta, 0);
    request->min_usage_delta = resource_quota_get_parent_delta(quota, delta);
    request->min_share =
        request->compares_shares ? compute_resource_share(node, request->resource, excess) : 0;
    if (excess <= 0 || is_fair_sharing_enabled(&bounds->fair_sharing))
        request->policy = queue->spec->reclaim_within_cohort;
}

/* A lower bound on the share of `queue` due to the requests for resources other than
 * `excluded_resource`. `queue` must have one flavor per resource group. */
static double compute_share_of_other_requests(const ClusterQueue *queue,
                                              const MinRequests *requests,
                                              KueueResource excluded_resource)
{
    double max_share = 0;
    FOR_EACH (group, queue->resource_groups) {
        if (!group->flavors.count)
            continue;
        const int32_t *flavor_resources = group->flavors.data[0].flavor_resources;
        FOR_EACH_RESOURCE (resource, group->covered_resources & ~(1U << excluded_resource)) {
            int64_t amount = requests->amounts[resource];
            int64_t excess = resource_node_get_excess(queue->node, flavor_resources[resource]);
            double share =
                compute_resource_share(queue->node, resource, amount > 0 ? excess + amount : 0);
            max_share = MAX(max_share, share);
        }
    }
    return max_share;
}

void preemption_bounds_init_request(const PreemptionBounds *bounds, const ClusterQueue *queue,
                                    const MinRequests *net_requests, KueueResource resource,
                                    int32_t flavor_resource, ReclaimRequest *request)
{
    const KueueClusterQueue *spec = queue->spec;
    *request =
        (ReclaimRequest){.min_usage_delta = net_requests->amounts[resource],
                         .resource = resource,
                         .flavor_resource = flavor_resource,
                         .priority = net_requests->priority,
                         .policy = MIN(spec->reclaim_within_cohort, spec->borrow_within_cohort),
                         .compares_shares = is_fair_sharing_enabled(&bounds->fair_sharing)};
    if (queue->node->parent)
        propagate_request(bounds, queue, queue->node, request);
    if (request->min_share > 0 && !queue->needs_preemption_oracle) {
        double share = compute_share_of_other_requests(queue, net_requests, resource);
        request->min_share = MAX(request->min_share, share);
    }
}

/* `node` is the root, or the child of the root that `request` was last propagated through. */
static inline bool may_satisfy_request_at_root(const PreemptionBounds *bounds,
                                               const ResourceNode *node,
                                               const ReclaimRequest *request)
{
    if (request->exceeds_borrowing_limit)
        return false;
    const ResourceNode *root = node->parent ? node->parent : node;
    int64_t shortfall = resource_node_get_excess(root, request->flavor_resource) +
                        request->min_usage_delta - request->max_local_available;
    return shortfall <= 0 ||
           (node != root && request->policy != KUEUE_PREEMPT_NEVER &&
            sum_reclaimable_sibling_usage(bounds, node, request, shortfall) >= shortfall);
}

/* Ascends the tree, assuming at each cohort that all reclaimable usage is reclaimed. */
static inline bool may_satisfy_request_in_nested_cohort(const PreemptionBounds *bounds,
                                                        const ClusterQueue *queue,
                                                        ReclaimRequest request)
{
    const ResourceNode *node = queue->node;
    while (node->depth > 1 && !request.exceeds_borrowing_limit) {
        if (request.policy != KUEUE_PREEMPT_NEVER)
            request.min_usage_delta -=
                sum_reclaimable_sibling_usage(bounds, node, &request, INFINITE_QUANTITY);
        node = node->parent;
        propagate_request(bounds, queue, node, &request);
    }
    return may_satisfy_request_at_root(bounds, node, &request);
}

bool preemption_bounds_may_satisfy_request(const PreemptionBounds *bounds,
                                           const ClusterQueue *queue, const ReclaimRequest *request)
{
    return queue->node->depth > 1 ? may_satisfy_request_in_nested_cohort(bounds, queue, *request)
                                  : may_satisfy_request_at_root(bounds, queue->node, request);
}
