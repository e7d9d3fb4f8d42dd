/* The unallocated resources and the availability of each node. */
#pragma once

#include "sim/engine/outage_schedule.h"
#include "sim/engine/run_state.h"

typedef struct {
    Resources free_resources;
    int32_t outage_count; /* overlapping outages, plus 1 until the node joins */
    bool is_marked;       /* scratch, false between uses */
} NodeStatus;

typedef struct {
    RunState *run;
    NodeStatus *statuses; /* by node */
    /* Unallocated GPUs, by the state of their node. */
    int64_t idle_gpus;        /* up */
    int64_t unavailable_gpus; /* down or not yet joined */
    int64_t unjoined_gpus;    /* not yet joined */
} NodeTable;

/* Initialises `nodes` with every node up and entirely free. */
void node_table_init(NodeTable *nodes, RunState *run);
void node_table_clear(NodeTable *nodes);

static inline bool node_table_is_up(const NodeTable *nodes, int32_t node)
{
    return !nodes->statuses[node].outage_count;
}

/* Allocates `allocation` if `sign` is 1, and releases it if `sign` is -1. */
void node_table_allocate(NodeTable *nodes, const Allocation *allocation, int32_t sign);

/* Marks the nodes that join after time 0 as down, and notifies the scheduler of each. */
void node_table_disable_unjoined(NodeTable *nodes);
/* Notifies the scheduler of each node whose availability changes, and records a new outage. Does
 * not affect the jobs on the nodes. */
void node_table_apply_transition(NodeTable *nodes, const NodeTransition *transition);
