/* Parses the output of ibnetdiscover: one record per switch or adapter or, with -p, one line per
 * port. */
#pragma once

#include "sim/config/topology/topology_graph.h"

/* Modifies `text`. `graph` must be empty, apart from its `file`. */
[[nodiscard]] bool ibnetdiscover_parse(char *text, HostFilter filter, TopologyGraph *graph,
                                       Error *error);
