#include "sim/engine/job_speed.h"

#include <math.h>

double job_get_scaling_speed(const Scenario *scenario, const Job *job, int32_t gpus)
{
    return gpus == job->gpus
               ? 1
               : pow((double)gpus / job->gpus, log2(2 * scenario->elastic.efficiency));
}

double job_get_ideal_speed(const Scenario *scenario, const Job *job, const Allocation *allocation)
{
    const Cluster *cluster = &scenario->cluster;
    if (!allocation->count)
        return 1;
    /* With one pool, avoids reading the node, which is a cache miss in a large cluster. */
    int32_t pool =
        cluster->pools.count > 1 ? cluster->nodes.data[allocation->data[0].node].pool : 0;
    return cluster->pools.data[pool].speed *
           job_get_scaling_speed(scenario, job, allocation_count_gpus(allocation));
}

/* Returns the bandwidth of an all-reduce ring whose highest switch is at `level`, with at least
 * `min_node_gpus` GPUs on each node. */
static double get_ring_bandwidth(const Fabric *fabric, int32_t min_node_gpus, int32_t level)
{
    return fmin(fabric->nvlink_gb_s,
                fabric->port_gb_s * min_node_gpus / fabric->oversubscription[level]);
}

static double get_optimal_bandwidth(const Cluster *cluster, const Zone *zone, int32_t gpus)
{
    int32_t node_gpus = cluster->pools.data[zone->pool].node_size.gpus;
    if (gpus <= node_gpus)
        return cluster->fabric.nvlink_gb_s;
    int32_t level = 0;
    while (level < MAX_SWITCH_LEVELS - 1 &&
           (int64_t)zone->max_nodes_per_switch[level] * node_gpus < gpus)
        level++;
    return get_ring_bandwidth(&cluster->fabric, gpus % node_gpus ? gpus % node_gpus : node_gpus,
                              level);
}

double job_get_placement_slowdown(const Scenario *scenario, const Job *job,
                                  const Allocation *allocation)
{
    const Cluster *cluster = &scenario->cluster;
    if (!cluster->fabric.slows_jobs || allocation->count == 1 || !job->gpus)
        return 1;
    const Node *first_node = &cluster->nodes.data[allocation->data[0].node];
    int32_t level = 0, min_node_gpus = INT32_MAX, gpus = 0;
    FOR_EACH (entry, *allocation) {
        while (level < MAX_SWITCH_LEVELS - 1 &&
               cluster->nodes.data[entry->node].switches[level] != first_node->switches[level])
            level++;
        min_node_gpus = MIN(min_node_gpus, entry->resources.gpus);
        gpus += entry->resources.gpus;
    }
    double communication_fraction = trace_get_attributes(&scenario->trace, job)->communication;
    if (communication_fraction < 0)
        communication_fraction = scenario->classes.data[job->job_class].communication;
    double bandwidth_ratio =
        get_optimal_bandwidth(cluster, &cluster->zones.data[first_node->zone], gpus) /
        get_ring_bandwidth(&cluster->fabric, min_node_gpus, level);
    return bandwidth_ratio > 1
               ? 1 - communication_fraction + communication_fraction * bandwidth_ratio
               : 1;
}
