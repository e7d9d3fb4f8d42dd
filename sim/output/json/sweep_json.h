/* The JSON output of `sweep`. docs/sweeps.md lists the keys. The caller owns each result. */
#pragma once

#include "sim/experiment/sweep/launch_slurm.h"
#include "sim/experiment/sweep/runtime_estimate.h"
#include "sim/experiment/sweep/sweep_summary.h"

#include <jansson.h>

/* A partial summary yields only counts, failures and assumptions. Returns nullptr on error. */
[[nodiscard]] json_t *sweep_summary_to_json(const SweepSummary *summary, int64_t resumed_run_count,
                                            const char *output_path, Error *error);
json_t *runtime_estimate_to_json(const Sweep *sweep, const RuntimeEstimate *estimate);
json_t *sweep_submission_to_json(const LaunchSpec *spec, const SubmittedSweepJobs *jobs);
