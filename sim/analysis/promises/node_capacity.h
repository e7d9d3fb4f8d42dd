/* The free resources of each node in a hypothetical cluster, in which only the allocations that the
 * caller reports exist. It is independent of the policies' placement code. */
#pragma once

#include "sim/model/placement_request.h"

typedef struct NodeCapacity NodeCapacity;

/* All nodes are initially in service and empty. */
NodeCapacity *node_capacity_new(const Cluster *cluster);
void node_capacity_free(NodeCapacity *capacity);

/* In both functions, `sign` is 1 to add and -1 to remove. Outages of a node may overlap. */
void node_capacity_update_allocation(NodeCapacity *capacity, int32_t node, Resources resources,
                                     int32_t sign);
void node_capacity_update_outage(NodeCapacity *capacity, int32_t node, int32_t sign);

/* Returns whether `request` fits the free resources of the nodes of `zone` that are in service.
 * Locality is enforced only if the request requires it. */
bool node_capacity_can_place(const NodeCapacity *capacity, int32_t zone,
                             const PlacementRequest *request);
