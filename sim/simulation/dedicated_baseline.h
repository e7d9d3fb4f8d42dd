/* The baseline of the `beats_owning` promise: a team's jobs on a cluster dedicated to that team. */
#pragma once

#include "sim/simulation/simulation.h"

/* Implements CheckInput.run_dedicated_baseline; `simulation` is a Simulation. Runs the jobs of
 * `team` and its descendants on as many of the team's nodes as its quota needs. Uses the active
 * policy if its family sets `supports_dedicated_cluster`, and otherwise fifo. Sets `end_times[job]`
 * for each job that finishes or is truncated by `until`. */
[[nodiscard]] bool run_dedicated_baseline(const void *simulation, int32_t team, Millis *end_times,
                                          Error *error);
