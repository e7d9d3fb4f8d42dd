/* Decides which pending jobs are candidates. A candidate is a job that might start, might preempt,
 * or would affect later jobs by being blocked. A pass skips all other jobs. */
#pragma once

#include "policies/staged/admission/limit_table.h"
#include "policies/staged/backfill/staged_backfill.h"
#include "policies/staged/preemption/preemption_filter.h"

/* What may still happen in the current round. Each value includes the previous ones. */
typedef enum {
    NOTHING_SCHEDULABLE,
    BORROWER_MAY_PREEMPT,
    JOB_MAY_START_OR_PREEMPT,
} Schedulability;

typedef struct CandidateFilter CandidateFilter;

CandidateFilter *candidate_filter_new(const PreemptionStage *preemption, const StagedClock *clock,
                                      const PendingQueue *pending_queue,
                                      const LimitTable *limit_table, const StagedBackfill *backfill,
                                      PreemptionFilter *preemption_filter);
void candidate_filter_free(CandidateFilter *self);

/* Updates the fit tests and the candidate bounds in each active StagedRequest. */
Schedulability candidate_filter_update_requests(CandidateFilter *self);
/* Whether the last update set `may_have_candidate` in every active request. */
bool candidate_filter_accepts_all_requests(const CandidateFilter *self);

/* Returns the first candidate of the class, or NO_PENDING_JOB. */
PendingJob candidate_filter_find_first_job(CandidateFilter *self, StagedClass *pending_class);
