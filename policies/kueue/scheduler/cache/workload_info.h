/* The resources that a workload requests from its ClusterQueue, and the flavors that it can use.
 * Equivalent workloads share one WorkloadInfo. */
#pragma once

#include "policies/kueue/scheduler/cache/cluster_queue.h"
#include "sim/model/job_shape.h"

/* The attributes of a job that affect its admission. The struct is hashed as bytes, so it has no
 * padding. */
typedef struct {
    JobShape shape;
    int32_t priority;
    int32_t level_label;       /* see PodSet */
    int32_t is_level_required; /* a boolean */
    int32_t team;
} WorkloadAttributes;

typedef struct {
    ClusterQueue *cluster_queue;
    int32_t priority;
    int32_t gpu_type_label;                 /* an index in Trace.labels, or NONE */
    ResourceSet resources;                  /* the resources that need quota */
    ResourceSet uncovered_resources;        /* the subset that no resource group covers */
    int64_t requests[KUEUE_RESOURCE_COUNT]; /* totals over the pods; 0 outside `resources` */
    PodSet pod_set;
    bool uses_tas;
    Obstacle obstacle; /* why the workload can never be admitted, or OBSTACLE_NONE */
} WorkloadInfo;

typedef enum {
    FLAVOR_MATCHES,
    FLAVOR_MISMATCH_NO_TOPOLOGY,
    FLAVOR_MISMATCH_NO_LEVEL,
    FLAVOR_MISMATCH_TAS_ONLY,
    FLAVOR_MISMATCH_TAINT,
    FLAVOR_MISMATCH_NODE_AFFINITY,
} FlavorMismatch;

/* `attributes->shape` must specify either `node_count` or `pod_count`. */
void workload_info_init(WorkloadInfo *workload_info, ClusterQueue *queue,
                        const WorkloadAttributes *attributes);
/* Why the workload cannot use `flavor` for the resources of `group`, regardless of quota. */
FlavorMismatch workload_info_check_flavor(const WorkloadInfo *workload_info,
                                          const ResourceGroup *group, const ResourceFlavor *flavor);
