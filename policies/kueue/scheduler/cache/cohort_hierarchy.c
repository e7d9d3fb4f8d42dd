#include "policies/kueue/scheduler/cache/cohort_hierarchy.h"

/* Replaces a weight of 0. Any share divided by this weight exceeds all shares with a positive
 * weight, and division by a power of two preserves the exact order among zero-weight shares. */
constexpr double MIN_FAIR_WEIGHT = 0x1p-600;

static int32_t make_flavor_resource_key(int32_t flavor, KueueResource resource)
{
    return flavor * KUEUE_RESOURCE_COUNT + (int32_t)resource;
}

static int32_t find_key_lower_bound(const CohortTree *tree, int32_t key)
{
    const IndexArray *keys = &tree->flavor_resource_keys;
    return LOWER_BOUND(i, 0, keys->count, keys->data[i] < key);
}

int32_t cohort_tree_find_flavor_resource(const CohortTree *tree, int32_t flavor,
                                         KueueResource resource)
{
    const IndexArray *keys = &tree->flavor_resource_keys;
    int32_t key = make_flavor_resource_key(flavor, resource),
            key_index = find_key_lower_bound(tree, key);
    return key_index < keys->count && keys->data[key_index] == key ? key_index : NONE;
}

static const KueueResourceGroups *get_resource_groups(const KueueConfig *config,
                                                      const ResourceNode *node)
{
    int32_t cohort_index = node->index - config->cluster_queues.count;
    return cohort_index < 0 ? &config->cluster_queues.data[node->index].resource_groups
                            : &config->cohorts.data[cohort_index].resource_groups;
}

static void link_nodes(CohortHierarchy *hierarchy, const KueueConfig *config)
{
    ResourceNode *cohort_nodes = hierarchy->nodes.data + config->cluster_queues.count;
    for (int32_t node_index = 0; node_index < hierarchy->nodes.count; node_index++) {
        ResourceNode *node = &hierarchy->nodes.data[node_index];
        const KueueClusterQueue *queue =
            node < cohort_nodes ? &config->cluster_queues.data[node_index] : nullptr;
        const KueueCohort *cohort = queue ? nullptr : &config->cohorts.data[node - cohort_nodes];
        int32_t parent_index = queue ? queue->cohort : cohort->parent;
        double fair_weight = queue ? queue->fair_weight : cohort->fair_weight;
        node->index = node_index;
        node->fair_weight = MAX(fair_weight, MIN_FAIR_WEIGHT);
        node->parent = parent_index == NONE ? nullptr : &cohort_nodes[parent_index];
        if (node->parent && !(queue && queue->inactive_reason))
            ARRAY_PUSH(node->parent->children, node);
    }
}

/* Returns all nodes, with each parent before its children. The caller frees the array. */
static ResourceNodes list_nodes_top_down(const CohortHierarchy *hierarchy,
                                         const KueueConfig *config)
{
    ResourceNodes nodes = {};
    FOR_EACH (node, hierarchy->nodes)
        if (!node->parent)
            ARRAY_PUSH(nodes, node);
    for (int32_t i = 0; i < nodes.count; i++)
        FOR_EACH (child, nodes.data[i]->children)
            ARRAY_PUSH(nodes, *child);
    for (int32_t i = 0; i < config->cluster_queues.count; i++)
        if (config->cluster_queues.data[i].inactive_reason && hierarchy->nodes.data[i].parent)
            ARRAY_PUSH(nodes, &hierarchy->nodes.data[i]);
    return nodes;
}

static void add_flavor_resources(CohortTree *tree, const KueueResourceGroups *groups)
{
    FOR_EACH (group, *groups)
        FOR_EACH (quotas, group->flavors)
            for (KueueResource resource = 0; resource < KUEUE_RESOURCE_COUNT; resource++) {
                if (!group->covered_resources[resource] ||
                    cohort_tree_find_flavor_resource(tree, quotas->flavor, resource) != NONE)
                    continue;
                int32_t key = make_flavor_resource_key(quotas->flavor, resource);
                int32_t key_index = find_key_lower_bound(tree, key);
                ARRAY_INSERT(tree->flavor_resource_keys, key_index, key);
            }
}

/* The parent of `node` must already belong to a tree. */
static void add_node_to_tree(CohortHierarchy *hierarchy, const KueueConfig *config,
                             ResourceNode *node)
{
    node->tree_index = node->parent ? node->parent->tree_index : hierarchy->trees.count;
    node->depth = node->parent ? node->parent->depth + 1 : 0;
    if (!node->parent)
        ARRAY_PUSH(hierarchy->trees, ((CohortTree){.root = node}));
    CohortTree *tree = &hierarchy->trees.data[node->tree_index];
    tree->has_nested_cohorts |= node->depth > 1;
    add_flavor_resources(tree, get_resource_groups(config, node));
}

