/* Generates the node pools of a scenario that specifies no nodes. */
#pragma once

#include "policies/kueue/manifests/policy.h"

/* Returns whether `cluster_section` is a map that specifies no nodes. */
bool cluster_section_needs_pools(const ConfigNode *cluster_section);

/* Sets `pools` in `cluster_section` from the schedulable Node objects that have GPUs. Without any
 * of those Nodes, derives the pools from the nominal quotas and sets
 * `policy->config.is_quota_only`. */
[[nodiscard]] bool kueue_generate_pools(KueuePolicy *policy, ConfigNode *cluster_section,
                                        Scenario *diagnostics, Error *error);
