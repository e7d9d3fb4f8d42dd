#include "policies/slurm/controller/select/eval_nodes_tree.h"

/* Returns the highest switch with enough nodes, or NONE. A later switch replaces an earlier switch
 * of the same or a lower level, unless its lowest node weight is greater. */
static int32_t find_top_switch(NodeEval *eval, const Bitstring *avail_bitmap)
{
    const SwitchRecord *switches = eval->topology->switches.data;
    int32_t top_switch = NONE, top_weight_index = 0;
    for (int32_t index = 0; index < eval->topology->switches.count; index++) {
        if (eval->switch_node_counts[index] < eval->required_count)
            continue;
        int32_t weight_index =
            eval_nodes_find_lowest_weight(eval, avail_bitmap, eval->switch_bitmaps.data[index]);
        if (top_switch == NONE || (switches[index].level >= switches[top_switch].level &&
                                   weight_index <= top_weight_index)) {
            top_switch = index;
            top_weight_index = weight_index;
        }
    }
    return top_switch;
}

/* Returns the hop count between `left_switch` and `right_switch`. The count is doubled if they have
 * no common ancestor. */
static int32_t count_hops(const SwitchRecord *switches, int32_t left_switch, int32_t right_switch)
{
    int32_t hop_count = 0;
    for (; left_switch != right_switch && left_switch != NONE && right_switch != NONE;
         hop_count++) {
        if (switches[left_switch].level <= switches[right_switch].level)
            left_switch = switches[left_switch].parent;
        else
            right_switch = switches[right_switch].parent;
    }
    return left_switch == right_switch ? hop_count : 2 * hop_count;
}

/* Returns a positive value if `left_switch` fits the remaining node count more closely than
 * `right_switch`. If both have too few nodes, their parents are compared. */
static int compare_switches(const NodeEval *eval, int32_t left_switch, int32_t right_switch)
{
    const SwitchRecord *switches = eval->topology->switches.data;
    const int32_t *node_counts = eval->switch_node_counts;
    int32_t remaining_count = eval_nodes_count_remaining_nodes(eval);
    while (node_counts[left_switch] < remaining_count &&
           node_counts[right_switch] < remaining_count && switches[left_switch].parent != NONE &&
           switches[right_switch].parent != NONE &&
           switches[left_switch].parent != switches[right_switch].parent) {
        left_switch = switches[left_switch].parent;
        right_switch = switches[right_switch].parent;
    }
    if (node_counts[left_switch] == node_counts[right_switch])
        return switches[right_switch].level - switches[left_switch].level;
    return node_counts[left_switch] >= remaining_count &&
                   node_counts[right_switch] >= remaining_count
               ? node_counts[right_switch] - node_counts[left_switch]
               : node_counts[left_switch] - node_counts[right_switch];
}

/* `distances` holds each switch's total hops to the leaves in use. Returns NONE if no leaf has
 * candidates. */
static int32_t find_best_leaf(const NodeEval *eval, const int64_t *distances)
{
    int32_t best_leaf = NONE;
    for (int32_t leaf = 0; leaf < eval->topology->switches.count; leaf++) {
        if (!eval->switch_node_counts[leaf] || eval->topology->switches.data[leaf].level)
            continue;
        int comparison = best_leaf == NONE ? 0 : compare_switches(eval, leaf, best_leaf);
        if (best_leaf == NONE || (distances[leaf] < distances[best_leaf] && comparison >= 0) ||
            (distances[leaf] == distances[best_leaf] && comparison > 0))
            best_leaf = leaf;
    }
    return best_leaf;
}

static void select_leaf(NodeEval *eval, int32_t leaf, int64_t *distances)
{
    eval_nodes_select_under_switch(eval, leaf);
    if (eval_nodes_count_remaining_nodes(eval) > 0)
        for (int32_t index = 0; index < eval->topology->switches.count; index++)
            if (eval->switch_node_counts[index])
                distances[index] += count_hops(eval->topology->switches.data, leaf, index);
}

/* The result is valid until scratch_bitmap is reused. */
static const Bitstring *build_selected_bitmap(NodeEval *eval)
{
    bitstring_assign_indices(eval->scratch_bitmap, &eval->selected_nodes);
    return eval->scratch_bitmap;
}

static bool is_leaf_in_use(const NodeEval *eval, int32_t switch_index,
                           const Bitstring *selected_bitmap)
{
    return !eval->topology->switches.data[switch_index].level &&
           bitstring_overlaps(selected_bitmap, eval->switch_bitmaps.data[switch_index]);
}

static int32_t count_leaves_in_use(NodeEval *eval)
{
    const Bitstring *selected_bitmap = build_selected_bitmap(eval);
    int32_t leaf_count = 0;
    for (int32_t index = 0; index < eval->topology->switches.count; index++)
        leaf_count += is_leaf_in_use(eval, index, selected_bitmap);
    return leaf_count;
}

bool eval_nodes_tree(NodeEval *eval, const Bitstring *avail_bitmap, int32_t max_switches)
{
    int32_t switch_count = eval->topology->switches.count;
    eval_nodes_count_by_switch(eval, avail_bitmap);
    int32_t top_switch = find_top_switch(eval, avail_bitmap);
    if (top_switch == NONE)
        return false;
    bitstring_and(eval->candidate_bitmap, avail_bitmap, eval->switch_bitmaps.data[top_switch]);
    eval_nodes_select_lower_weights(eval);
    if (!bitstring_is_equal(eval->candidate_bitmap, avail_bitmap))
        eval_nodes_count_by_switch(eval, eval->candidate_bitmap);
    int64_t *distances = memset(eval->switch_scratch, 0, switch_count * sizeof *distances);

    /* Leaves that already have selected nodes of a lower weight are filled first. */
    if (eval->selected_nodes.count) {
        const Bitstring *selected_bitmap = build_selected_bitmap(eval);
        for (int32_t index = 0; index < switch_count; index++)
            if (is_leaf_in_use(eval, index, selected_bitmap))
                select_leaf(eval, index, distances);
    }
    while (eval_nodes_count_remaining_nodes(eval) > 0) {
        int32_t leaf = find_best_leaf(eval, distances);
        if (leaf == NONE)
            return false;
        select_leaf(eval, leaf, distances);
    }
    return !max_switches || count_leaves_in_use(eval) <= max_switches;
}
