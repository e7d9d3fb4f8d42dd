/* Draws the arrival times of a synthetic workload. */
#pragma once

#include "sim/model/job.h"
#include "sim/trace/synthetic/workload_spec.h"

/* Assigns submit times in [0, span] to the `job_count` jobs of `stream`. */
[[nodiscard]] bool arrivals_draw(const JobStream *stream, Millis span, uint64_t seed, Job *jobs,
                                 int32_t job_count, Error *error);
