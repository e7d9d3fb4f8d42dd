/* Topology-aware placement. A job is placed under a switch of the lowest level at which it fits,
 * and under the one with the fewest free GPUs, which leaves other switches entirely free. A job
 * that fits on one partly used node is placed on that node instead, so that it fragments no free
 * node. */
#include "policies/staged/builtin_modules.h"

static int64_t get_placement_cost(const Capacity *free_capacity, const Allocation *nodes,
                                  int32_t level)
{
    return ((int64_t)level << 32) + free_capacity->free_resources[nodes->data[0].node].gpus;
}

static bool is_single_used_node(const Capacity *free_capacity, const Allocation *nodes)
{
    Resources node_size = free_capacity->cluster->pools.data[free_capacity->zone->pool].node_size;
    return nodes->count == 1 &&
           free_capacity->free_resources[nodes->data[0].node].gpus < node_size.gpus;
}

static int64_t place_job(Capacity *free_capacity, const PlacementRequest *request,
                         Allocation *nodes)
{
    capacity_pack(free_capacity, request, WHOLE_ZONE, nodes);
    if (is_single_used_node(free_capacity, nodes))
        return get_placement_cost(free_capacity, nodes, 0);
    for (int32_t level = 0; level < MAX_SWITCH_LEVELS - 1; level++) {
        if (free_capacity->zone->max_nodes_per_switch[level] == free_capacity->node_count)
            return get_placement_cost(free_capacity, nodes, level);
        int32_t switch_index = capacity_find_best_fit_switch(free_capacity, request, level);
        if (switch_index != NONE) {
            capacity_pack(free_capacity, request, (TopologyDomain){level, switch_index}, nodes);
            return get_placement_cost(free_capacity, nodes, level);
        }
    }
    return get_placement_cost(free_capacity, nodes, MAX_SWITCH_LEVELS - 1);
}

const PlacementStage PLACE_TOPOLOGY = {
    .module = {.name = "topology", .help = "nodes under the lowest switch that can hold the job"},
    .place_job = place_job,
};
