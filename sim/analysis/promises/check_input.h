/* The data on which promises are checked. It excludes the policy. */
#pragma once

#include "sim/model/results.h"

typedef struct {
    const Scenario *scenario;
    const Record *record;
    const RunMetrics *metrics; /* required only for `metric` promises */
    /* Required only for `beats_owning` promises. Runs the jobs of `team` on a dedicated cluster.
     * For each job that finishes there, or is unfinished at Scenario.until, it stores that time in
     * `job_ends`, which is indexed by JobId. */
    bool (*run_dedicated_baseline)(const void *context, int32_t team, Millis *job_ends,
                                   Error *error);
    const void *context; /* passed to `run_dedicated_baseline` */
} CheckInput;
