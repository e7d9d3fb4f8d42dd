#include "policies/kueue/scheduler/cache/borrower_ranking.h"

#include "policies/kueue/scheduler/cache/dominant_resource_share.h"

constexpr double NOT_BORROWING = -1;

/* Both arrays are indexed by ResourceNode.index. */
struct BorrowerRanking {
    RankedChild **children;
    int32_t *ranks; /* the node's index in the `children` of its parent */
    int32_t node_count;
};

static void set_rank(BorrowerRanking *ranking, RankedChild *siblings, int32_t rank,
                     RankedChild child)
{
    siblings[rank] = child;
    ranking->ranks[child.node->index] = rank;
}

BorrowerRanking *borrower_ranking_new(const CohortHierarchy *hierarchy)
{
    int32_t node_count = hierarchy->nodes.count;
    BorrowerRanking *ranking = g_new(BorrowerRanking, 1);
    *ranking =
        (BorrowerRanking){NEW(RankedChild *, node_count), NEW(int32_t, node_count), node_count};
    FOR_EACH (node, hierarchy->nodes) {
        RankedChild *children = g_new(RankedChild, node->children.count + 1);
        for (int32_t i = 0; i < node->children.count; i++)
            set_rank(ranking, children, i, (RankedChild){NOT_BORROWING, node->children.data[i]});
        children[node->children.count] = (RankedChild){.share = NOT_BORROWING};
        ranking->children[node->index] = children;
    }
    return ranking;
}

void borrower_ranking_free(BorrowerRanking *ranking)
{
    for (int32_t i = 0; i < ranking->node_count; i++)
        g_free(ranking->children[i]);
    g_free(ranking->children);
    g_free(ranking->ranks);
    g_free(ranking);
}

void borrower_ranking_update(BorrowerRanking *ranking, ResourceNode *leaf)
{
    for (ResourceNode *node = leaf; node->parent; node = node->parent) {
        RankedChild *siblings = ranking->children[node->parent->index];
        double share = node->borrowing_count ? get_dominant_resource_share(node) : NOT_BORROWING;
        int32_t rank = ranking->ranks[node->index];
        for (; rank > 0 && share > siblings[rank - 1].share; rank--)
            set_rank(ranking, siblings, rank, siblings[rank - 1]);
        for (; siblings[rank + 1].share > share; rank++)
            set_rank(ranking, siblings, rank, siblings[rank + 1]);
        set_rank(ranking, siblings, rank, (RankedChild){share, node});
    }
}

const RankedChild *borrower_ranking_get_children(const BorrowerRanking *ranking,
                                                 const ResourceNode *cohort)
{
    return ranking->children[cohort->index];
}
