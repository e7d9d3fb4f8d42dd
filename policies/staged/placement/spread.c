/* Worst-fit placement: each chunk is placed on the node with the most free GPUs. Ties are broken by
 * the leaf switch with the most free GPUs, and then by the lowest node index. */
#include "policies/common/domains.h"
#include "policies/staged/builtin_modules.h"

static int32_t find_worst_fit_node(const Capacity *free_capacity, Resources chunk,
                                   TopologyDomain domain, const FitCounts *leaf_switches)
{
    int32_t best_node = NONE;
    int64_t best_score = 0;
    for (int32_t node = 0; node < free_capacity->node_count; node++) {
        if (!resources_cover(free_capacity->free_resources[node], chunk) ||
            !capacity_is_in_domain(free_capacity, node, domain))
            continue;
        int64_t score = ((int64_t)free_capacity->free_resources[node].gpus << 32) +
                        leaf_switches->data[capacity_get_switch(free_capacity, node, 0)].gpus;
        if (score > best_score) {
            best_node = node;
            best_score = score;
        }
    }
    return best_node;
}

/* Adds `node_allocation` and `penalty` to the free resources of the allocation's node, multiplied
 * by `sign`. */
static void adjust_node(Capacity *free_capacity, NodeAllocation node_allocation, Resources penalty,
                        int32_t sign)
{
    Resources change = resources_add(node_allocation.resources, penalty, 1);
    capacity_set(free_capacity, node_allocation.node,
                 resources_add(free_capacity->free_resources[node_allocation.node], change, sign));
}

static int64_t place_job(Capacity *free_capacity, const PlacementRequest *request,
                         Allocation *nodes)
{
    /* Temporarily subtracted from a selected node that must not receive a second chunk. */
    const Resources penalty = {.gpus = request->may_share_nodes ? 0 : MAX_GPUS};

    TopologyDomain domain = select_topology_domain(free_capacity, request);
    FitCounts *leaf_switches = capacity_count_fits_by_switch(free_capacity, request, 0);
    nodes->count = 0;
    for (int32_t i = 0; i < request->chunk_count + (request->remainder.gpus > 0); i++) {
        Resources chunk = i < request->chunk_count ? request->chunk : request->remainder;
        NodeAllocation node_allocation = {
            find_worst_fit_node(free_capacity, chunk, domain, leaf_switches), chunk};
        if (request->may_share_nodes)
            allocation_add(nodes, node_allocation);
        else
            ARRAY_PUSH(*nodes, node_allocation);
        leaf_switches->data[capacity_get_switch(free_capacity, node_allocation.node, 0)].gpus -=
            chunk.gpus;
        adjust_node(free_capacity, node_allocation, penalty, -1);
    }
    FOR_EACH (node_allocation, *nodes)
        adjust_node(free_capacity, *node_allocation, penalty, 1);
    return -free_capacity->free_resources[nodes->data[0].node].gpus;
}

const PlacementStage PLACE_SPREAD = {
    .module = {.name = "spread", .help = "the emptiest node"},
    .place_job = place_job,
};
