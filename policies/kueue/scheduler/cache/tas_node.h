/* Node capacity as Kueue tracks it for topology-aware scheduling (TAS), and the assignment of a
 * workload's pods to nodes. */
#pragma once

#include "policies/kueue/config.h"

/* The pods of a workload, all of which have the same requests. */
typedef struct {
    int32_t count;
    int32_t level_label;    /* the requested topology level: an index in Trace.labels, or NONE */
    bool is_level_required; /* false: the level is only preferred */
    bool is_one_per_node;
    int64_t requests[KUEUE_RESOURCE_COUNT]; /* of one pod */
} PodSet;

typedef struct {
    int64_t free_capacity[KUEUE_RESOURCE_COUNT];
    const KueueNode *spec;
    int32_t index; /* in the cluster and in KueueConfig.nodes */
    bool is_down;
} TasNode;

typedef struct {
    TasNode *node;
    int32_t pod_count;
} TasNodeAssignment;

/* In ascending order of node index. Empty for a workload that does not use TAS. */
typedef ARRAY(TasNodeAssignment) TopologyAssignment;

/* The number of pods of `pod_set` that fit in `capacity`, which is indexed by resource. */
int64_t pod_set_count_fitting_pods(const PodSet *pod_set, const int64_t *capacity);

bool topology_assignment_fits(const TopologyAssignment *assignment, const PodSet *pod_set);
/* Subtracts (`sign` 1) or restores (`sign` -1) the free capacity of the assigned nodes. */
void topology_assignment_update_usage(const TopologyAssignment *assignment, const PodSet *pod_set,
                                      int32_t sign);
