/* Finds the candidate with the best rank. It is a branch-and-bound search on the RankIndex, so it
 * scores only a few of the pending jobs. */
#pragma once

#include "policies/staged/pass/candidate_filter.h"

typedef struct CandidateSearch CandidateSearch;

CandidateSearch *candidate_search_new(const StagedClock *clock, const PendingQueue *pending_queue,
                                      const TeamTable *team_table, JobScorer *scorer,
                                      RankIndex *rank_index, const StagedBackfill *backfill,
                                      CandidateFilter *filter);
void candidate_search_free(CandidateSearch *self);

/* The result has no class if there is no candidate. The deferred classes of the result's team that
 * rank before it are blocked on their limits. The CandidateFilter must be up to date. */
StagedCandidate candidate_search_find_next_candidate(CandidateSearch *self);
