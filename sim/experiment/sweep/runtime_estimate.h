/* Estimates the wall-clock time of a sweep, for --dry-run. */
#pragma once

#include "sim/experiment/sweep/sweep.h"

typedef struct {
    int64_t point_count;   /* in the first round, over all shards */
    int64_t run_count;     /* in the first round of this shard */
    int64_t max_run_count; /* including the refinement rounds of `find` */
    int64_t timed_run_count;
    int worker_count;
    double seconds_per_run, total_seconds;
} RuntimeEstimate;

/* Measures the duration of a sample of the runs, and extrapolates it to fill `estimate`. The
 * results of the sampled runs are discarded. */
[[nodiscard]] bool sweep_estimate_runtime(const Sweep *sweep, const SweepOptions *options,
                                          RuntimeEstimate *estimate, Error *error);
