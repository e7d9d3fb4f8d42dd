/* Removes the jobs that `keep` and `drop` exclude from a trace that verify exports. Anonymous
 * placeholder jobs, which the exported scenario drops, preserve their effects on the other jobs. */
#pragma once

#include "sim/simulation/simulation.h"

/* `scenario` has the untransformed jobs of the file of `source`. Removes each job that all of
 * `file_sources` exclude, and edits the `keep` and `drop` of `source` to match. `file_sources` has
 * an unedited ConfigNode for each source of that file, including `source`. */
[[nodiscard]] bool redact_trace(const Simulation *original, const GPtrArray *file_sources,
                                ConfigNode *source, Scenario *scenario, Error *error);
