/* `cluster.fabric`: the interconnect, and the assignment of nodes to switches. */
#pragma once

#include "sim/config/scenario/parser.h"

extern const Setting FABRIC_SETTINGS[];

/* Parses `cluster.fabric` and `cluster.topology`, and assigns switches to the initial nodes. */
bool scenario_parse_fabric(ScenarioParser *parser, ConfigNode *config, ConfigNode *topology);
/* Assigns switches to the nodes from index `first_node` onwards. Unless `first_node` is 0, those
 * nodes must all be in one pool. */
void fabric_assign_switches(ScenarioParser *parser, int32_t first_node);
