/* Partitions the nodes into zones, and determines which zones each team may use. */
#pragma once

#include "sim/config/scenario/team_build_state.h"

/* Assigns owned nodes, and fills Cluster.zones, Team.zones and the GPU counts in `team_states`. */
bool zones_build(ScenarioParser *parser, TeamBuildState *team_states);
