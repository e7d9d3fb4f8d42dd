/* The `events` section: outages, bursts, added nodes and limit changes. */
#pragma once

#include "sim/config/scenario/parser.h"

extern const Setting EVENT_SETTINGS[];

/* Applies all events except `set` events, which are deferred to `parser->limit_changes`. */
bool scenario_parse_events(ScenarioParser *parser, ConfigNode *config);
