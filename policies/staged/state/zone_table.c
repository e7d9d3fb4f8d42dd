#include "policies/staged/state/zone_table.h"

static void update_plan(StagedZone *zone, JobAllocation *allocation, int32_t sign)
{
    const ReservationPlanner *planner = zone->planner;
    if (planner)
        (sign > 0 ? planner->add_allocation : planner->remove_allocation)(zone->plan, allocation);
    zone->version++;
}

void zone_apply_allocation(StagedZone *zone, JobAllocation *allocation, int32_t sign)
{
    capacity_add(zone->free_capacity, &allocation->nodes, -sign);
    update_plan(zone, allocation, sign);
}

int32_t zone_count_down_gpus(const StagedZone *zone, const Allocation *nodes)
{
    int32_t gpus = 0;
    if (zone->down_node_count)
        FOR_EACH (node_allocation, *nodes)
            if (zone_is_node_down(zone, node_allocation->node))
                gpus += node_allocation->resources.gpus;
    return gpus;
}

void zone_update_idle_gpus(StagedZone *zone, const JobAllocation *allocation, int32_t sign)
{
    zone->idle_gpus -= sign * (allocation->gpus - zone_count_down_gpus(zone, &allocation->nodes));
}

ZoneTable *zone_table_new(const StagedPolicy *policy, const Cluster *cluster)
{
    ZoneTable *self = g_new(ZoneTable, 1);
    *self = (ZoneTable){.zones = g_new(StagedZone, cluster->zones.count),
                        .zone_count = cluster->zones.count,
                        .outages = g_new0(JobAllocation *, cluster->nodes.count)};
    node_pool_init(&self->pool, cluster);
    node_pool_init(&self->empty_pool, cluster);
    const ReservationPlanner *planner = policy->backfill->planner;
    for (int32_t index = 0; index < self->zone_count; index++) {
        Capacity *free_capacity = &self->pool.zones[index];
        self->zones[index] = (StagedZone){.index = index,
                                          .free_capacity = free_capacity,
                                          .in_service_capacity = &self->empty_pool.zones[index],
                                          .idle_gpus = free_capacity->free_gpus,
                                          .version = 1,
                                          .planner = planner};
        if (planner)
            self->zones[index].plan =
                planner->create(policy->settings[STAGE_BACKFILL], free_capacity, policy->placement);
    }
    return self;
}

void zone_table_free(ZoneTable *self)
{
    for (int32_t index = 0; index < self->zone_count; index++)
        if (self->zones[index].planner)
            self->zones[index].planner->destroy(self->zones[index].plan);
    for (int32_t node = 0; node < self->pool.cluster->nodes.count; node++)
        job_allocation_free(self->outages[node]);
    node_pool_clear(&self->pool);
    node_pool_clear(&self->empty_pool);
    g_free(self->outages);
    g_free(self->zones);
    g_free(self);
}

static JobAllocation *create_outage(const NodePool *pool, int32_t node)
{
    NodeLocation location = pool->locations[node];
    Resources node_size = cluster_get_node_size(pool->cluster, node);
    JobAllocation *outage = g_new(JobAllocation, 1);
    *outage = (JobAllocation){.job = NONE,
                              .gpus = node_size.gpus,
                              .zone = location.zone,
                              .serial = -1 - node, /* distinct from the serial of every job */
                              .end_time = NEVER};
    ARRAY_PUSH(outage->nodes, ((NodeAllocation){location.local_index, node_size}));
    return outage;
}

const JobAllocation *zone_table_set_node_up(ZoneTable *self, int32_t node, bool is_up)
{
    if (!self->outages[node])
        self->outages[node] = create_outage(&self->pool, node);
    JobAllocation *outage = self->outages[node];
    StagedZone *zone = &self->zones[outage->zone];
    int64_t old_free_gpus = zone->free_capacity->free_gpus;
    node_pool_set_node_up(&self->pool, node, is_up);
    node_pool_set_node_up(&self->empty_pool, node, is_up);
    zone->idle_gpus += zone->free_capacity->free_gpus - old_free_gpus;

    int32_t sign = is_up ? -1 : 1;
    zone->down_node_count += sign;
    update_plan(zone, outage, sign);
    return outage;
}
