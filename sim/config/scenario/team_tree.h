/* The team hierarchy, and the limits derived from it: parents' quotas, and weights. */
#pragma once

#include "sim/config/scenario/team_build_state.h"

/* Links teams to their parents. A team without `pools` inherits the pools of its nearest ancestor.
 */
bool team_tree_build(ScenarioParser *parser, TeamBuildState *team_states);
/* Adds each team's quota to its parent's, unless the parent has an explicit quota, and derives the
 * weights. Must be called after `set` events are applied, so that the sums include their overrides.
 */
bool team_tree_derive_limits(ScenarioParser *parser, const TeamBuildState *team_states);
