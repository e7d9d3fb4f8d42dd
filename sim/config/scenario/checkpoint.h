/* The `checkpoint` section and `cluster.storage`. */
#pragma once

#include "sim/config/scenario/parser.h"

extern const Setting CHECKPOINT_SETTINGS[], STORAGE_SETTINGS[];

/* The jobs and the failure rate must already be known. */
bool scenario_parse_checkpoint(ScenarioParser *parser, ConfigNode *config, ConfigNode *storage);
