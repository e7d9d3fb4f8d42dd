/* The `teams` section. */
#pragma once

#include "sim/config/scenario/parser.h"

extern const Setting TEAM_SETTINGS[];

/* Creates the teams in `config`, followed by the teams that appear only in the trace. Also builds
 * the zones, applies `parser->limit_changes`, and validates the limits of teams and classes. */
bool scenario_parse_teams(ScenarioParser *parser, ConfigNode *config);
