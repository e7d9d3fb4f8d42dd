/* Default quotas for teams without an explicit quota. */
#pragma once

#include "sim/config/scenario/team_build_state.h"

/* Divides the GPUs that no explicit quota covers among the teams without an explicit quota, in
 * proportion to the GPU time of each team's jobs. `location` is the location of the `teams`
 * section. */
bool assign_default_quotas(ScenarioParser *parser, const TeamBuildState *team_states,
                           FileLocation location);
