#include "sim/analysis/metrics/hourly.h"

#include "sim/analysis/metrics/fairness.h"
#include "sim/analysis/metrics/utilization.h"

bool analyse_hourly_usage(const AnalysisContext *context)
{
    const Scenario *scenario = context->scenario;
    double cluster_gpu_times[CLUSTER_GAUGE_COUNT] = {};
    g_autofree TeamGpuTime *team_gpu_times = NEW(TeamGpuTime, scenario->teams.count);
    g_autoptr(Timeline) timeline =
        timeline_new(scenario, context->record, context->window, HOUR, nullptr);
    g_autoptr(EntitlementCalculator) entitlement = entitlement_new(scenario, timeline);
    while (entitlement_advance(entitlement, NEVER)) {
        for (ClusterGauge gauge = 0; gauge < CLUSTER_GAUGE_COUNT; gauge++)
            cluster_gpu_times[gauge] += timeline_get_cluster_gpu_time(timeline, gauge);
        entitlement_add_gpu_times(entitlement, team_gpu_times);
    }
    if (timeline_is_out_of_memory(timeline))
        return false;
    compute_fairness(scenario, team_gpu_times, &context->results->summary);
    compute_utilization(context, cluster_gpu_times, team_gpu_times);
    return true;
}
