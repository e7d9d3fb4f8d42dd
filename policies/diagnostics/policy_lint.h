/* Static analysis of a policy together with its scenario. */
#pragma once

#include "policies/diagnostics/policy_capabilities.h"
#include "sim/config/tree/config_tree.h"

/* Adds to `scenario` a warning for each problem that can be detected without a run. `root` is the
 * scenario's tree with the policy expanded, and provides the location of each warning. */
void lint_policy(const PolicyCapabilities *capabilities, const ConfigNode *root,
                 Scenario *scenario);

/* Returns the maximum GPUs that `team` can hold, given its nodes, its ceilings and the policy. */
int32_t compute_team_max_gpus(const PolicyCapabilities *capabilities, const Scenario *scenario,
                              int32_t team);
