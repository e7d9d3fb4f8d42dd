/* Ranks the nodes of a tree as Slurm's Fair Tree does: siblings are sorted by ascending ratio, and
 * all descendants of one sibling rank before the descendants of the next. */
#pragma once

#include "policies/common/team_users.h"

/* The tree's nodes are the teams, followed by the users if there are any. The arrays are indexed by
 * node. */
typedef struct {
    int32_t node_count;
    int32_t *parents;
    double *ratios; /* input: set by the caller before tree_ranking_update */
    int32_t *ranks; /* output: 0 is first; siblings with equal ratios have equal ranks */
    /* In the order of the last update. The extra element at `node_count` lists the roots. */
    IndexArray *children;
} TreeRanking;

/* `users` may be nullptr. */
void tree_ranking_init(TreeRanking *ranking, const Scenario *scenario, const TeamUsers *users);
void tree_ranking_clear(TreeRanking *ranking);
void tree_ranking_update(TreeRanking *ranking);

/* Replaces `*left_node` and `*right_node` with their ancestors that are siblings. Returns false if
 * the nodes are equal or one is an ancestor of the other. */
bool tree_ranking_ascend_to_siblings(const TreeRanking *ranking, int32_t *left_node,
                                     int32_t *right_node);

/* Scales `priority` to a magnitude below 1, so that it only breaks ties when added to a rank. */
static inline double priority_to_tie_breaker(int32_t priority)
{
    return priority * 0x1p-33;
}

/* The minimum denominator of a ratio of usage to share. A node without a share thus ranks last as
 * soon as it has any usage. */
constexpr double MIN_SHARE = 1e-6;
