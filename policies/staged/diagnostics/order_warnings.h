/* Warnings about the settings of the order stage. `root` is the scenario's tree, in which the
 * policy is already expanded. The functions add to the warnings of `scenario`. */
#pragma once

#include "policies/staged/staged_policy.h"

/* Warns if the warm-up is too short for the order's usage window or half-life. */
void check_order_warm_up(const StagedPolicy *policy, const ConfigNode *root, Scenario *scenario);

/* Warns of each fair-share weight that is too small to do more than break ties. */
void check_order_weights(const StagedPolicy *policy, const ConfigNode *root, Scenario *scenario);
