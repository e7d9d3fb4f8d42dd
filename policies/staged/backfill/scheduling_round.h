/* Decides when a round ends, and then discards its reservations. See StagedClock for rounds.
 *
 * A round normally ends with its pass. If ranks are constant and only nodes can block a job, a new
 * round would repeat the same reservations. The round is then retained for the next pass, provided
 * that the only events are arrivals that rank after every blocked job. */
#pragma once

#include "policies/staged/order/rank_index.h"

typedef struct SchedulingRound SchedulingRound;

/* Advances `clock->round`. `may_retain` requires a ReservationPlanner. */
SchedulingRound *scheduling_round_new(StagedClock *clock, const ZoneTable *zone_table,
                                      JobScorer *scorer, RankIndex *rank_index, bool may_retain);
void scheduling_round_free(SchedulingRound *self);

/* Between passes */

void scheduling_round_on_job_queued(SchedulingRound *self, const StagedCandidate *job);
/* Must be called before any event other than an arrival is applied. */
void scheduling_round_discard_retained_round(SchedulingRound *self);

/* During a pass */

void scheduling_round_begin_pass(SchedulingRound *self);
void scheduling_round_on_job_started(SchedulingRound *self);
void scheduling_round_on_job_blocked(SchedulingRound *self, const StagedCandidate *job);
/* Marks `zone` as contended by `blocked_job`, unless it is already contended. */
void scheduling_round_mark_zone_contended(SchedulingRound *self, StagedZone *zone,
                                          JobId blocked_job);
/* Ends the current round, and begins the next. */
void scheduling_round_restart(SchedulingRound *self);
void scheduling_round_end_pass(SchedulingRound *self);
