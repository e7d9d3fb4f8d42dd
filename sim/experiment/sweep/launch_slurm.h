/* Submits a sweep to Slurm: a job array for the shards, and a dependent job that merges them. */
#pragma once

#include "sim/experiment/sweep/launch.h"
#include "sim/util/error.h"

/* Shard ids are array indices, which must be less than Slurm's MaxArraySize (default: 1001). */
constexpr int MAX_SLURM_SHARDS = 1000;

typedef struct {
    int64_t array_job_id, merge_job_id;
} SubmittedSweepJobs;

/* Writes the two batch scripts to the parts directory and submits them. `sbatch_options` is
 * nullptr-terminated. */
[[nodiscard]] bool submit_sweep_to_slurm(const LaunchSpec *spec, const char *program,
                                         char *const *sbatch_options, SubmittedSweepJobs *jobs,
                                         Error *error);
