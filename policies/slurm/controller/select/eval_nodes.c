#include "policies/slurm/controller/select/eval_nodes.h"

static int compare_node_weights(const void *left, const void *right, void *nodes)
{
    int64_t left_weight = ((const SlurmNode *)nodes)[*(const int32_t *)left].weight;
    int64_t right_weight = ((const SlurmNode *)nodes)[*(const int32_t *)right].weight;
    return (left_weight > right_weight) - (left_weight < right_weight);
}

static void build_weight_bitmaps(NodeEval *eval, SlurmNode *nodes)
{
    g_autofree int32_t *sorted_nodes = NEW(int32_t, eval->node_count);
    for (int32_t node = 0; node < eval->node_count; node++)
        sorted_nodes[node] = node;
    qsort_r(sorted_nodes, eval->node_count, sizeof *sorted_nodes, compare_node_weights, nodes);
    for (int32_t i = 0; i < eval->node_count; i++) {
        if (i == 0 || compare_node_weights(&sorted_nodes[i - 1], &sorted_nodes[i], nodes))
            ARRAY_PUSH(eval->weight_bitmaps, bitstring_new(eval->node_count));
        bitstring_set_bit(eval->weight_bitmaps.data[eval->weight_bitmaps.count - 1],
                          sorted_nodes[i]);
    }
}

void eval_nodes_init(NodeEval *eval, const SlurmConfig *config)
{
    int32_t node_count = config->nodes.count, switch_count = config->topology.switches.count;
    *eval = (NodeEval){.topology = &config->topology,
                       .node_count = node_count,
                       .node_switches = g_new0(IndexArray, node_count),
                       .candidate_bitmap = bitstring_new(node_count),
                       .switch_node_counts = g_new(int32_t, switch_count),
                       .scratch_bitmap = bitstring_new(node_count),
                       .switch_scratch = g_new(int64_t, switch_count)};
    ARRAY_RESERVE(eval->selected_nodes, node_count + 1);
    build_weight_bitmaps(eval, config->nodes.data);
    for (int32_t switch_index = 0; switch_index < switch_count; switch_index++) {
        const IndexArray *nodes = &config->topology.switches.data[switch_index].nodes;
        ARRAY_PUSH(eval->switch_bitmaps, bitstring_new_from_indices(node_count, nodes));
        FOR_EACH (node, *nodes)
            ARRAY_PUSH(eval->node_switches[*node], switch_index);
    }
}

void eval_nodes_clear(NodeEval *eval)
{
    FOR_EACH (bitmap, eval->weight_bitmaps)
        g_free(*bitmap);
    FOR_EACH (bitmap, eval->switch_bitmaps)
        g_free(*bitmap);
    for (int32_t node = 0; node < eval->node_count; node++)
        ARRAY_FREE(eval->node_switches[node]);
    ARRAY_FREE(eval->weight_bitmaps);
    ARRAY_FREE(eval->switch_bitmaps);
    ARRAY_FREE(eval->selected_nodes);
    g_free(eval->node_switches);
    g_free(eval->candidate_bitmap);
    g_free(eval->switch_node_counts);
    g_free(eval->scratch_bitmap);
    g_free(eval->switch_scratch);
}

void eval_nodes_select_node(NodeEval *eval, int32_t node)
{
    ARRAY_PUSH(eval->selected_nodes, node);
    bitstring_clear_bit(eval->candidate_bitmap, node);
}

void eval_nodes_select_under_switch(NodeEval *eval, int32_t switch_index)
{
    FOR_EACH (node, eval->topology->switches.data[switch_index].nodes)
        if (eval_nodes_count_remaining_nodes(eval) > 0 &&
            bitstring_test_bit(eval->candidate_bitmap, *node))
            eval_nodes_select_node(eval, *node);
    eval->switch_node_counts[switch_index] = 0;
}

void eval_nodes_select_lower_weights(NodeEval *eval)
{
    if (eval->weight_bitmaps.count == 1)
        return;
    Bitstring *candidate_bitmap = eval->candidate_bitmap;
    FOR_EACH (weight_bitmap, eval->weight_bitmaps) {
        if (bitstring_has_overlap(candidate_bitmap, *weight_bitmap,
                                  eval_nodes_count_remaining_nodes(eval))) {
            bitstring_and(candidate_bitmap, candidate_bitmap, *weight_bitmap);
            return;
        }
        bitstring_and(eval->scratch_bitmap, candidate_bitmap, *weight_bitmap);
        FOR_EACH_BIT (node, eval->scratch_bitmap)
            eval_nodes_select_node(eval, node);
    }
}

void eval_nodes_count_by_switch(NodeEval *eval, const Bitstring *node_bitmap)
{
    memset(eval->switch_node_counts, 0, eval->topology->switches.count * sizeof(int32_t));
    FOR_EACH_BIT (node, node_bitmap)
        FOR_EACH (switch_index, eval->node_switches[node])
            eval->switch_node_counts[*switch_index]++;
}

int32_t eval_nodes_find_lowest_weight(NodeEval *eval, const Bitstring *left_bitmap,
                                      const Bitstring *right_bitmap)
{
    if (eval->weight_bitmaps.count == 1)
        return 0;
    bitstring_and(eval->scratch_bitmap, left_bitmap, right_bitmap);
    int32_t weight_index = 0;
    while (!bitstring_overlaps(eval->scratch_bitmap, eval->weight_bitmaps.data[weight_index]))
        weight_index++;
    return weight_index;
}
