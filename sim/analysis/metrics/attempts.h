/* The metrics that are sums over the attempts of a run. */
#pragma once

#include "sim/analysis/metrics/context.h"

/* Computes Results.jobs, the bins of allocated GPU time, the lost GPU time by outcome, the backlog
 * and the makespan. */
[[nodiscard]] bool analyse_attempts(const AnalysisContext *context);
