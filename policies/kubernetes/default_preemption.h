/* The DefaultPreemption plugin: selects a node for an unschedulable pod, and the victims on that
 * node. */
#pragma once

#include "policies/kubernetes/node_cache.h"

/* Zero-initialised memory is a valid value. */
typedef struct {
    Pods victims;           /* on the last selected node, by descending priority */
    Pods candidate_victims; /* scratch buffer for the node being evaluated */
} DefaultPreemption;

void default_preemption_clear(DefaultPreemption *preemption);

/* Returns the node on which `pod` should preempt and sets `preemption->victims`, or returns NONE.
 * `pod` must not be feasible on any node without preemption. */
int32_t default_preemption_select_node(DefaultPreemption *preemption, const KubeNodeCache *cache,
                                       const Pod *pod);
