#include "policies/gang/gang_resources.h"

/* Adds `sign` times the future idle resources of `node` to the totals of its zone. */
static void add_node_to_totals(GangResources *resources, int32_t node, int32_t sign)
{
    Resources future_idle = node_pool_get_free(&resources->future_idle, node);
    if (future_idle.gpus >= 0)
        resource_totals_add(
            &resources->future_idle_totals[resources->future_idle.locations[node].zone],
            future_idle, sign);
}

void gang_resources_init(GangResources *resources, const Scenario *scenario,
                         const ActiveLimits *limits)
{
    *resources = (GangResources){.net_releasing = g_new0(Resources, scenario->cluster.nodes.count)};
    node_pool_init(&resources->future_idle, &scenario->cluster);
    node_pool_init(&resources->idle, &scenario->cluster);
    limit_tracker_init(&resources->future_usage, scenario, limits);
    limit_tracker_init(&resources->current_usage, scenario, limits);
    resources->future_idle_totals = g_new0(ResourceTotals, scenario->cluster.zones.count);
    for (int32_t node = 0; node < scenario->cluster.nodes.count; node++)
        add_node_to_totals(resources, node, 1);
}

void gang_resources_clear(GangResources *resources)
{
    node_pool_clear(&resources->future_idle);
    node_pool_clear(&resources->idle);
    limit_tracker_clear(&resources->future_usage);
    limit_tracker_clear(&resources->current_usage);
    g_free(resources->net_releasing);
    g_free(resources->future_idle_totals);
}

static void update_idle_resources(GangResources *resources, int32_t node)
{
    Resources future_idle = node_pool_get_free(&resources->future_idle, node);
    Resources unoccupied_resources = resources_add(future_idle, resources->net_releasing[node], -1);
    NodeLocation location = resources->idle.locations[node];
    capacity_set(&resources->idle.zones[location.zone], location.local_index,
                 resources_get_min(future_idle, unoccupied_resources));
}

void gang_resources_set_node_up(GangResources *resources, int32_t node, bool is_up)
{
    add_node_to_totals(resources, node, -1);
    node_pool_set_node_up(&resources->future_idle, node, is_up);
    add_node_to_totals(resources, node, 1);
    update_idle_resources(resources, node);
    resources->release_count++;
}

void gang_resources_charge(GangResources *resources, const GangAllocation *allocation, int32_t sign)
{
    int32_t future_sign = allocation->status != GANG_RELEASING ? sign : 0;
    int32_t current_sign = allocation->status != GANG_PIPELINED ? sign : 0;
    FOR_EACH (node_allocation, allocation->nodes) {
        int32_t node = node_pool_get_cluster_index(&resources->future_idle, allocation->zone,
                                                   node_allocation->node);
        resources->net_releasing[node] = resources_add(
            resources->net_releasing[node], node_allocation->resources, current_sign - future_sign);
        add_node_to_totals(resources, node, -1);
        node_pool_add_free(&resources->future_idle, node, node_allocation->resources, -future_sign);
        add_node_to_totals(resources, node, 1);
        update_idle_resources(resources, node);
    }
    resources->release_count += future_sign < 0 ? allocation->nodes.count : 0;
    ChargeKey charge_key = allocation->pending_class->key.charge;
    int64_t gpus = allocation->gpus;
    limit_tracker_charge(&resources->future_usage, charge_key, future_sign * gpus);
    limit_tracker_charge(&resources->current_usage, charge_key, current_sign * gpus);
}
