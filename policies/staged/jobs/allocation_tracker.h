/* Synchronizes the quota tiers, the order's demand and the victim indexes with the set of
 * nominated and running allocations. Terminating allocations are not tracked. */
#pragma once

#include "policies/staged/admission/admission_controller.h"
#include "policies/staged/preemption/node_victim_index.h"
#include "policies/staged/preemption/reclaimable_capacity.h"

typedef struct AllocationTracker AllocationTracker;

AllocationTracker *allocation_tracker_new(const PreemptionStage *preemption,
                                          const ZoneTable *zone_table, TeamTable *team_table,
                                          JobScorer *scorer, QuotaTiers *quota_tiers,
                                          AdmissionController *admission_controller,
                                          VictimSelector *selector, NodeVictimIndex *node_index,
                                          ReclaimableCapacity *reclaimable_capacity);
void allocation_tracker_free(AllocationTracker *self);

void allocation_tracker_add(AllocationTracker *self, JobAllocation *allocation);
void allocation_tracker_remove(AllocationTracker *self, const JobAllocation *allocation);
/* Sets `is_preemptible` in a tracked allocation. */
void allocation_tracker_set_preemptible(AllocationTracker *self, JobAllocation *allocation,
                                        bool is_preemptible);

/* Updates the tiers and the admission results of all stale teams. Returns whether the tier of any
 * allocation has changed. */
bool allocation_tracker_update_tiers(AllocationTracker *self);
