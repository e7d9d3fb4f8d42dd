/* Derives the promises that a Kueue configuration implies. */
#pragma once

#include "policies/kueue/config.h"
#include "sim/config/tree/config_node.h"

/* Implements PolicyDiagnostics.imply_promises. Kueue does not guarantee freedom from
 * starvation or lost work, so starvation and lost-work promises are never implied. */
void kueue_derive_implied_promises(const KueueConfig *config, const ConfigNode *root,
                                   Scenario *scenario);