/* The children of `node` must already have added the quota that they lend. */
static void add_nominal_quotas(ResourceNode *node, const CohortTree *tree,
                               const KueueResourceGroups *groups)
{
    FOR_EACH (group, *groups)
        FOR_EACH (quotas, group->flavors)
            for (KueueResource resource = 0; resource < KUEUE_RESOURCE_COUNT; resource++) {
                if (!group->covered_resources[resource])
                    continue;
                KueueQuota quota_spec = quotas->quotas[resource];
                ResourceQuota *quota =
                    &node->quotas[cohort_tree_find_flavor_resource(tree, quotas->flavor, resource)];
                quota->subtree_quota +=
                    MIN(quota_spec.nominal_quota, MAX_QUOTA - quota->subtree_quota);
                if (quota_spec.borrowing_limit != KUEUE_NO_LIMIT)
                    quota->borrowing_limit = MIN(quota_spec.borrowing_limit, MAX_QUOTA);
                if (quota_spec.lending_limit != KUEUE_NO_LIMIT)
                    quota->local_quota = MAX(quota->subtree_quota - quota_spec.lending_limit, 0);
            }
}

static void lend_quota_to_parent(const ResourceNode *node, const CohortTree *tree)
{
    ResourceNode *parent = node->parent;
    parent->height = MAX(parent->height, parent->children.count ? node->height + 1 : 0);
    for (int32_t i = 0; i < tree->flavor_resource_keys.count; i++) {
        int64_t lent_quota = node->quotas[i].subtree_quota - node->quotas[i].local_quota;
        parent->quotas[i].subtree_quota =
            MIN(parent->quotas[i].subtree_quota + lent_quota, MAX_QUOTA);
    }
}

/* Must be called for the parent of `node` first. */
static void compute_potential_available(ResourceNode *node, const CohortTree *tree)
{
    int64_t lendable_amounts[KUEUE_RESOURCE_COUNT] = {};
    for (int32_t i = 0; i < tree->flavor_resource_keys.count; i++) {
        KueueResource resource = tree->flavor_resource_keys.data[i] % KUEUE_RESOURCE_COUNT;
        ResourceQuota *quota = &node->quotas[i];
        node->tree_resources |= 1U << resource;
        quota->potential_available = quota->subtree_quota;
        if (!node->parent)
            continue;
        int64_t parent_potential_available = node->parent->quotas[i].potential_available;
        int64_t max_quota_with_borrowing =
            MIN(quota->subtree_quota + quota->borrowing_limit, MAX_QUOTA);
        lendable_amounts[resource] =
            MIN(lendable_amounts[resource] + parent_potential_available, INFINITE_QUANTITY);
        quota->potential_available =
            MIN(quota->local_quota + parent_potential_available, max_quota_with_borrowing);
    }
    for (int resource = 0; resource < KUEUE_RESOURCE_COUNT; resource++)
        node->lendable_amounts[resource] = (double)lendable_amounts[resource];
}

void cohort_hierarchy_init(CohortHierarchy *hierarchy, const KueueConfig *config)
{
    int32_t node_count = config->cluster_queues.count + config->cohorts.count;
    *hierarchy = (CohortHierarchy){.nodes = {NEW(ResourceNode, node_count), node_count, node_count},
                                   .trees = {NEW(CohortTree, node_count), 0, node_count}};
    link_nodes(hierarchy, config);
    ResourceNodes top_down_nodes = list_nodes_top_down(hierarchy, config);
    FOR_EACH (node, top_down_nodes)
        add_node_to_tree(hierarchy, config, *node);
    FOR_EACH (node, hierarchy->nodes) {
        CohortTree *tree = &hierarchy->trees.data[node->tree_index];
        if (node->index < config->cluster_queues.count)
            ARRAY_PUSH(tree->cluster_queues, node->index);
        node->quotas = g_new(ResourceQuota, tree->flavor_resource_keys.count);
        for (int32_t i = 0; i < tree->flavor_resource_keys.count; i++)
            node->quotas[i] = (ResourceQuota){.borrowing_limit = INFINITE_QUANTITY};
    }
    for (int32_t i = top_down_nodes.count - 1; i >= 0; i--) {
        ResourceNode *node = top_down_nodes.data[i];
        const CohortTree *tree = &hierarchy->trees.data[node->tree_index];
        add_nominal_quotas(node, tree, get_resource_groups(config, node));
        if (node->parent)
            lend_quota_to_parent(node, tree);
    }
    FOR_EACH (node, top_down_nodes)
        compute_potential_available(*node, &hierarchy->trees.data[(*node)->tree_index]);
    ARRAY_FREE(top_down_nodes);
}

void cohort_hierarchy_clear(CohortHierarchy *hierarchy)
{
    FOR_EACH (node, hierarchy->nodes) {
        g_free(node->quotas);
        ARRAY_FREE(node->children);
    }
    FOR_EACH (tree, hierarchy->trees) {
        ARRAY_FREE(tree->flavor_resource_keys);
        ARRAY_FREE(tree->cluster_queues);
    }
    ARRAY_FREE(hierarchy->nodes);
    ARRAY_FREE(hierarchy->trees);
}
