/* Adds nodes to the cluster. The caller assigns their switches afterwards. */
#pragma once

#include "sim/config/scenario/parser.h"

/* The only pool of a cluster that specifies no `pools`. */
#define DEFAULT_POOL_NAME "default"

/* Generates names from the pool's name and a counter. Errors are reported at `location`. */
bool cluster_add_numbered_nodes(ScenarioParser *parser, int32_t pool, int32_t node_count,
                                Millis join_time, FileLocation location);
/* Adds one node for each of `names`, with a join time of 0. */
bool cluster_add_named_nodes(ScenarioParser *parser, int32_t pool, const StringTable *names,
                             FileLocation location);
