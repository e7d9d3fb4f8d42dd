/* Detects limits of teams and classes that conflict with each other or exceed the cluster. */
#pragma once

#include "sim/config/scenario/team_build_state.h"

/* Checks the limits at each timestamp at which a limit changes. A constant floor above a constant
 * ceiling is an error; every other conflict is a warning. */
bool validate_limits(ScenarioParser *parser, const TeamBuildState *team_states);
