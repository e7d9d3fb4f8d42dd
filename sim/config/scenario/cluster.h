/* The `cluster` section: pools, nodes and the fabric. */
#pragma once

#include "sim/config/scenario/parser.h"

extern const Setting CLUSTER_SETTINGS[];

/* Does not parse `cluster.failures` or `cluster.storage`, which depend on the jobs. */
bool scenario_parse_cluster(ScenarioParser *parser, ConfigNode *config);
