/* Derives the promises that a policy implies, for a scenario that specifies none. `root` is the
 * scenario's tree with the policy expanded, and provides the location of each promise. */
#pragma once

#include "policies/diagnostics/policy_capabilities.h"
#include "sim/config/tree/config_tree.h"

/* Adds to `scenario` the promises about limits, preemption and starvation. */
void add_implied_promises(const PolicyCapabilities *capabilities, const ConfigNode *root,
                          Scenario *scenario);
/* Adds only the promises about floors, quotas, ceilings and budgets. */
void add_implied_limit_promises(const PolicyCapabilities *capabilities, const ConfigNode *root,
                                Scenario *scenario);
