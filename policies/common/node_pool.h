/* A scheduler's view of the free resources of the whole cluster: one Capacity for each zone.
 *
 * The engine identifies a node by its index in Cluster.nodes, and a Capacity by its zone-local
 * index in Zone.nodes. In this file, a parameter named `node` is a cluster index. */
#pragma once

#include "policies/common/capacity.h"
#include "policies/common/zone_request.h"

typedef struct {
    int32_t zone;
    int32_t local_index;
} NodeLocation;

typedef struct {
    const Cluster *cluster;
    Capacity *zones;
    NodeLocation *locations; /* by node */
    int64_t in_service_gpus; /* allocated or not */
    Allocation scratch;
} NodePool;

/* Initialises `pool` with every node in service and entirely free. */
void node_pool_init(NodePool *pool, const Cluster *cluster);
void node_pool_clear(NodePool *pool);

static inline Resources node_pool_get_free(const NodePool *pool, int32_t node)
{
    NodeLocation location = pool->locations[node];
    return pool->zones[location.zone].free_resources[location.local_index];
}

/* Releases `resources` on `node` if `sign` is 1, and allocates them if `sign` is -1. */
static inline void node_pool_add_free(NodePool *pool, int32_t node, Resources resources,
                                      int32_t sign)
{
    NodeLocation location = pool->locations[node];
    capacity_set(&pool->zones[location.zone], location.local_index,
                 resources_add(node_pool_get_free(pool, node), resources, sign));
}

/* For SchedulerOps.on_node_changed. While a node is down, its whole size is subtracted from its
 * free resources, so no request fits on the node even after its remaining jobs are released. */
void node_pool_set_node_up(NodePool *pool, int32_t node, bool is_up);

static inline int32_t node_pool_get_cluster_index(const NodePool *pool, int32_t zone,
                                                  int32_t local_index)
{
    return pool->zones[zone].zone->nodes.data[local_index];
}

/* Sets `cluster_allocation` to `local_allocation`, which is in `zone`, with cluster indices. Both
 * parameters may point to the same array. */
void node_pool_map_to_cluster(const NodePool *pool, int32_t zone,
                              const Allocation *local_allocation, Allocation *cluster_allocation);

/* Returns whether any zone of `requests` has enough free GPUs, regardless of how they are
 * distributed over nodes. If the result is true and the job does not fit, the job is blocked by
 * fragmentation. */
bool node_pool_has_enough_gpus(const NodePool *pool, const ZoneRequests *requests);

/* Returns the first element of `requests` that fits, or nullptr. */
static inline const ZoneRequest *node_pool_find_first_fit(const NodePool *pool,
                                                          const ZoneRequests *requests)
{
    FOR_EACH (request, *requests)
        if (capacity_fits(&pool->zones[request->zone], &request->placement))
            return request;
    return nullptr;
}

typedef enum { PREFER_LOWEST_ZONE, PREFER_LOWEST_NODE } ZoneTieBreak;

/* Packs each element of `requests` that fits, and selects the result whose first node has the
 * fewest free GPUs. Returns its zone and sets `local_allocation`, or returns NONE. The resources
 * are not allocated. */
int32_t node_pool_pack_best_fit(NodePool *pool, const ZoneRequests *requests,
                                ZoneTieBreak tie_break, Allocation *local_allocation);
