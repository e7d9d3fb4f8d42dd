/* One hourly iteration over the measurement window, which supplies the utilization and fairness
 * metrics with their GPU times. */
#pragma once

#include "sim/analysis/metrics/context.h"

/* Requires analyse_attempts() and analyse_groups(). */
[[nodiscard]] bool analyse_hourly_usage(const AnalysisContext *context);
