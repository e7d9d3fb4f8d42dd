#include "policies/staged/preemption/preemption_dry_run.h"

void preemption_dry_run_init(PreemptionDryRun *self, const StagedPolicy *policy,
                             const Cluster *cluster, const AllocationTable *allocation_table,
                             JobScorer *scorer, ReclaimableCapacity *reclaimable_capacity)
{
    *self = (PreemptionDryRun){.scorer = policy->order->count_demand ? scorer : nullptr,
                               .allocation_table = allocation_table,
                               .reclaimable_capacity = reclaimable_capacity,
                               .freed_resources = NEW(FreedResources, cluster->nodes.count)};
}

void preemption_dry_run_clear(PreemptionDryRun *self)
{
    g_free(self->freed_resources);
}

/* Adds `node_allocation`, multiplied by `sign`, to the freed resources of its node. Returns whether
 * `self->free_capacity` was updated. */
static inline bool adjust_node(const PreemptionDryRun *self, NodeAllocation node_allocation,
                               int32_t sign)
{
    const StagedZone *zone = self->zone;
    FreedResources *freed_resources = &self->freed_resources[node_allocation.node];
    Resources initial_resources =
        self->respects_reservations && self->free_capacity != zone->free_capacity
            ? zone->free_capacity->free_resources[node_allocation.node]
            : resources_add(self->free_capacity->free_resources[node_allocation.node],
                            freed_resources->applied_resources, -1);
    freed_resources->total_resources =
        resources_add(freed_resources->total_resources, node_allocation.resources, sign);
    bool is_usable =
        resources_cover(resources_add(initial_resources, freed_resources->total_resources, 1),
                        self->min_usable_resources);
    if (!is_usable && !freed_resources->applied_resources.gpus)
        return false;
    freed_resources->applied_resources =
        is_usable ? freed_resources->total_resources : (Resources){};
    Resources free_resources =
        resources_add(initial_resources, freed_resources->applied_resources, 1);
    if (self->respects_reservations)
        free_resources =
            zone->planner->clamp_to_unreserved(zone->plan, node_allocation.node, free_resources);
    capacity_set(self->free_capacity, node_allocation.node, free_resources);
    return true;
}

/* A `sign` of 1 removes `allocation`, -1 restores it, and 0 only applies `min_usable_resources`
 * again. Returns false only if the preemptor's ability to start is unchanged. */
static bool adjust_allocation(const PreemptionDryRun *self, const JobAllocation *allocation,
                              int32_t sign)
{
    bool has_effect = self->preemptor->admission.rejecting_counter != nullptr;
    if (has_effect)
        limit_counters_charge(&get_allocation_class(allocation)->counters, allocation, -sign);
    if (self->scorer && allocation->state != ALLOCATION_TERMINATING)
        job_scorer_count_demand(self->scorer, allocation->signature, sign * allocation->gpus,
                                -sign * allocation->gpus);
    if (allocation->zone == self->zone->index)
        FOR_EACH (node_allocation, allocation->nodes)
            has_effect |= adjust_node(self, *node_allocation, sign);
    return has_effect;
}

static void adjust_allocations(const PreemptionDryRun *self, const JobAllocations *allocations,
                               int32_t sign)
{
    FOR_EACH (allocation, *allocations)
        adjust_allocation(self, *allocation, sign);
}

static void adjust_terminating_allocations(const PreemptionDryRun *self, int32_t sign)
{
    const JobAllocations *terminating_allocations =
        &self->allocation_table->terminating_allocations;
    /* Without reservations, `self->free_capacity` already excludes their nodes. */
    if (self->respects_reservations)
        adjust_allocations(self, terminating_allocations, sign);
    else if (self->preemptor->admission.rejecting_counter)
        FOR_EACH (allocation, *terminating_allocations)
            limit_counters_charge(&get_allocation_class(*allocation)->counters, *allocation, -sign);
}

void preemption_dry_run_begin(PreemptionDryRun *self, const StagedClass *preemptor,
                              const ZoneFit *fit)
{
    const StagedZone *zone = fit->zone;
    const PlacementRequest *placement = fit->placement;
    self->preemptor = preemptor;
    self->zone = zone;
    self->placement = placement;
    self->respects_reservations =
        zone_has_reservations(zone) && preemptor->admission.tier != WITHIN_FLOOR;
    self->free_capacity =
        self->respects_reservations
            ? zone->planner->get_usable_capacity(zone->plan, NEVER)
            : reclaimable_capacity_get_after_termination(self->reclaimable_capacity, zone);
    self->min_usable_resources =
        placement->remainder.gpus ? placement->remainder : placement->chunk;
    adjust_terminating_allocations(self, 1);
}

void preemption_dry_run_end(PreemptionDryRun *self, const JobAllocations *victims)
{
    adjust_allocations(self, victims, -1);
    adjust_terminating_allocations(self, -1);
}

bool preemption_dry_run_remove_victim(PreemptionDryRun *self, const JobAllocation *victim)
{
    return adjust_allocation(self, victim, 1);
}

bool preemption_dry_run_restore_victim(PreemptionDryRun *self, const JobAllocation *victim)
{
    return adjust_allocation(self, victim, -1);
}

bool preemption_dry_run_can_start(const PreemptionDryRun *self)
{
    const StagedClass *preemptor = self->preemptor;
    return capacity_fits(self->free_capacity, self->placement) &&
           !(preemptor->admission.rejecting_counter && staged_class_find_rejection(preemptor));
}

Capacity *preemption_dry_run_get_exact_capacity(PreemptionDryRun *self,
                                                const JobAllocations *victims)
{
    self->min_usable_resources = (Resources){INT32_MIN, INT32_MIN, INT32_MIN};
    adjust_terminating_allocations(self, 0);
    adjust_allocations(self, victims, 0);
    return self->free_capacity;
}
