/* Best-fit placement: each chunk is placed on the node that fits it with the fewest free GPUs. */
#include "policies/common/domains.h"
#include "policies/staged/builtin_modules.h"

static int64_t place_job(Capacity *free_capacity, const PlacementRequest *request,
                         Allocation *nodes)
{
    pack_in_topology_domain(free_capacity, request, nodes);
    return free_capacity->free_resources[nodes->data[0].node].gpus;
}

const PlacementStage PLACE_PACK = {
    .module = {.name = "pack", .help = "the fullest node that fits"},
    .place_job = place_job,
    .ignores_unusable_nodes = true,
};
