#include "policies/staged/jobs/allocation_tracker.h"

struct AllocationTracker {
    bool preempts; /* if false, the three victim indexes are not maintained */
    const ZoneTable *zone_table;
    TeamTable *team_table;
    JobScorer *scorer;
    QuotaTiers *quota_tiers;
    AdmissionController *admission_controller;
    VictimSelector *selector;
    NodeVictimIndex *node_index;
    ReclaimableCapacity *reclaimable_capacity;
    TierChanges tier_changes; /* scratch */
};

AllocationTracker *allocation_tracker_new(const PreemptionStage *preemption,
                                          const ZoneTable *zone_table, TeamTable *team_table,
                                          JobScorer *scorer, QuotaTiers *quota_tiers,
                                          AdmissionController *admission_controller,
                                          VictimSelector *selector, NodeVictimIndex *node_index,
                                          ReclaimableCapacity *reclaimable_capacity)
{
    AllocationTracker *self = g_new(AllocationTracker, 1);
    *self = (AllocationTracker){.preempts = preemption->preempts,
                                .zone_table = zone_table,
                                .team_table = team_table,
                                .scorer = scorer,
                                .quota_tiers = quota_tiers,
                                .admission_controller = admission_controller,
                                .selector = selector,
                                .node_index = node_index,
                                .reclaimable_capacity = reclaimable_capacity};
    return self;
}

void allocation_tracker_free(AllocationTracker *self)
{
    ARRAY_FREE(self->tier_changes);
    g_free(self);
}

void allocation_tracker_add(AllocationTracker *self, JobAllocation *allocation)
{
    if (!quota_tiers_tracks_team(self->quota_tiers, allocation->team))
        return;
    quota_tiers_add_allocation(self->quota_tiers, allocation);
    if (self->preempts) {
        victim_selector_add_allocation(self->selector, allocation);
        node_victim_index_add_allocation(self->node_index, allocation);
        reclaimable_capacity_count_allocation(self->reclaimable_capacity, allocation, 1);
    }
    job_scorer_count_demand(self->scorer, allocation->signature, 0, allocation->gpus);
    team_table_mark_stale(self->team_table, get_allocation_class(allocation)->team);
}

void allocation_tracker_remove(AllocationTracker *self, const JobAllocation *allocation)
{
    if (!quota_tiers_tracks_team(self->quota_tiers, allocation->team))
        return;
    quota_tiers_remove_allocation(self->quota_tiers, allocation);
    if (self->preempts) {
        victim_selector_remove_allocation(self->selector, allocation, allocation->tier);
        node_victim_index_remove_allocation(self->node_index, allocation);
        reclaimable_capacity_count_allocation(self->reclaimable_capacity, allocation, -1);
    }
    job_scorer_count_demand(self->scorer, allocation->signature, 0, -allocation->gpus);
    team_table_mark_stale(self->team_table, get_allocation_class(allocation)->team);
}

void allocation_tracker_set_preemptible(AllocationTracker *self, JobAllocation *allocation,
                                        bool is_preemptible)
{
    if (allocation->is_preemptible == is_preemptible)
        return;
    allocation_tracker_remove(self, allocation);
    allocation->is_preemptible = is_preemptible;
    allocation_tracker_add(self, allocation);
}

static void update_victim_indexes(AllocationTracker *self, TierChange change)
{
    JobAllocation *allocation = change.allocation;
    victim_selector_remove_allocation(self->selector, allocation, change.old_tier);
    victim_selector_add_allocation(self->selector, allocation);
    node_victim_index_on_tier_changed(self->node_index, allocation);
    reclaimable_capacity_on_tier_changed(self->reclaimable_capacity, change);
    self->zone_table->zones[allocation->zone].version++;
}

bool allocation_tracker_update_tiers(AllocationTracker *self)
{
    if (!self->team_table->stale_teams.count)
        return false;
    self->tier_changes.count = 0;
    admission_controller_update_stale_teams(self->admission_controller, &self->tier_changes);
    if (self->preempts)
        FOR_EACH (change, self->tier_changes)
            update_victim_indexes(self, *change);
    return self->tier_changes.count > 0;
}
