/* Assigns switches to the cluster's nodes from an explicit topology. */
#pragma once

#include "sim/config/scenario/parser.h"

/* Applies `fabric.file`, omitting the hosts in `ignore_list`. The remaining hosts must match the
 * cluster's nodes; a cluster with no nodes and one pool imports them instead. */
bool fabric_apply_topology_file(ScenarioParser *parser, const ConfigNode *file,
                                const ConfigNode *ignore_list);
/* Applies `cluster.topology`, which may include hosts outside the cluster, and omit nodes. */
bool fabric_apply_inline_topology(ScenarioParser *parser, ConfigNode *topology);
