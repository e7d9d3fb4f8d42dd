/* Detects the format of a topology file, and parses it. */
#pragma once

#include "sim/config/topology/topology_graph.h"

/* Parses a Slurm topology.conf or the output of ibnetdiscover. Modifies `text`. `file` is the path
 * for error messages. Clear `graph` even on failure. */
[[nodiscard]] bool topology_file_parse(char *text, const char *file, HostFilter filter,
                                       TopologyGraph *graph, Error *error);
