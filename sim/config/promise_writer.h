/* Converts a promise back to configuration. */
#pragma once

#include "sim/config/tree/config_tree.h"
#include "sim/model/scenario.h"

/* Returns an item for a scenario's `promises` list, {kind: {...}}, that parses to `promise`. */
ConfigNode *promise_to_config(const Scenario *scenario, const Promise *promise);
