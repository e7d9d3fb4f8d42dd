#include "sim/analysis/metrics/utilization.h"

#include "sim/analysis/common/ratio.h"

/* Returns the GPU-milliseconds of the jobs submitted in `window`. A replica instead counts for the
 * part of `window` in which it is requested. */
static double sum_offered_gpu_time(const Scenario *scenario, Interval window)
{
    double gpu_time = 0;
    FOR_EACH (job, scenario->trace.jobs) {
        Interval requested_interval = {job->submit_time, job->submit_time + job->duration};
        if (job_is_replica(scenario, job))
            gpu_time += (double)interval_get_overlap(window, requested_interval) * job->gpus;
        else if (window_contains_submit(window, job))
            gpu_time += (double)job->duration * job->gpus;
    }
    return gpu_time;
}

void compute_utilization(const AnalysisContext *context,
                         const double cluster_gpu_times[CLUSTER_GAUGE_COUNT],
                         const TeamGpuTime *team_gpu_times)
{
    double allocated_gpu_time = 0;
    for (int32_t team = 0; team < context->scenario->teams.count; team++)
        allocated_gpu_time += team_gpu_times[team].allocated_time;
    double capacity_gpu_time = cluster_gpu_times[GAUGE_CAPACITY];
    double available_gpu_time = capacity_gpu_time - cluster_gpu_times[GAUGE_DOWN];
    double unrequested_gpu_time =
        available_gpu_time - allocated_gpu_time - cluster_gpu_times[GAUGE_IDLE_HELD] -
        cluster_gpu_times[GAUGE_IDLE_FRAGMENTED] - cluster_gpu_times[GAUGE_IDLE_QUOTA];

    double *bins = context->results->summary.bin_gpu_seconds;
    bins[BIN_DOWN] = cluster_gpu_times[GAUGE_DOWN] / SECOND;
    bins[BIN_IDLE_HELD] = cluster_gpu_times[GAUGE_IDLE_HELD] / SECOND;
    bins[BIN_IDLE_FRAGMENTED] = cluster_gpu_times[GAUGE_IDLE_FRAGMENTED] / SECOND;
    bins[BIN_IDLE_QUOTA] = cluster_gpu_times[GAUGE_IDLE_QUOTA] / SECOND;
    bins[BIN_IDLE_NO_DEMAND] = MAX(unrequested_gpu_time, 0) / SECOND;

    RunMetrics *metrics = &context->results->summary.metrics;
    metrics->offered_load =
        compute_ratio(sum_offered_gpu_time(context->scenario, context->window), capacity_gpu_time);
    metrics->utilization = compute_ratio(allocated_gpu_time / SECOND, available_gpu_time / SECOND);
    metrics->goodput = compute_ratio(bins[BIN_KEPT], available_gpu_time / SECOND);
}
