/* Adapts the teams, classes and jobs of a parsed scenario to Kueue's semantics. */
#pragma once

#include "policies/kueue/manifests/policy.h"

/* Copies each ClusterQueue's weight, lending limit and queueing strategy to its team. Overrides or
 * reports the settings that Kueue has no equivalent for. `policy->routes` must be built. */
void kueue_adapt_scenario(const KueuePolicy *policy, const ConfigNode *root, Scenario *scenario);
