/* Builds the backfill plan one job at a time: finds the job's earliest start, and then starts it or
 * adds a reservation for it to the NodeSpaceMap. */
#pragma once

#include "policies/slurm/controller/sched/node_scheduler.h"

/* A job that the cycle has reached. */
typedef struct {
    RankedJob ranked_job;
    SelectRequest request;
    Seconds duration;
    bool is_held; /* held by a limit, and planned only because of assoc_limit_stop */
    bool may_reserve;
} BackfillJob;

typedef struct BackfillPlanner BackfillPlanner;

BackfillPlanner *backfill_planner_new(const SlurmConfig *config, const SlurmClock *clock,
                                      const SlurmNodeTable *nodes,
                                      const ReservationTable *reservations,
                                      NodeSelector *node_selector, NodeScheduler *node_scheduler,
                                      bool disable_optimizations);
void backfill_planner_free(BackfillPlanner *self);

/* Removes all reservations from the plan. */
void backfill_planner_begin_cycle(BackfillPlanner *self);
/* Returns whether this cycle has reached bf_max_job_start or bf_node_space_size. */
bool backfill_planner_is_exhausted(const BackfillPlanner *self);
/* Returns a positive number that increases with each cycle, and with each job that the planner
 * starts. */
int64_t backfill_planner_get_generation(const BackfillPlanner *self);
/* Returns the time from now until `node` is first planned. The result is close to NEVER_SECONDS if
 * the node is unplanned. */
Seconds backfill_planner_get_unplanned_duration(const BackfillPlanner *self, int32_t node);

/* Both functions below require that all jobs ahead of `job` have been planned. */

/* Returns the nodes reserved for `job`, which are valid until the next node selection, or nullptr
 * if no nodes were reserved. */
const IndexArray *backfill_planner_plan_job(BackfillPlanner *self, const BackfillJob *job);
/* A fast path: starts the job if it fits now on the nodes of `avail_bitmap` that are not planned
 * during its time limit. */
bool backfill_planner_try_start(BackfillPlanner *self, const BackfillJob *job,
                                const Bitstring *avail_bitmap);
