/* The trees of Cohorts whose leaves are ClusterQueues, built from the configuration. */
#pragma once

#include "policies/kueue/scheduler/cache/resource_node.h"

/* A ClusterQueue that has no cohort is a tree by itself. */
typedef struct {
    ResourceNode *root;
    /* By flavor resource, ascending: flavor * KUEUE_RESOURCE_COUNT + resource. */
    IndexArray flavor_resource_keys;
    IndexArray cluster_queues; /* ascending indices */
    bool has_nested_cohorts;
} CohortTree;

typedef struct {
    ARRAY(ResourceNode) nodes; /* the ClusterQueues, then the Cohorts, in configuration order */
    ARRAY(CohortTree) trees;
} CohortHierarchy;

void cohort_hierarchy_init(CohortHierarchy *hierarchy, const KueueConfig *config);
void cohort_hierarchy_clear(CohortHierarchy *hierarchy);

/* Returns NONE if no node of `tree` has a quota for `resource` in `flavor`. */
int32_t cohort_tree_find_flavor_resource(const CohortTree *tree, int32_t flavor,
                                         KueueResource resource);
