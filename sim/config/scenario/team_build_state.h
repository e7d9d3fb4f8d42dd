/* Temporary data about a team while its parents, zones, quota and weight are derived. */
#pragma once

#include "sim/config/scenario/parser.h"

/* An array of TeamBuildState is indexed like Scenario.teams. */
typedef struct {
    const ConfigNode *config; /* nullptr if the team appears only in the trace */
    FileLocation location;
    IndexArray pools; /* the team's allowed pools; empty: all */
    int32_t owned_node_count;
    int32_t initial_gpus;    /* on the team's usable nodes, excluding `add` events */
    int32_t total_gpus;      /* on the team's usable nodes, including `add` events */
    bool has_explicit_quota; /* the team specifies `quota` or `nodes` */
    bool descendant_has_budget;
} TeamBuildState;
