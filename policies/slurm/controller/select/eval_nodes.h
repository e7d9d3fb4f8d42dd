/* The working state and the steps that the node selection algorithms share. */
#pragma once

#include "policies/slurm/slurm_config.h"
#include "sim/util/bitstring.h"

/* Under topology/block, each "switch" is a base block. */
typedef struct {
    const SlurmTopology *topology;
    int32_t node_count;
    ARRAY(Bitstring *) weight_bitmaps; /* the nodes of each distinct Weight, ascending by weight */
    ARRAY(Bitstring *) switch_bitmaps; /* by switch: the nodes under the switch */
    IndexArray *node_switches;         /* by node: the switches above the node */

    /* The selection in progress. */
    int32_t required_count;
    IndexArray selected_nodes;   /* has capacity for every node */
    Bitstring *candidate_bitmap; /* the nodes that may still be selected */
    int32_t *switch_node_counts; /* see eval_nodes_count_by_switch */
    Bitstring *scratch_bitmap;
    int64_t *switch_scratch; /* one value for each switch */
} NodeEval;

void eval_nodes_init(NodeEval *eval, const SlurmConfig *config);
void eval_nodes_clear(NodeEval *eval);

static inline int32_t eval_nodes_count_remaining_nodes(const NodeEval *eval)
{
    return eval->required_count - eval->selected_nodes.count;
}

/* Moves `node` from the candidates to the selected nodes. */
void eval_nodes_select_node(NodeEval *eval, int32_t node);
/* Selects the candidates under `switch_index` in order, until the selection is complete, and sets
 * that switch's node count to 0. */
void eval_nodes_select_under_switch(NodeEval *eval, int32_t switch_index);
/* Selects all candidates of each weight in ascending order, until the candidates of one weight can
 * complete the selection. Only the nodes of that weight remain candidates. */
void eval_nodes_select_lower_weights(NodeEval *eval);

/* Sets switch_node_counts to the number of nodes of `node_bitmap` under each switch. */
void eval_nodes_count_by_switch(NodeEval *eval, const Bitstring *node_bitmap);
/* Returns the index in weight_bitmaps of the lowest weight among the nodes in both `left_bitmap`
 * and `right_bitmap`, which must overlap. */
int32_t eval_nodes_find_lowest_weight(NodeEval *eval, const Bitstring *left_bitmap,
                                      const Bitstring *right_bitmap);
