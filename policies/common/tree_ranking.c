#include "policies/common/tree_ranking.h"

void tree_ranking_init(TreeRanking *ranking, const Scenario *scenario, const TeamUsers *users)
{
    int32_t team_count = scenario->teams.count;
    int32_t node_count = team_count + (users ? users->entries.count : 0);
    *ranking = (TreeRanking){.node_count = node_count,
                             .parents = g_new(int32_t, node_count),
                             .ratios = g_new0(double, node_count),
                             .ranks = g_new0(int32_t, node_count),
                             .children = g_new0(IndexArray, node_count + 1)};
    for (int32_t node = 0; node < node_count; node++) {
        int32_t parent = node < team_count ? scenario->teams.data[node].parent
                                           : users->entries.data[node - team_count].team;
        ranking->parents[node] = parent;
        ARRAY_PUSH(ranking->children[parent == NONE ? node_count : parent], node);
    }
}

void tree_ranking_clear(TreeRanking *ranking)
{
    for (int32_t node = 0; node <= ranking->node_count; node++)
        ARRAY_FREE(ranking->children[node]);
    g_free(ranking->parents);
    g_free(ranking->ratios);
    g_free(ranking->ranks);
    g_free(ranking->children);
}

static bool sibling_precedes(const TreeRanking *ranking, int32_t left_node, int32_t right_node)
{
    return ranking->ratios[left_node] != ranking->ratios[right_node]
               ? ranking->ratios[left_node] < ranking->ratios[right_node]
               : left_node < right_node;
}

/* Insertion sort, because `siblings` is nearly sorted from the previous update. */
static void sort_siblings(const TreeRanking *ranking, IndexArray *siblings)
{
    for (int32_t i = 1; i < siblings->count; i++) {
        int32_t node = siblings->data[i], j = i;
        for (; j > 0 && sibling_precedes(ranking, node, siblings->data[j - 1]); j--)
            siblings->data[j] = siblings->data[j - 1];
        siblings->data[j] = node;
    }
}

/* Ranks the descendants of `parent`, starting at `rank`, and returns the maximum rank assigned.
 * The subtrees of siblings with equal ratios start at the same rank. */
static int32_t rank_children(TreeRanking *ranking, int32_t parent, int32_t rank)
{
    IndexArray *siblings = &ranking->children[parent];
    sort_siblings(ranking, siblings);
    int32_t max_rank = rank;
    for (int32_t i = 0; i < siblings->count; i++) {
        int32_t node = siblings->data[i];
        if (i > 0 && ranking->ratios[node] != ranking->ratios[siblings->data[i - 1]])
            rank = max_rank + 1;
        ranking->ranks[node] = rank;
        int32_t subtree_max_rank =
            ranking->children[node].count ? rank_children(ranking, node, rank) : rank;
        max_rank = MAX(max_rank, subtree_max_rank);
    }
    return max_rank;
}

void tree_ranking_update(TreeRanking *ranking)
{
    rank_children(ranking, ranking->node_count, 0);
}

bool tree_ranking_ascend_to_siblings(const TreeRanking *ranking, int32_t *left_node,
                                     int32_t *right_node)
{
    for (int32_t left_ancestor = *left_node; left_ancestor != NONE;
         left_ancestor = ranking->parents[left_ancestor]) {
        for (int32_t right_ancestor = *right_node; right_ancestor != NONE;
             right_ancestor = ranking->parents[right_ancestor]) {
            if (ranking->parents[left_ancestor] == ranking->parents[right_ancestor]) {
                *left_node = left_ancestor;
                *right_node = right_ancestor;
                return left_ancestor != right_ancestor;
            }
        }
    }
    return false;
}
