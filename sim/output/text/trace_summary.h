/* The terminal output of `clustersim trace info`. */
#pragma once

#include "sim/analysis/workload/trace_summary.h"
#include "sim/output/text/text_buffer.h"
#include "sim/trace/workload.h"

/* `summary` and `read_stats` describe the trace of `scenario`. */
void render_trace_summary(TextBuffer *buffer, const Scenario *scenario, const TraceSummary *summary,
                          const TraceReadStats *read_stats);
