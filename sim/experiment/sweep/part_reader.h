/* Reads the part files that shards write, to merge them or to resume a shard. */
#pragma once

#include "sim/experiment/sweep/sweep.h"

/* If `path` is a part file that was written under the key of `journal`, adds its successful runs
 * to `journal`. Otherwise does nothing. */
void recover_runs_from_part(const char *path, Journal *journal);

/* Adds the runs of all the parts of one sweep to the empty `journal`, and loads the design and the
 * provenance of `sweep` from the parts. `paths` is nullptr-terminated. Clear `sweep` whether or not
 * this succeeds. */
[[nodiscard]] bool merge_sweep_parts(char *const *paths, Sweep *sweep, Journal *journal,
                                     Error *error);
