/* Writes the HDF5 result of a sweep, or the part file of one shard. On failure, an existing file at
 * `path` is unchanged. On success the file is synced to disk, so the journal can be deleted. */
#pragma once

#include "sim/experiment/sweep/sweep_summary.h"

/* The values of the root attribute `kind`. */
constexpr char FILE_KIND_SWEEP[] = "sweep";
constexpr char FILE_KIND_SWEEP_PART[] = "sweep part";

[[nodiscard]] bool write_sweep_result(const char *path, const SweepSummary *summary, Error *error);
[[nodiscard]] bool write_sweep_part(const char *path, const SweepSummary *summary, Shard shard,
                                    Error *error);
