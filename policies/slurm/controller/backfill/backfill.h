/* The sched/backfill plugin: conservative backfill over the queue.
 *
 * The plan affects only jobs that could start now. Planning is therefore deferred until the cycle
 * reaches a startable job, and continues only while that job remains startable. */
#pragma once

#include "policies/slurm/controller/backfill/backfill_planner.h"
#include "policies/slurm/controller/jobs/job_limit_checker.h"
#include "policies/slurm/controller/queue/sorted_queue_cache.h"

typedef struct SlurmBackfill SlurmBackfill;

SlurmBackfill *backfill_new(const SlurmConfig *config, const SlurmClock *clock,
                            const Engine *engine, const SlurmNodeTable *nodes,
                            const ReservationTable *reservations,
                            const PreempteeCandidates *preemptee_candidates, const JobQueue *queue,
                            SortedQueueCache *sorted_queue, const JobLimitChecker *limit_checker,
                            NodeScheduler *node_scheduler, BackfillPlanner *planner,
                            bool disable_optimizations);
void backfill_free(SlurmBackfill *self);

/* Returns true if a later cycle might start a job even if only the time changes. */
bool backfill_run_cycle(SlurmBackfill *self);
