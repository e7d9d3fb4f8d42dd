#include "sim/analysis/promises/node_capacity.h"

typedef struct {
    Resources allocated_resources;
    int32_t outage_count;
    int32_t partial_index; /* its index in CapacityZone.partial_nodes, while it is in that array */
} CapacityNode;

/* The nodes of a zone that are in service and have a free GPU. */
typedef struct {
    int32_t empty_node_count;
    IndexArray partial_nodes; /* the nodes that also have an allocated GPU */
} CapacityZone;

struct NodeCapacity {
    const Cluster *cluster;
    CapacityNode *nodes;
    CapacityZone *zones;
};

/* The part of a request that fits on the nodes examined so far. */
typedef struct {
    int64_t chunk_count;
    bool has_remainder_node; /* some node fits the remainder but not a full chunk */
} PartialFit;

NodeCapacity *node_capacity_new(const Cluster *cluster)
{
    NodeCapacity *capacity = g_new(NodeCapacity, 1);
    *capacity = (NodeCapacity){.cluster = cluster,
                               .nodes = NEW(CapacityNode, cluster->nodes.count),
                               .zones = NEW(CapacityZone, cluster->zones.count)};
    for (int32_t zone = 0; zone < cluster->zones.count; zone++)
        capacity->zones[zone].empty_node_count = cluster->zones.data[zone].nodes.count;
    return capacity;
}

void node_capacity_free(NodeCapacity *capacity)
{
    for (int32_t zone = 0; zone < capacity->cluster->zones.count; zone++)
        ARRAY_FREE(capacity->zones[zone].partial_nodes);
    g_free(capacity->nodes);
    g_free(capacity->zones);
    g_free(capacity);
}

/* Adds the node, in its current state, to its CapacityZone if `sign` is 1, or removes it if -1. */
static void update_zone(NodeCapacity *capacity, int32_t node_index, int32_t sign)
{
    CapacityNode *node = &capacity->nodes[node_index];
    CapacityZone *zone = &capacity->zones[capacity->cluster->nodes.data[node_index].zone];
    if (node->outage_count > 0 ||
        node->allocated_resources.gpus >= cluster_get_node_size(capacity->cluster, node_index).gpus)
        return;
    if (node->allocated_resources.gpus == 0) {
        zone->empty_node_count += sign;
    } else if (sign > 0) {
        node->partial_index = zone->partial_nodes.count;
        ARRAY_PUSH(zone->partial_nodes, node_index);
    } else {
        int32_t moved_node = ARRAY_SWAP_REMOVE(zone->partial_nodes, node->partial_index);
        capacity->nodes[moved_node].partial_index = node->partial_index;
    }
}

void node_capacity_update_allocation(NodeCapacity *capacity, int32_t node, Resources resources,
                                     int32_t sign)
{
    update_zone(capacity, node, -1);
    capacity->nodes[node].allocated_resources =
        resources_add(capacity->nodes[node].allocated_resources, resources, sign);
    update_zone(capacity, node, 1);
}

void node_capacity_update_outage(NodeCapacity *capacity, int32_t node, int32_t sign)
{
    update_zone(capacity, node, -1);
    capacity->nodes[node].outage_count += sign;
    update_zone(capacity, node, 1);
}

static Resources get_free_resources(const NodeCapacity *capacity, int32_t node)
{
    return resources_add(cluster_get_node_size(capacity->cluster, node),
                         capacity->nodes[node].allocated_resources, -1);
}

/* Adds a node with `free_resources` to `fit`, and returns whether `request` now fits. A request
 * with a remainder has one chunk per node, and a node that fits a chunk also fits the remainder. */
static bool add_node_to_fit(PartialFit *fit, const PlacementRequest *request,
                            Resources free_resources)
{
    int32_t chunk_count = placement_count_chunks(request, free_resources);
    fit->chunk_count += chunk_count;
    fit->has_remainder_node |=
        chunk_count == 0 && resources_cover(free_resources, request->remainder);
    bool needs_extra_chunk = request->remainder.gpus > 0 && !fit->has_remainder_node;
    return fit->chunk_count >= request->chunk_count + needs_extra_chunk;
}

static bool fits_in_zone(const NodeCapacity *capacity, int32_t zone_index,
                         const PlacementRequest *request)
{
    const Cluster *cluster = capacity->cluster;
    const CapacityZone *zone = &capacity->zones[zone_index];
    Resources node_size = cluster->pools.data[cluster->zones.data[zone_index].pool].node_size;
    PartialFit fit = {.chunk_count = (int64_t)zone->empty_node_count *
                                     placement_count_chunks(request, node_size)};
    /* Adding a node with no resources tests whether the empty nodes suffice. */
    if (add_node_to_fit(&fit, request, (Resources){}))
        return true;
    FOR_EACH (node, zone->partial_nodes)
        if (add_node_to_fit(&fit, request, get_free_resources(capacity, *node)))
            return true;
    return false;
}

static bool fits_under_one_switch(const NodeCapacity *capacity, int32_t zone,
                                  const PlacementRequest *request)
{
    const Cluster *cluster = capacity->cluster;
    g_autoptr(GHashTable) fits_by_switch = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    FOR_EACH (node, cluster->zones.data[zone].nodes) {
        void *key = GINT_TO_POINTER(cluster->nodes.data[*node].switches[request->locality_level]);
        PartialFit *fit = g_hash_table_lookup(fits_by_switch, key);
        if (!fit) {
            fit = g_new0(PartialFit, 1);
            g_hash_table_insert(fits_by_switch, key, fit);
        }
        if (capacity->nodes[*node].outage_count == 0 &&
            add_node_to_fit(fit, request, get_free_resources(capacity, *node)))
            return true;
    }
    return false;
}

bool node_capacity_can_place(const NodeCapacity *capacity, int32_t zone,
                             const PlacementRequest *request)
{
    return fits_in_zone(capacity, zone, request) &&
           (!request->requires_locality || request->locality_level == NONE ||
            fits_under_one_switch(capacity, zone, request));
}
