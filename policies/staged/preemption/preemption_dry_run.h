/* Simulates the removal of victims from one zone, to test whether a pending job would then start.
 *
 * A dry run modifies the scheduler's actual capacities, counters and order state, so the caller
 * must restore every victim and end the dry run before it calls any other component. Terminating
 * allocations count as removed throughout. */
#pragma once

#include "policies/staged/order/job_scorer.h"
#include "policies/staged/preemption/reclaimable_capacity.h"

/* Most victims free too little of a node to make it usable, so the capacity is updated only for
 * nodes that reach `min_usable_resources`. */
typedef struct {
    Resources total_resources;
    Resources applied_resources; /* either `total_resources` or zero */
} FreedResources;

typedef struct {
    JobScorer *scorer; /* nullptr unless the order counts demand */
    const AllocationTable *allocation_table;
    ReclaimableCapacity *reclaimable_capacity;
    FreedResources *freed_resources; /* by zone-local node index; all zero between dry runs */

    /* Set by preemption_dry_run_begin. */
    const StagedClass *preemptor;
    const StagedZone *zone;
    const PlacementRequest *placement;
    bool respects_reservations;
    Capacity *free_capacity;
    Resources min_usable_resources;
} PreemptionDryRun;

void preemption_dry_run_init(PreemptionDryRun *self, const StagedPolicy *policy,
                             const Cluster *cluster, const AllocationTable *allocation_table,
                             JobScorer *scorer, ReclaimableCapacity *reclaimable_capacity);
void preemption_dry_run_clear(PreemptionDryRun *self);

void preemption_dry_run_begin(PreemptionDryRun *self, const StagedClass *preemptor,
                              const ZoneFit *fit);
/* Restores `victims`, which must be exactly the allocations that are still removed. */
void preemption_dry_run_end(PreemptionDryRun *self, const JobAllocations *victims);

/* Both functions return false only if the result of preemption_dry_run_can_start is unchanged. */
bool preemption_dry_run_remove_victim(PreemptionDryRun *self, const JobAllocation *victim);
bool preemption_dry_run_restore_victim(PreemptionDryRun *self, const JobAllocation *victim);

/* Whether the preemptor fits, and all of its counters admit it. */
bool preemption_dry_run_can_start(const PreemptionDryRun *self);
/* Returns the capacity with everything that the removed `victims` free, including the resources on
 * unusable nodes, which a placement stage may consider. */
Capacity *preemption_dry_run_get_exact_capacity(PreemptionDryRun *self,
                                                const JobAllocations *victims);
