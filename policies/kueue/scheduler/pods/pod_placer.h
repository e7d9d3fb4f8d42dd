/* Finds nodes for the pods of an admitted workload, and tracks the free resources of the nodes. */
#pragma once

#include "policies/kueue/scheduler/cache/scheduler_cache.h"

typedef enum {
    PODS_PLACED,
    PODS_LACK_CAPACITY,
    PODS_FRAGMENTED, /* a zone has enough free GPUs, but not on suitable nodes */
    PODS_NEVER_FIT,  /* no zone that the team and the flavors allow could ever fit the pods */
} PodPlacementResult;

typedef struct PodPlacer PodPlacer;

PodPlacer *pod_placer_new(const KueueConfig *config, const Scenario *scenario, const Engine *engine,
                          SchedulerCache *cache);
void pod_placer_free(PodPlacer *placer);

/* `allocation` must be empty. Its contents are meaningful only if the result is PODS_PLACED. */
PodPlacementResult pod_placer_find_nodes(PodPlacer *placer, const AdmittedWorkload *workload,
                                         Allocation *allocation);
/* Occupies (`sign` 1) or frees (`sign` -1) `allocation`. Returns whether any node changed. */
bool pod_placer_update_usage(PodPlacer *placer, const AdmittedWorkload *workload,
                             const Allocation *allocation, int32_t sign);
void pod_placer_set_node_up(PodPlacer *placer, int32_t node, bool is_up);
