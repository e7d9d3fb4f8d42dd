/* Applies the policy's backfill stage to a job that can neither start nor preempt. Depending on the
 * stage and the job's Urgency, it reserves nodes and limit headroom for the job, or closes the
 * job's zones to all later jobs. The effects last for one round. */
#pragma once

#include "policies/staged/backfill/scheduling_round.h"
#include "policies/staged/placement/job_placer.h"

typedef struct StagedBackfill StagedBackfill;

StagedBackfill *staged_backfill_new(const StagedPolicy *policy, const StagedClock *clock,
                                    PluginStages *plugin_stages, RankIndex *rank_index,
                                    JobPlacer *placer, SchedulingRound *scheduling_round);
void staged_backfill_free(StagedBackfill *self);

/* Whether blocking a job of the class on nodes would affect any later job. */
bool staged_backfill_can_block_on_nodes(const StagedBackfill *self,
                                        const StagedClass *pending_class);

/* Both functions block `job` on nodes; staged_backfill_close_zones closes its zones under any
 * backfill stage. If `needs_reservation` is false, no later job could observe a reservation, so
 * none is made. The result is false only if every ZoneFit is still valid. */
bool staged_backfill_block_on_nodes(StagedBackfill *self, const StagedCandidate *job,
                                    bool needs_reservation);
bool staged_backfill_close_zones(StagedBackfill *self, const StagedCandidate *job,
                                 bool needs_reservation);

/* Blocking on a limit, for a class that `counter` rejects. */
bool staged_backfill_can_block_on_limit(const StagedBackfill *self,
                                        const StagedClass *pending_class,
                                        const LimitCounter *counter);
void staged_backfill_block_on_limit(const StagedBackfill *self, const StagedClass *pending_class,
                                    LimitCounter *counter);
