#include "policies/common/domains.h"

TopologyDomain select_topology_domain(const Capacity *capacity, const PlacementRequest *request)
{
    int32_t level = request->locality_level;
    int32_t switch_index =
        level == NONE ? NONE : capacity_find_best_fit_switch(capacity, request, level);
    return switch_index == NONE ? WHOLE_ZONE : (TopologyDomain){level, switch_index};
}

void pack_in_topology_domain(Capacity *capacity, const PlacementRequest *request,
                             Allocation *allocation)
{
    capacity_pack(capacity, request, select_topology_domain(capacity, request), allocation);
}
