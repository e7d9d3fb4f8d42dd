/* The score phase, with the plugins NodeResourcesFit and NodeResourcesBalancedAllocation. */
#pragma once

#include "policies/kubernetes/kube_settings.h"
#include "policies/kubernetes/node_cache.h"

/* Returns the feasible node with the highest score and, on a tie, the lowest index; or NONE. */
int32_t node_scoring_select_node(const KubeNodeCache *cache, const Pod *pod,
                                 ScoringStrategy strategy);
