/* The `measure` section: the time window that the metrics cover. */
#pragma once

#include "sim/config/scenario/parser.h"

extern const Setting MEASURE_SETTINGS[];

/* Sets Scenario.measure_from and measure_to, and writes the applied defaults into `config`. */
bool scenario_parse_measure(ScenarioParser *parser, ConfigNode *config);
