#include "sim/analysis/workload/cluster_sizing.h"

#include <math.h>

/* Returns the number of nodes or pods that the job specifies, or 0 if it specifies neither. */
static int32_t get_chunk_count(const JobAttributes *attributes)
{
    return attributes->node_count ? attributes->node_count : attributes->pod_count;
}

static int32_t choose_gpus_per_node(const Trace *trace)
{
    int32_t gpus_per_node = SIZING_DEFAULT_GPUS_PER_NODE;
    FOR_EACH (job, trace->jobs) {
        int32_t chunk_count = get_chunk_count(trace_get_attributes(trace, job));
        if (chunk_count)
            gpus_per_node = MAX(gpus_per_node, job->gpus / chunk_count);
    }
    return gpus_per_node;
}

static int32_t count_job_nodes(const Job *job, const JobAttributes *attributes,
                               int32_t gpus_per_node)
{
    int32_t chunk_count = get_chunk_count(attributes);
    int32_t chunk_gpus = chunk_count ? job->gpus / chunk_count : 1;
    /* Pods may share a node; the chunks of a job that specifies `nodes` may not. */
    int32_t usable_gpus =
        attributes->node_count ? chunk_gpus : gpus_per_node / chunk_gpus * chunk_gpus;
    return (job->gpus + usable_gpus - 1) / usable_gpus;
}

static void add_job_demand(JobSetDemand *demand, const Job *job, int32_t node_count)
{
    demand->job_count++;
    demand->gpu_hours += job->gpus * (double)job->duration / HOUR;
    demand->max_job_gpus = MAX(demand->max_job_gpus, job->gpus);
    demand->max_job_node_count = MAX(demand->max_job_node_count, node_count);
}

static void collect_gpu_types(const Trace *trace, StringTable *gpu_types)
{
    FOR_EACH (job, trace->jobs) {
        int32_t label_index = trace_get_attributes(trace, job)->gpu_type;
        if (label_index != NONE)
            string_table_intern(gpu_types, trace->labels.strings.data[label_index]);
    }
    if (gpu_types->strings.count == 0)
        string_table_intern(gpu_types, SIZING_DEFAULT_GPU_TYPE);
}

/* Returns the duration over which load is averaged: the submit span, or the longest job if that is
 * longer. */
static Millis get_load_duration(const Trace *trace)
{
    Millis duration =
        trace->jobs.data[trace->jobs.count - 1].submit_time - trace->jobs.data[0].submit_time;
    FOR_EACH (job, trace->jobs)
        duration = MAX(duration, job->duration);
    return duration;
}

static double sum_weights(const double *weights, int32_t weight_count)
{
    double sum = 0;
    for (int32_t i = 0; i < weight_count; i++)
        sum += weights[i];
    return sum;
}

/* Divides `total` into `weight_count` integers in proportion to `weights`. Rounding the cumulative
 * sums makes the results add up to exactly `total`. Free the result with g_free. */
static int64_t *apportion_total(int64_t total, const double *weights, int32_t weight_count)
{
    int64_t *shares = NEW(int64_t, weight_count), assigned_total = 0;
    double weight_sum = sum_weights(weights, weight_count), cumulative_weight = 0;
    for (int32_t i = 0; i < weight_count; i++) {
        cumulative_weight += weights[i];
        shares[i] = llround((double)total * cumulative_weight / weight_sum) - assigned_total;
        assigned_total += shares[i];
    }
    return shares;
}

static void compute_pool_sizes(ClusterSizing *sizing, const Trace *trace,
                               const JobSetDemand *pool_demands, int32_t node_count)
{
    int32_t pool_count = sizing->gpu_types.strings.count;
    double duration = (double)get_load_duration(trace);
    g_autofree double *required_node_counts = NEW(double, pool_count);
    for (int32_t pool = 0; pool < pool_count; pool++) {
        const JobSetDemand *demand = &pool_demands[pool];
        double node_count_for_load =
            ceil(demand->gpu_hours * HOUR / duration / sizing->gpus_per_node / SIZING_TARGET_LOAD);
        required_node_counts[pool] =
            CLAMP(node_count_for_load, demand->max_job_node_count, MAX_NODES);
    }
    sizing->node_count =
        node_count ? node_count : (int64_t)sum_weights(required_node_counts, pool_count);
    sizing->pool_node_counts =
        apportion_total(sizing->node_count, required_node_counts, pool_count);
}

static void compute_team_quotas(ClusterSizing *sizing, int32_t team_count)
{
    g_autofree double *gpu_hours = NEW(double, team_count);
    for (int32_t team = 0; team < team_count; team++)
        gpu_hours[team] = sizing->team_demands[team].gpu_hours;
    sizing->total_gpu_hours = sum_weights(gpu_hours, team_count);
    sizing->team_quotas =
        apportion_total(sizing->node_count * sizing->gpus_per_node, gpu_hours, team_count);
}

ClusterSizing cluster_sizing_compute(const Scenario *scenario, int32_t node_count)
{
    const Trace *trace = &scenario->trace;
    ClusterSizing sizing = {.gpus_per_node = choose_gpus_per_node(trace),
                            .team_demands = NEW(JobSetDemand, scenario->teams.count)};
    collect_gpu_types(trace, &sizing.gpu_types);
    g_autofree JobSetDemand *pool_demands = NEW(JobSetDemand, sizing.gpu_types.strings.count);
    FOR_EACH (job, trace->jobs) {
        const JobAttributes *attributes = trace_get_attributes(trace, job);
        int32_t label_index = attributes->gpu_type;
        int32_t pool =
            label_index == NONE
                ? 0
                : string_table_find(&sizing.gpu_types, trace->labels.strings.data[label_index]);
        int32_t job_node_count = count_job_nodes(job, attributes, sizing.gpus_per_node);
        add_job_demand(&pool_demands[pool], job, job_node_count);
        add_job_demand(&sizing.team_demands[job->team], job, job_node_count);
    }
    compute_pool_sizes(&sizing, trace, pool_demands, node_count);
    compute_team_quotas(&sizing, scenario->teams.count);
    return sizing;
}

void cluster_sizing_clear(ClusterSizing *sizing)
{
    string_table_clear(&sizing->gpu_types);
    g_free(sizing->pool_node_counts);
    g_free(sizing->team_demands);
    g_free(sizing->team_quotas);
}
