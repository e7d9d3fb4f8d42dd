/* The input and output of the passes that analyse_run() calls. A pass that returns bool returns
 * false only when out of memory. */
#pragma once

#include "sim/analysis/common/record_queries.h"
#include "sim/analysis/common/window.h"
#include "sim/model/results.h"

typedef struct {
    const Scenario *scenario;
    const Record *record;
    Interval window; /* the measurement window */
    Interval billing_interval;
    Results *results;
} AnalysisContext;

/* Returns whether job `id` counts towards the wait metrics. Requires analyse_attempts(). */
static inline bool is_wait_measured(const AnalysisContext *context, JobId id)
{
    const Job *job = &context->scenario->trace.jobs.data[id];
    return context->results->jobs[id].first_attempt_index != NONE &&
           window_contains_submit(context->window, job) && job_is_counted(context->scenario, job);
}
