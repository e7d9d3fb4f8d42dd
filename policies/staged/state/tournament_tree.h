/* A tournament tree with one leaf for each active class of a resource request. Every node
 * summarises the leaves below it, so a search skips each subtree whose jobs are too long or rank
 * too low. An update takes logarithmic time. */
#pragma once

#include "policies/staged/state/job_rank.h"

/* Bits of TournamentTreeNode.flags. A class with either flag may have a candidate regardless of
 * the durations of its jobs. */
constexpr uint32_t HAS_REJECTED_CLASS = 1 << 0;
constexpr uint32_t HAS_URGENT_CLASS = 1 << 1; /* or a class that yields to an urgent class */

/* Compared as bytes, so it has no padding. */
typedef struct {
    JobRank best_rank; /* no job precedes this rank until `valid_until` */
    Millis valid_until;
    Millis min_duration;
    uint32_t flags;
    int32_t leaf_id; /* in a leaf: from 0 to the number of leaves - 1 */
} TournamentTreeNode;

/* With n leaves, the root is node 1, the children of node k are 2k and 2k + 1, and the leaves are
 * the nodes from n on. Zero-initialised memory is an empty tree. */
typedef struct {
    ARRAY(TournamentTreeNode) nodes;
    IndexArray leaf_indices; /* by leaf id: the index in `nodes` */
} TournamentTree;

constexpr int32_t TOURNAMENT_ROOT = 1;

/* Returns a leaf that does not affect its ancestors. */
static inline TournamentTreeNode make_empty_leaf(int32_t leaf_id)
{
    return (TournamentTreeNode){.best_rank = LAST_RANK,
                                .valid_until = NEVER,
                                .min_duration = INT64_MAX,
                                .leaf_id = leaf_id};
}

/* `tree` must not be empty. */
static inline const TournamentTreeNode *tournament_tree_get_root(const TournamentTree *tree)
{
    return &tree->nodes.data[TOURNAMENT_ROOT];
}

static inline bool tournament_tree_is_leaf(const TournamentTree *tree, int32_t index)
{
    return index >= tree->leaf_indices.count;
}

/* Adds an empty leaf with the next leaf id. */
void tournament_tree_add_leaf(TournamentTree *tree);
/* The leaf with the highest id is renumbered to `leaf_id`, as in ARRAY_SWAP_REMOVE. */
void tournament_tree_remove_leaf(TournamentTree *tree, int32_t leaf_id);
/* Replaces the leaf whose id is `leaf.leaf_id`. */
void tournament_tree_set_leaf(TournamentTree *tree, TournamentTreeNode leaf);
void tournament_tree_clear(TournamentTree *tree);

/* Returns the id of the leaf with the lowest `valid_until`. */
int32_t tournament_tree_find_first_to_expire(const TournamentTree *tree);
