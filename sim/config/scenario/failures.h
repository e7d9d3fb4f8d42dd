/* `cluster.failures`: either a FailureModel, which the engine samples, or a log that is converted
 * to outage events. */
#pragma once

#include "sim/config/scenario/parser.h"

extern const Setting RANDOM_FAILURE_SETTINGS[], FAILURE_LOG_SETTINGS[];

bool scenario_parse_failures(ScenarioParser *parser, ConfigNode *config);
