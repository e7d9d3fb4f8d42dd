/* Converts the `service` sources of `trace` into replica jobs. */
#pragma once

#include "sim/config/scenario/parser.h"

/* Adds one job for each interval in which a service's demand curve stays at or above a replica
 * count. Must be called after loading the other jobs, which determine the default duration. */
bool scenario_parse_services(ScenarioParser *parser, ConfigNode *trace);
