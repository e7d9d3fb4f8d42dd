/* The terminal output of `sweep`. */
#pragma once

#include "sim/experiment/sweep/launch_slurm.h"
#include "sim/experiment/sweep/runtime_estimate.h"
#include "sim/experiment/sweep/sweep_summary.h"
#include "sim/output/text/text_buffer.h"

/* A partial summary yields only counts, failures and assumptions. */
void render_sweep_summary(TextBuffer *buffer, const SweepSummary *summary, const char *output_path);
/* `is_partial` is true if the estimate covers one shard. */
void render_runtime_estimate(TextBuffer *buffer, const Sweep *sweep,
                             const RuntimeEstimate *estimate, bool is_partial);
void render_sweep_submission(TextBuffer *buffer, const LaunchSpec *spec,
                             const SubmittedSweepJobs *jobs);
