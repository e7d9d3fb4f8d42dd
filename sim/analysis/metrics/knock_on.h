/* The work lost to preemptions that node failures caused indirectly: a job that is requeued by a
 * failure may preempt other jobs in order to restart, and those may preempt further jobs. */
#pragma once

#include "sim/analysis/metrics/context.h"

/* Computes RunMetrics.lost_knock_on_gpu_hours. Requires analyse_attempts(). */
[[nodiscard]] bool analyse_knock_on(const AnalysisContext *context);
