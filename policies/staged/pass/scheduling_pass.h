/* The main loop of a pass. It repeatedly takes the candidate with the best rank, and starts it,
 * preempts for it or blocks it.
 *
 * The loop ends as soon as no job can start or preempt, so it omits the reservations that could
 * affect no job. */
#pragma once

#include "policies/staged/jobs/job_starter.h"
#include "policies/staged/jobs/preemption_executor.h"
#include "policies/staged/pass/candidate_search.h"

typedef struct SchedulingPass SchedulingPass;

/* `guarded_classes` may be nullptr. */
SchedulingPass *scheduling_pass_new(const OrderStage *order, const Cluster *cluster,
                                    const Engine *engine, SchedulingRound *scheduling_round,
                                    StagedBackfill *backfill, PreemptionFilter *preemption_filter,
                                    PreemptionSearch *preemption_search, AllocationTracker *tracker,
                                    PreemptionExecutor *executor, JobStarter *starter,
                                    CandidateFilter *filter, CandidateSearch *search,
                                    const GuardedClasses *guarded_classes);
void scheduling_pass_free(SchedulingPass *self);

/* On return, every admission result and every StagedRequest is up to date, unless the engine has
 * stopped. The last round is still open. */
void scheduling_pass_run(SchedulingPass *self);
