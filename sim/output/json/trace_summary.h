/* The JSON output of `clustersim trace info`. */
#pragma once

#include "sim/analysis/workload/trace_summary.h"
#include "sim/trace/workload.h"

#include <jansson.h>

/* `summary` and `read_stats` describe the trace of `scenario`. Returns a new reference. */
json_t *trace_summary_to_json(const Scenario *scenario, const TraceSummary *summary,
                              const TraceReadStats *read_stats);
