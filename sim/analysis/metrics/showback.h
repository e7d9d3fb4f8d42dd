/* Showback: each team's usage, waits and preemptions in each calendar week and month of the billing
 * interval. */
#pragma once

#include "sim/analysis/metrics/context.h"

/* Computes Results.periods and Results.usage. Requires analyse_attempts(). */
[[nodiscard]] bool analyse_showback(const AnalysisContext *context);
