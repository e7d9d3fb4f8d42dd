#include "sim/analysis/workload/overload.h"

#include "sim/util/units.h"

/* The warning requires both thresholds. A shorter backlog is a transient burst. */
constexpr int MIN_OVERLOAD_FACTOR = 2;
constexpr Millis MIN_BACKLOG_DURATION = 6 * HOUR;

/* Returns the GPU-milliseconds that the jobs would use before `end_time` if none ever waited. */
static double sum_demand_until(const Trace *trace, Millis end_time)
{
    double gpu_time = 0;
    FOR_EACH (job, trace->jobs)
        gpu_time += (double)job->gpus * (double)MIN(job->duration, end_time - job->submit_time);
    return gpu_time;
}

void warn_if_overloaded(Scenario *scenario, FileLocation location)
{
    const Trace *trace = &scenario->trace;
    if (trace->jobs.count == 0)
        return;
    Millis last_end_time = 0;
    FOR_EACH (job, trace->jobs)
        last_end_time = MAX(last_end_time, job->submit_time + job->duration);
    /* A few long jobs can lower the mean load up to `last_end_time`, so the last submit time is
     * tested first. */
    const Millis end_times[] = {trace->jobs.data[trace->jobs.count - 1].submit_time, last_end_time};
    for (size_t i = 0; i < G_N_ELEMENTS(end_times); i++) {
        double duration = (double)(end_times[i] - trace->jobs.data[0].submit_time);
        double required_duration =
            sum_demand_until(trace, end_times[i]) / (double)scenario->cluster.gpus;
        double backlog_duration = required_duration - duration;
        if (required_duration < MIN_OVERLOAD_FACTOR * duration ||
            backlog_duration < MIN_BACKLOG_DURATION)
            continue;
        scenario_add_warning(scenario, "demand-beyond-capacity", location,
                             "demand is %.3g times the cluster's capacity over %s, which leaves a "
                             "backlog of %s under any policy",
                             required_duration / duration, format_duration(duration / SECOND).text,
                             format_duration(backlog_duration / SECOND).text);
        return;
    }
}
