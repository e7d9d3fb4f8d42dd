/* The GPU demand of a trace between its first and last submit, assuming that no job waits. */
#pragma once

#include "sim/model/trace.h"

constexpr int MAX_OFFERED_PERIODS = 16;

typedef struct {
    Millis start, end;
    int32_t job_count;   /* submitted in the period */
    double offered_gpus; /* the GPU time of those jobs, divided by the period's duration */
    int64_t peak_gpus;
} OfferedPeriod;

typedef struct {
    int64_t gpus_p50, gpus_p95, peak_gpus; /* the percentiles are weighted by time */
    /* All periods except the last have the same duration. */
    OfferedPeriod periods[MAX_OFFERED_PERIODS];
    int period_count; /* 0 if all jobs have the same submit time */
} OfferedLoad;

/* `trace` must be sorted by submit time and not empty. Returns false when out of memory. */
[[nodiscard]] bool offered_load_compute(const Trace *trace, OfferedLoad *load);

/* Returns the run time of all recorded attempts of `job`. */
static inline Millis get_total_run_time(const Trace *trace, const Job *job)
{
    return job->duration + trace_get_attributes(trace, job)->earlier_run_time;
}
