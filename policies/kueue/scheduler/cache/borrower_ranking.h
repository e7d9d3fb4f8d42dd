/* The children of each cohort in descending order of dominant resource share. Preemption reads only
 * a prefix of this order, so its cost does not grow with the number of ClusterQueues. */
#pragma once

#include "policies/kueue/scheduler/cache/cohort_hierarchy.h"

typedef struct {
    double share; /* negative if `node` does not borrow */
    ResourceNode *node;
} RankedChild;

typedef struct BorrowerRanking BorrowerRanking;

BorrowerRanking *borrower_ranking_new(const CohortHierarchy *hierarchy);
void borrower_ranking_free(BorrowerRanking *ranking);

/* Re-ranks `leaf` and its ancestors after a change in the usage of `leaf`. */
void borrower_ranking_update(BorrowerRanking *ranking, ResourceNode *leaf);
/* The ranked children of `cohort`, followed by a sentinel with a negative share. */
const RankedChild *borrower_ranking_get_children(const BorrowerRanking *ranking,
                                                 const ResourceNode *cohort);
