/* Quota, usage and borrowing of a ClusterQueue or a Cohort. The functions are inline because every
 * step of a preemption search calls them. */
#pragma once

#include "policies/kueue/scheduler/resources.h"

/* A node's state for one flavor resource. */
typedef struct {
    int64_t usage;               /* of a cohort: its children's usage above their local quotas */
    int64_t subtree_quota;       /* nominalQuota plus the quota that the children lend */
    int64_t local_quota;         /* the part of `subtree_quota` that lendingLimit withholds */
    int64_t borrowing_limit;     /* INFINITE_QUANTITY if absent */
    int64_t potential_available; /* the available quota if the whole tree had no usage */
} ResourceQuota;

typedef struct ResourceNode ResourceNode;
typedef ARRAY(ResourceNode *) ResourceNodes;

struct ResourceNode {
    ResourceQuota *quotas; /* by flavor resource */
    ResourceNode *parent;  /* nullptr for a root */
    /* The number of flavor resources whose usage exceeds the subtree quota; 0 for a root. */
    int32_t borrowing_count;
    bool is_share_stale;
    double cached_share;                            /* see dominant_resource_share.h */
    int64_t borrowed_amounts[KUEUE_RESOURCE_COUNT]; /* summed over the flavors */
    /* the parent's `potential_available`, summed over the flavors */
    double lendable_amounts[KUEUE_RESOURCE_COUNT];
    double fair_weight;         /* positive */
    ResourceSet tree_resources; /* the resources that any node of the tree covers */
    int32_t index;              /* in CohortHierarchy.nodes */
    int32_t tree_index;         /* in CohortHierarchy.trees */
    int32_t height, depth;      /* 0 for a leaf and for a root, respectively */
    ResourceNodes children;     /* excludes inactive ClusterQueues */
};

/* The borrowed amount if positive; otherwise the unused subtree quota, negated. */
static inline int64_t resource_quota_get_excess(const ResourceQuota *quota)
{
    return quota->usage - quota->subtree_quota;
}

static inline int64_t resource_quota_get_local_available(const ResourceQuota *quota)
{
    return MAX(quota->local_quota - quota->usage, 0);
}

/* The change in the parent's usage if this node's usage changes by `delta`. */
static inline int64_t resource_quota_get_parent_delta(const ResourceQuota *quota, int64_t delta)
{
    int64_t usage_in_parent = quota->usage - quota->local_quota;
    return MAX(usage_in_parent + delta, 0) - MAX(usage_in_parent, 0);
}

static inline int64_t resource_node_get_excess(const ResourceNode *node, int32_t flavor_resource)
{
    return resource_quota_get_excess(&node->quotas[flavor_resource]);
}

/* Adds (`sign` 1) or removes (`sign` -1) `usage` at `leaf`, and updates its ancestors. */
static inline void resource_node_update_usage(ResourceNode *leaf,
                                              const FlavorResourceQuantities *usage, int32_t sign)
{
    FOR_EACH_RESOURCE (resource, usage->resources) {
        int32_t flavor_resource = usage->flavor_resources[resource];
        int64_t delta = sign * usage->amounts[resource];
        ResourceNode *node = leaf;
        for (; node->parent; node = node->parent) {
            ResourceQuota *quota = &node->quotas[flavor_resource];
            int64_t old_excess = resource_quota_get_excess(quota), new_excess = old_excess + delta;
            int64_t parent_delta =
                quota->local_quota ? resource_quota_get_parent_delta(quota, delta) : delta;
            quota->usage += delta;
            delta = parent_delta;
            if (old_excess <= 0 && new_excess <= 0)
                continue;
            node->borrowed_amounts[resource] += MAX(new_excess, 0) - MAX(old_excess, 0);
            node->borrowing_count += (new_excess > 0) - (old_excess > 0);
            node->is_share_stale = true;
        }
        node->quotas[flavor_resource].usage += delta;
    }
}

/* The quota that `node` can still use, including the amount that it can borrow within the borrowing
 * and lending limits. Negative after overadmission. */
static inline int64_t resource_node_get_available_quota(const ResourceNode *node,
                                                        int32_t flavor_resource)
{
    int64_t local_available_quota = 0, available_quota = INFINITE_QUANTITY;
    for (; node->parent; node = node->parent) {
        const ResourceQuota *quota = &node->quotas[flavor_resource];
        available_quota = MIN(available_quota, local_available_quota + quota->borrowing_limit -
                                                   resource_quota_get_excess(quota));
        local_available_quota += resource_quota_get_local_available(quota);
    }
    return MIN(available_quota,
               local_available_quota - resource_node_get_excess(node, flavor_resource));
}

static inline bool resource_node_fits_with_borrowing(const ResourceNode *node,
                                                     const FlavorResourceQuantities *requests)
{
    FOR_EACH_RESOURCE (resource, requests->resources)
        if (requests->amounts[resource] >
            resource_node_get_available_quota(node, requests->flavor_resources[resource]))
            return false;
    return true;
}

static inline bool resource_node_fits_in_quota(const ResourceNode *node,
                                               const FlavorResourceQuantities *requests)
{
    FOR_EACH_RESOURCE (resource, requests->resources)
        if (requests->amounts[resource] >
            -resource_node_get_excess(node, requests->flavor_resources[resource]))
            return false;
    return true;
}

/* Whether `node` borrows any of `resources`, in the flavors of `requests`. */
static inline bool resource_node_is_borrowing(const ResourceNode *node,
                                              const FlavorResourceQuantities *requests,
                                              ResourceSet resources)
{
    FOR_EACH_RESOURCE (resource, node->borrowing_count ? resources : 0)
        if (resource_node_get_excess(node, requests->flavor_resources[resource]) > 0)
            return true;
    return false;
}

/* The lowest of `node` and its ancestors whose subtree quota fits an additional `amount`, or the
 * root if none does. The height of the result is the borrowing level of the request. */
static inline const ResourceNode *
resource_node_find_lowest_fitting_subtree(const ResourceNode *node, int32_t flavor_resource,
                                          int64_t amount)
{
    for (; node->parent && resource_node_get_excess(node, flavor_resource) + amount > 0;
         node = node->parent)
        amount -= resource_quota_get_local_available(&node->quotas[flavor_resource]);
    return node;
}
