/* The dominant resource share of a ClusterQueue or Cohort under fair sharing: the maximum, over all
 * resources, of borrowed / lendable in thousandths, divided by the node's weight. */
#pragma once

#include "policies/kueue/scheduler/cache/resource_node.h"

typedef struct {
    double value;
    bool is_borrowing; /* in any flavor resource of the added or removed usage */
} DominantResourceShare;

static inline bool is_fair_sharing_enabled(const KueueFairSharing *fair_sharing)
{
    return fair_sharing->strategy_count > 0;
}

/* The share of `node` in one resource if it borrowed `borrowed_amount` of that resource. */
static inline double compute_resource_share(const ResourceNode *node, KueueResource resource,
                                            int64_t borrowed_amount)
{
    if (borrowed_amount <= 0 || node->lendable_amounts[resource] <= 0)
        return 0;
    return (double)borrowed_amount * 1000.0 / node->lendable_amounts[resource] / node->fair_weight;
}

static inline double get_dominant_resource_share(ResourceNode *node)
{
    if (node->is_share_stale) {
        node->is_share_stale = false;
        node->cached_share = 0;
        FOR_EACH_RESOURCE (resource, node->tree_resources) {
            double share = compute_resource_share(node, resource, node->borrowed_amounts[resource]);
            node->cached_share = MAX(node->cached_share, share);
        }
    }
    return node->cached_share;
}

/* The share that `node`, which is `leaf` or one of its ancestors, would have after
 * resource_node_update_usage(leaf, usage, sign). */
static inline DominantResourceShare
simulate_dominant_resource_share(const ResourceNode *node, const ResourceNode *leaf,
                                 const FlavorResourceQuantities *usage, int32_t sign)
{
    DominantResourceShare dominant_share = {};
    FOR_EACH_RESOURCE (resource, node->tree_resources) {
        int64_t borrowed_amount = node->borrowed_amounts[resource];
        if (usage->resources & 1U << resource) {
            int32_t flavor_resource = usage->flavor_resources[resource];
            int64_t delta = sign * usage->amounts[resource];
            for (const ResourceNode *child = leaf; child != node; child = child->parent)
                delta = resource_quota_get_parent_delta(&child->quotas[flavor_resource], delta);
            int64_t excess = resource_node_get_excess(node, flavor_resource);
            borrowed_amount += MAX(excess + delta, 0) - MAX(excess, 0);
            dominant_share.is_borrowing |= excess + delta > 0;
        }
        double share = compute_resource_share(node, resource, borrowed_amount);
        dominant_share.value = MAX(dominant_share.value, share);
    }
    return dominant_share;
}

/* An integer below 2^63 with the same order as `share`, which must not be negative. */
static inline uint64_t get_share_sort_key(double share)
{
    uint64_t bits;
    memcpy(&bits, &share, sizeof bits);
    return bits;
}
