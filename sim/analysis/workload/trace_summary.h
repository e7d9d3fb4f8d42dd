/* Descriptive statistics of a trace, independent of any cluster or policy. */
#pragma once

#include "sim/analysis/workload/offered_load.h"

/* Totals over the jobs of one team, class or size range. */
typedef struct {
    char *name;
    int32_t job_count;
    double gpu_hours;
} TraceGroupStats;

typedef ARRAY(TraceGroupStats) TraceGroupStatsArray;

/* Times are in seconds. */
typedef struct {
    double gpu_hours;   /* includes the earlier attempts of requeued jobs */
    double submit_span; /* from the first submit to the last */
    double mean_gpus;   /* mean demand over `submit_span`; NaN if `submit_span` is 0 */
    int32_t max_job_gpus;
    double duration_p50, duration_p95, duration_max;
    TraceGroupStatsArray teams, classes; /* by descending GPU-hours */
    TraceGroupStatsArray sizes;          /* 1, 2, 3-4, 5-8, ... GPUs, including empty ranges */
    OfferedLoad offered_load;
} TraceSummary;

/* `trace` must be sorted by submit time and not empty. Fails only if out of memory. Call
 * trace_summary_clear even if this fails. */
[[nodiscard]] bool trace_summary_compute(const Trace *trace, TraceSummary *summary, Error *error);
void trace_summary_clear(TraceSummary *summary);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TraceSummary, trace_summary_clear)
