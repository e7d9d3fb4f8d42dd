/* Job counts, waits and job completion times (JCT), overall and by team, user, class and size. */
#pragma once

#include "sim/analysis/metrics/context.h"

/* Creates the GroupMetrics of all teams, users, classes and sizes, and computes their JobMetrics
 * and those of the run. Requires analyse_attempts(). */
[[nodiscard]] bool analyse_groups(const AnalysisContext *context);
