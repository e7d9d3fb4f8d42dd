/* Decides when the inadmissible workloads of each cohort tree become active again. */
#pragma once

#include "policies/kueue/scheduler/queue/queue_manager.h"

typedef struct InadmissibleRequeuer InadmissibleRequeuer;

InadmissibleRequeuer *inadmissible_requeuer_new(QueueManager *queue_manager,
                                                const CohortHierarchy *hierarchy);
void inadmissible_requeuer_free(InadmissibleRequeuer *requeuer);

/* Schedules a requeue for the tree of `queue` after Kueue's batch period, unless a requeue is
 * already scheduled. */
void inadmissible_requeuer_schedule_requeue(InadmissibleRequeuer *requeuer,
                                            const ClusterQueue *queue, Millis now);
/* Performs the requeues that are due at `now`. */
void inadmissible_requeuer_fire_timers(InadmissibleRequeuer *requeuer, Millis now);
/* Returns NEVER if no requeue is scheduled. */
Millis inadmissible_requeuer_get_next_requeue_time(const InadmissibleRequeuer *requeuer);

/* Records that a scenario limit blocks a workload of `queue`. */
void inadmissible_requeuer_mark_limit_blocked(InadmissibleRequeuer *requeuer,
                                              const ClusterQueue *queue);
/* Immediately requeues the trees in which a scenario limit blocks a workload: scenario limits are
 * not part of Kueue, so its batch period does not apply. */
void inadmissible_requeuer_requeue_blocked_trees(InadmissibleRequeuer *requeuer);

/* Hashes the time remaining until each scheduled requeue. */
uint64_t inadmissible_requeuer_hash_state(const InadmissibleRequeuer *requeuer, Millis now);
