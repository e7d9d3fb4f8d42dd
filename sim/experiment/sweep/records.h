/* The directory of `--records`, which has one result file per run of a sweep. */
#pragma once

#include "sim/experiment/sweep/sweep.h"

/* Fails if a run result in the records directory of `options` does not have the scenario and input
 * checksums of the run of `sweep` with the same id. Ignores the runs of other shards and the runs
 * that are finished in `journal`, because their records are not replaced. */
[[nodiscard]] bool check_record_ownership(const Sweep *sweep, const SweepOptions *options,
                                          Journal *journal, Error *error);

[[nodiscard]] bool write_run_record(const char *directory, int64_t run_index,
                                    const Evaluation *evaluation, AccessLimit access_limit,
                                    Error *error);
