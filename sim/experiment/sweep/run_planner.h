/* Selects the runs of a sweep's next round. Without `find`, the only round has every run.
 *
 * A `find` search first probes candidates spread over its whole range, because bisection cannot
 * detect a non-monotonic response. Later rounds refine the interval that precedes the first
 * candidate at which the promises hold. */
#pragma once

#include "sim/experiment/sweep/design.h"
#include "sim/experiment/sweep/journal.h"

/* Shard `id` of `count`, with `id` from 1. */
typedef struct {
    int32_t id, count;
} Shard;

constexpr int MAX_SHARDS = 100000;
constexpr Shard SINGLE_SHARD = {.id = 1, .count = 1};

/* Indices of runs or points. */
typedef ARRAY(int64_t) SweepIndices;

/* Counts the units of work that are assigned to shards round-robin. A unit is one run or, with
 * `find`, one search, because each round of a search depends on the previous round. */
int64_t count_shard_units(const SweepDesign *design);

bool shard_contains_run(Shard shard, const SweepDesign *design, int64_t run_index);

/* Returns an upper bound on the number of points that one search evaluates over all its rounds. */
int64_t count_max_probes(const SweepDesign *design);

/* Appends to `run_indices` the runs of `shard` that depend on no unfinished round and are not in
 * `journal`. If `journal` is nullptr, appends the runs of the first round. */
[[nodiscard]] bool plan_next_runs(const SweepDesign *design, Shard shard, Journal *journal,
                                  SweepIndices *run_indices, Error *error);
