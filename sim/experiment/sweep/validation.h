/* Loads the points of a sweep before any of them runs, so that input errors are reported early. */
#pragma once

#include "sim/experiment/sweep/sweep.h"

/* Loads each point of the shard's first round, adds its warnings to `sweep->warnings`, and sets
 * `sweep->run_memory_bytes`. On failure, `error` describes the invalid point with the lowest index.
 */
[[nodiscard]] bool sweep_validate(Sweep *sweep, const SweepOptions *options, Error *error);
