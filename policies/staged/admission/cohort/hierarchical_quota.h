/* Applies the guarantees that several teams share: the quota and the floor of a parent team, and
 * the floor of a job class.
 *
 * The allocations that a team's own quota and floor cover are deducted from the shared guarantees
 * first. What remains covers the other allocations, in coverage order across all teams. */
#pragma once

#include "policies/staged/state/staged_class.h"

/* In GPUs. */
typedef struct {
    int32_t quota, floor;
} TeamGuarantee;

typedef struct {
    JobAllocation *allocation;
    QuotaTier old_tier;
} TierChange;

typedef ARRAY(TierChange) TierChanges;

/* Sets `allocation->tier`, and appends to `changes` if that changes it. */
static inline void set_allocation_tier(JobAllocation *allocation, QuotaTier tier,
                                       TierChanges *changes)
{
    if (allocation->tier == tier)
        return;
    ARRAY_PUSH(*changes, ((TierChange){allocation, allocation->tier}));
    allocation->tier = tier;
}

typedef struct HierarchicalQuota HierarchicalQuota;

/* Returns nullptr if `scenario` has no shared guarantee. `lends` is AdmissionStage.lends. */
HierarchicalQuota *hierarchical_quota_new(const Scenario *scenario, bool lends);
/* Accepts nullptr. */
void hierarchical_quota_free(HierarchicalQuota *self);

void hierarchical_quota_update_class_floors(HierarchicalQuota *self, Millis now);
void hierarchical_quota_add(HierarchicalQuota *self, JobAllocation *allocation);
void hierarchical_quota_remove(HierarchicalQuota *self, const JobAllocation *allocation);

/* Derives `tier` from `team_tier`, in every allocation and in each class of `active_teams`.
 * `guarantees` is indexed by team. Appends the allocations whose tier changes to `changes`. */
void hierarchical_quota_assign_tiers(HierarchicalQuota *self, const TeamGuarantee *guarantees,
                                     const StagedTeams *active_teams, TierChanges *changes);
/* Returns the tier that hierarchical_quota_assign_tiers would assign to `target_allocation`. */
QuotaTier hierarchical_quota_compute_tier(HierarchicalQuota *self, const TeamGuarantee *guarantees,
                                          const JobAllocation *target_allocation);
