/* Selects the topology domain that satisfies a request's required or preferred locality. */
#pragma once

#include "policies/common/capacity.h"

/* Returns the best-fit switch at `request->locality_level`, or WHOLE_ZONE if `request` has no
 * locality or fits under no single switch. */
TopologyDomain select_topology_domain(const Capacity *capacity, const PlacementRequest *request);

/* Calls capacity_pack in the domain that select_topology_domain returns. `request` must fit. */
void pack_in_topology_domain(Capacity *capacity, const PlacementRequest *request,
                             Allocation *allocation);
