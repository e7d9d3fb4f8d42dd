/* Node selection without a topology: best fit among the ranges of consecutive candidates. */
#pragma once

#include "policies/slurm/controller/select/eval_nodes.h"

typedef struct {
    int32_t first_node, node_count;
} ConsecRange;

/* Completes the selection from the candidates, which must number at least
 * eval_nodes_count_remaining_nodes. `ranges` is scratch space with one element for each node. */
void eval_nodes_consec(NodeEval *eval, ConsecRange *ranges);
/* Returns the first node that has no neighbour in `node_bitmap`, or NONE. An isolated node is the
 * best fit for a single-node job. */
int32_t eval_nodes_find_isolated_node(const Bitstring *node_bitmap);
