#include "policies/staged/state/tournament_tree.h"

static void update_ancestors(TournamentTreeNode *nodes, uint32_t index)
{
    while (index /= 2) {
        const TournamentTreeNode *left_child = &nodes[2 * index], *right_child = left_child + 1;
        const TournamentTreeNode *winner =
            job_rank_precedes(left_child->best_rank, right_child->best_rank) ? left_child
                                                                             : right_child;
        TournamentTreeNode parent = {
            .best_rank = winner->best_rank,
            .valid_until = MIN(left_child->valid_until, right_child->valid_until),
            .min_duration = MIN(left_child->min_duration, right_child->min_duration),
            .flags = left_child->flags | right_child->flags,
            .leaf_id = NONE};
        if (memcmp(&parent, &nodes[index], sizeof parent) == 0) // NOLINT(*-memory-comparison)
            return;
        nodes[index] = parent;
    }
}

static void store_leaf(TournamentTree *tree, int32_t index, TournamentTreeNode leaf)
{
    tree->nodes.data[index] = leaf;
    tree->leaf_indices.data[leaf.leaf_id] = index;
}

void tournament_tree_add_leaf(TournamentTree *tree)
{
    int32_t leaf_count = tree->leaf_indices.count;
    ARRAY_PUSH(tree->leaf_indices, 0);
    ARRAY_RESERVE(tree->nodes, 2 * leaf_count + 2);
    /* The first leaf becomes the parent of a copy of itself and of the empty leaf, so no summary
     * changes. */
    if (leaf_count)
        store_leaf(tree, 2 * leaf_count, tree->nodes.data[leaf_count]);
    store_leaf(tree, 2 * leaf_count + 1, make_empty_leaf(leaf_count));
}

void tournament_tree_remove_leaf(TournamentTree *tree, int32_t leaf_id)
{
    TournamentTreeNode *nodes = tree->nodes.data;
    int32_t leaf_count = --tree->leaf_indices.count;
    int32_t removed_index = tree->leaf_indices.data[leaf_id];
    int32_t renumbered_index = tree->leaf_indices.data[leaf_count];
    nodes[renumbered_index].leaf_id = leaf_id;
    tree->leaf_indices.data[leaf_id] = renumbered_index;
    if (!leaf_count)
        return;
    /* Of the last two leaves, one replaces their parent and the other the removed leaf. */
    int32_t last_left_index = 2 * leaf_count, last_right_index = last_left_index + 1;
    store_leaf(tree, leaf_count,
               nodes[removed_index == last_left_index ? last_right_index : last_left_index]);
    if (removed_index < last_left_index) {
        store_leaf(tree, removed_index, nodes[last_right_index]);
        update_ancestors(nodes, removed_index);
    }
    update_ancestors(nodes, leaf_count);
}

void tournament_tree_set_leaf(TournamentTree *tree, TournamentTreeNode leaf)
{
    int32_t index = tree->leaf_indices.data[leaf.leaf_id];
    tree->nodes.data[index] = leaf;
    update_ancestors(tree->nodes.data, index);
}

void tournament_tree_clear(TournamentTree *tree)
{
    ARRAY_FREE(tree->nodes);
    ARRAY_FREE(tree->leaf_indices);
}

int32_t tournament_tree_find_first_to_expire(const TournamentTree *tree)
{
    const TournamentTreeNode *nodes = tree->nodes.data;
    int32_t index = TOURNAMENT_ROOT;
    while (!tournament_tree_is_leaf(tree, index))
        index = 2 * index + (nodes[2 * index].valid_until != nodes[TOURNAMENT_ROOT].valid_until);
    return nodes[index].leaf_id;
}
