/* Parses Slurm's topology.conf, for the tree and block topologies. */
#pragma once

#include "sim/config/topology/topology_graph.h"

/* Modifies `text`. `graph` must be empty, apart from its `file`. */
[[nodiscard]] bool slurm_topology_parse(char *text, HostFilter filter, TopologyGraph *graph,
                                        Error *error);
