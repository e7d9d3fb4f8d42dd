/* The topology domains of one ResourceFlavor, and the search for a topology assignment in them. */
#pragma once

#include "policies/kueue/scheduler/cache/tas_node.h"

typedef struct TasFlavorSnapshot TasFlavorSnapshot;

typedef enum {
    TAS_CAPACITY_FREE,         /* the free capacity of the nodes that are up */
    TAS_CAPACITY_EMPTY,        /* the allocatable capacity of the nodes that are up */
    TAS_CAPACITY_EMPTY_ALL_UP, /* the allocatable capacity of all nodes */
} TasCapacityMode;

/* `nodes` is indexed like KueueConfig.nodes and must outlive the snapshot. `labels` is
 * Trace.labels. */
TasFlavorSnapshot *tas_flavor_snapshot_new(const KueueFlavor *flavor, const KueueTopology *topology,
                                           TasNode *nodes, const StringTable *labels);
/* Accepts nullptr. */
void tas_flavor_snapshot_free(TasFlavorSnapshot *snapshot);

const char *tas_flavor_snapshot_get_topology_name(const TasFlavorSnapshot *snapshot);
bool tas_flavor_snapshot_has_level(const TasFlavorSnapshot *snapshot, int32_t level_label);

/* The maximum number of pods that fit in one domain of the required level, or in all nodes if
 * `pod_set` requires no level. */
int64_t tas_flavor_snapshot_count_fitting_pods(TasFlavorSnapshot *snapshot, const PodSet *pod_set,
                                               TasCapacityMode mode);
/* Returns false, with `assignment` empty, if the pods do not fit. */
bool tas_flavor_snapshot_find_assignment(TasFlavorSnapshot *snapshot, const PodSet *pod_set,
                                         TasCapacityMode mode, TopologyAssignment *assignment);
