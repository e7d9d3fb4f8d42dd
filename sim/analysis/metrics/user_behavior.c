#include "sim/analysis/metrics/user_behavior.h"

#include "sim/analysis/common/ratio.h"
#include "sim/analysis/common/sample.h"

/* Returns the part of the work phase of `attempt` in which the GPUs are idle. `busy_work` is the
 * work that remains, at the start of the attempt, before the job becomes idle. */
static Interval get_idle_interval(const Attempt *attempt, Millis busy_work)
{
    Millis end_time = attempt_get_work_end(attempt);
    if (busy_work >= attempt->work)
        return (Interval){end_time, end_time};
    Millis busy_duration = llround((double)(end_time - attempt->work_start) * (double)busy_work /
                                   (double)attempt->work);
    return (Interval){attempt->work_start + busy_duration, end_time};
}

bool analyse_idle_jobs(const AnalysisContext *context)
{
    const Scenario *scenario = context->scenario;
    const Trace *trace = &scenario->trace;
    bool has_idle_job = false;
    FOR_EACH (attributes, trace->attributes)
        has_idle_job |= attributes->idle_duration > 0;
    if (!has_idle_job)
        return true;
    g_autofree Millis *retained_work = TRY_NEW(Millis, trace->jobs.count); /* by job */
    if (!retained_work)
        return false;
    Summary *summary = &context->results->summary;
    FOR_EACH (attempt, context->record->attempts) {
        const Job *job = &trace->jobs.data[attempt->job];
        Millis idle_duration = trace_get_attributes(trace, job)->idle_duration;
        if (idle_duration <= 0)
            continue;
        Millis busy_work = MAX(job->duration - idle_duration - retained_work[attempt->job], 0);
        Interval idle_interval = get_idle_interval(attempt, busy_work);
        double gpu_hours = (double)interval_get_overlap(context->billing_interval, idle_interval) *
                           attempt->gpus / HOUR;
        retained_work[attempt->job] += attempt->retained_work;
        summary->metrics.held_idle_gpu_hours += gpu_hours;
        FOR_EACH_TEAM_TO_ROOT (team, scenario, job->team)
            summary->teams.data[team].held_idle_gpu_hours += gpu_hours;
    }
    return true;
}

/* Covers the users whose element of Scenario.inflating_users equals `is_inflating`. */
static bool compute_user_waits(const AnalysisContext *context, bool is_inflating, double *mean_wait,
                               double *p95_wait)
{
    const Scenario *scenario = context->scenario;
    g_autofree Millis *waits = TRY_NEW(Millis, scenario->trace.jobs.count);
    if (!waits)
        return false;
    Sample sample = {.data = waits};
    double wait_sum = 0;
    for (JobId id = 0; id < scenario->trace.jobs.count; id++)
        if (scenario->inflating_users[scenario->trace.jobs.data[id].user] == is_inflating &&
            is_wait_measured(context, id)) {
            waits[sample.count++] = context->results->jobs[id].wait_time;
            wait_sum += to_seconds(context->results->jobs[id].wait_time);
        }
    *mean_wait = compute_ratio(wait_sum, sample.count);
    *p95_wait = sample_get_percentile(&sample, 0.95);
    return true;
}

bool analyse_priority_inflation(const AnalysisContext *context)
{
    const bool *inflating_users = context->scenario->inflating_users;
    Results *results = context->results;
    RunMetrics *metrics = &results->summary.metrics;
    metrics->honest_wait_mean = metrics->honest_wait_p95 = NAN;
    metrics->inflating_wait_mean = metrics->inflating_wait_p95 = NAN;
    if (!inflating_users)
        return true;
    for (int32_t user = 0; user < results->users.count; user++)
        results->users.data[user].inflates = inflating_users[user];
    return compute_user_waits(context, false, &metrics->honest_wait_mean,
                              &metrics->honest_wait_p95) &&
           compute_user_waits(context, true, &metrics->inflating_wait_mean,
                              &metrics->inflating_wait_p95);
}
