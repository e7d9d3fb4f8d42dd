/* Derives a cluster and team quotas from the jobs of a trace, for `clustersim init`. */
#pragma once

#include "sim/model/scenario.h"

constexpr int SIZING_DEFAULT_GPUS_PER_NODE = 8;
constexpr char SIZING_DEFAULT_GPU_TYPE[] = "h100";
/* The offered load for which the node count is chosen. */
constexpr double SIZING_TARGET_LOAD = 0.8;

/* The aggregate demand of a set of jobs. */
typedef struct {
    double gpu_hours;
    int32_t job_count, max_job_gpus, max_job_node_count;
} JobSetDemand;

typedef struct {
    int32_t gpus_per_node;
    int64_t node_count;
    /* One pool per requested GPU type. Jobs that request no type count towards the first pool. */
    StringTable gpu_types;
    int64_t *pool_node_counts; /* parallel to `gpu_types`; the sum is `node_count` */
    /* The following arrays are parallel to the scenario's teams. */
    JobSetDemand *team_demands;
    int64_t *team_quotas; /* the cluster's GPUs, divided in proportion to GPU-hours */
    double total_gpu_hours;
} ClusterSizing;

/* The scenario's trace must be sorted by submit time and not empty. If `node_count` is 0, each pool
 * is sized for SIZING_TARGET_LOAD and for its largest job. Otherwise `node_count` is divided among
 * the pools in proportion to their required sizes. */
ClusterSizing cluster_sizing_compute(const Scenario *scenario, int32_t node_count);
void cluster_sizing_clear(ClusterSizing *sizing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ClusterSizing, cluster_sizing_clear)
