/* Predicts when and on which nodes a job could start, if running jobs ended at their time limits
 * and no other job started, like the will-run test of cons_tres.
 *
 * Slurm removes running jobs in batches, in order of end time, and tests the job after each batch.
 * The time window of a batch is twice that of the previous one. The end of a batch depends on the
 * nodes that the job is allowed, so this component caches bounds on each batch that hold for all
 * jobs of a cycle. */
#pragma once

#include "policies/slurm/controller/backfill/will_run_cache.h"
#include "policies/slurm/controller/select/node_selector.h"
#include "policies/slurm/controller/state/reservation_table.h"

/* A job that starts by a given time can use only nodes that are ready by `max_key`. */
typedef struct {
    EndKey max_key;
    int32_t batch_index; /* the last batch that can end by the given time */
} WillRunBound;

typedef struct WillRunTest WillRunTest;

WillRunTest *will_run_test_new(const SlurmClock *clock, const SlurmNodeTable *nodes,
                               const ReservationTable *reservations, NodeSelector *node_selector,
                               bool disable_optimizations);
void will_run_test_free(WillRunTest *self);

/* Sets the current job for the functions below. `planned_bitmap` holds the nodes that are planned
 * at any time, and may only grow while `cycle` stays the same. Returns the cache of the nodes that
 * the job could use after preemption. */
const AvailNodeCache *will_run_test_begin_job(WillRunTest *self, SelectRequest request,
                                              int64_t cycle, const Bitstring *planned_bitmap);

/* Returns a superset of the nodes of any start by `max_start_time`, and sets `*bound` to the bound
 * of the superset. For one job, `max_start_time` must not decrease between calls. */
const Bitstring *will_run_test_get_ready_nodes(WillRunTest *self, Seconds max_start_time,
                                               WillRunBound *bound);
/* Returns whether `bound`, from an earlier job with the same cache and eligible nodes, still covers
 * every start by `max_start_time`. Faster than will_run_test_get_ready_nodes, but may return false
 * negatives. */
bool will_run_test_confirm_bound(WillRunTest *self, WillRunBound bound, Seconds max_start_time);

/* Returns when the job could start within `allowed_bitmap`, and stores the selected nodes in the
 * NodeSelector. Returns NONE if the job cannot start by `max_start_time`. */
Seconds will_run_test_find_start(WillRunTest *self, const Bitstring *allowed_bitmap,
                                 Seconds max_start_time);
