/* The cluster-wide usage metrics: offered load, utilization, goodput, and the bins of unallocated
 * GPU time. */
#pragma once

#include "sim/analysis/metrics/context.h"
#include "sim/analysis/usage/entitlement.h"

/* Both arrays hold GPU-milliseconds over the measurement window; `team_gpu_times` is by team.
 * Requires analyse_attempts(). */
void compute_utilization(const AnalysisContext *context,
                         const double cluster_gpu_times[CLUSTER_GAUGE_COUNT],
                         const TeamGpuTime *team_gpu_times);
