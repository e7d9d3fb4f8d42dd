/* The `classes` section. */
#pragma once

#include "sim/config/scenario/parser.h"

extern const Setting CLASS_SETTINGS[];

/* Creates, in order, the built-in classes, the classes in `config`, and the classes that appear
 * only in the trace. A job without a priority inherits the priority of its class. */
bool scenario_parse_classes(ScenarioParser *parser, ConfigNode *config);
