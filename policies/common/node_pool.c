#include "policies/common/node_pool.h"

#include "policies/common/domains.h"

void node_pool_init(NodePool *pool, const Cluster *cluster)
{
    *pool = (NodePool){.cluster = cluster,
                       .zones = g_new(Capacity, cluster->zones.count),
                       .locations = g_new(NodeLocation, cluster->nodes.count),
                       .in_service_gpus = cluster->gpus};
    for (int32_t zone = 0; zone < cluster->zones.count; zone++) {
        capacity_init(&pool->zones[zone], cluster, zone);
        const IndexArray *nodes = &cluster->zones.data[zone].nodes;
        for (int32_t i = 0; i < nodes->count; i++)
            pool->locations[nodes->data[i]] = (NodeLocation){zone, i};
    }
}

void node_pool_clear(NodePool *pool)
{
    for (int32_t zone = 0; zone < pool->cluster->zones.count; zone++)
        capacity_clear(&pool->zones[zone]);
    g_free(pool->zones);
    g_free(pool->locations);
    ARRAY_FREE(pool->scratch);
}

void node_pool_set_node_up(NodePool *pool, int32_t node, bool is_up)
{
    Resources node_size = cluster_get_node_size(pool->cluster, node);
    int32_t sign = is_up ? 1 : -1;
    node_pool_add_free(pool, node, node_size, sign);
    pool->in_service_gpus += sign * node_size.gpus;
}

void node_pool_map_to_cluster(const NodePool *pool, int32_t zone,
                              const Allocation *local_allocation, Allocation *cluster_allocation)
{
    const int32_t *nodes = pool->zones[zone].zone->nodes.data;
    int32_t node_count = local_allocation->count;
    ARRAY_RESERVE(*cluster_allocation, node_count);
    cluster_allocation->count = node_count;
    for (int32_t i = 0; i < node_count; i++) {
        NodeAllocation node_allocation = local_allocation->data[i];
        cluster_allocation->data[i] =
            (NodeAllocation){nodes[node_allocation.node], node_allocation.resources};
    }
}

bool node_pool_has_enough_gpus(const NodePool *pool, const ZoneRequests *requests)
{
    FOR_EACH (request, *requests)
        if (pool->zones[request->zone].free_gpus >= request->placement.gpus)
            return true;
    return false;
}

int32_t node_pool_pack_best_fit(NodePool *pool, const ZoneRequests *requests,
                                ZoneTieBreak tie_break, Allocation *local_allocation)
{
    int32_t best_zone = NONE;
    int64_t min_cost = INT64_MAX;
    FOR_EACH (request, *requests) {
        Capacity *capacity = &pool->zones[request->zone];
        if (!capacity_fits(capacity, &request->placement))
            continue;
        pack_in_topology_domain(capacity, &request->placement, &pool->scratch);
        int32_t first_node = pool->scratch.data[0].node;
        int64_t cost = (int64_t)capacity->free_resources[first_node].gpus << 32;
        if (tie_break == PREFER_LOWEST_NODE)
            cost += node_pool_get_cluster_index(pool, request->zone, first_node);
        if (cost >= min_cost)
            continue;
        best_zone = request->zone;
        min_cost = cost;
        Allocation best_allocation = pool->scratch;
        pool->scratch = *local_allocation;
        *local_allocation = best_allocation;
    }
    return best_zone;
}
