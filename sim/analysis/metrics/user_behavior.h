/* The metrics of user behavior: jobs that hold idle GPUs, and users who inflate job priorities.
 * Both passes require analyse_groups(). */
#pragma once

#include "sim/analysis/metrics/context.h"

/* Computes `held_idle_gpu_hours`, for the run and for each team. */
[[nodiscard]] bool analyse_idle_jobs(const AnalysisContext *context);
/* Computes the `honest_*` and `inflating_*` wait metrics, and each user's `inflates`. */
[[nodiscard]] bool analyse_priority_inflation(const AnalysisContext *context);
