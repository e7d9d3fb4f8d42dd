/* Upper bounds on what a job could obtain by preempting every allocation that it might. A search
 * for victims is needed only if the job fits in that capacity.
 *
 * Each capacity is built at its first use, and maintained incrementally from then on. */
#pragma once

#include "policies/staged/admission/cohort/quota_tiers.h"
#include "policies/staged/state/allocation_table.h"

typedef struct ReclaimableCapacity ReclaimableCapacity;

ReclaimableCapacity *reclaimable_capacity_new(const ZoneTable *zone_table,
                                              const TeamTable *team_table,
                                              const AllocationTable *allocation_table,
                                              const QuotaTiers *quota_tiers);
void reclaimable_capacity_free(ReclaimableCapacity *self);

/* Adds a nominated or running allocation, or an outage, if `sign` is 1; removes it if it is -1. */
void reclaimable_capacity_count_allocation(ReclaimableCapacity *self,
                                           const JobAllocation *allocation, int32_t sign);
void reclaimable_capacity_on_tier_changed(ReclaimableCapacity *self, TierChange change);

/* The following tests respect the zone's blocked jobs and their reservations. */

/* Whether the request of `fit` fits without the allocations whose tier is worse than `tier`, which
 * is WITHIN_FLOOR or WITHIN_QUOTA. */
bool reclaimable_capacity_fits_tier(ReclaimableCapacity *self, ZoneFit *fit, QuotaTier tier);
/* Whether it might fit without the borrowers whose priority is less than `priority`. */
bool reclaimable_capacity_fits_borrower(ReclaimableCapacity *self, ZoneFit *fit, int32_t priority);
/* Like reclaimable_capacity_fits_tier for the tier of `preemptor`, but slower and more accurate: it
 * applies the priority rule to the allocations of the preemptor's own team. */
bool reclaimable_capacity_fits_class(ReclaimableCapacity *self, ZoneFit *fit,
                                     const StagedClass *preemptor);

/* Returns what is free in `zone` without the terminating allocations. The caller may modify the
 * result, but must restore it before any other call. */
Capacity *reclaimable_capacity_get_after_termination(ReclaimableCapacity *self,
                                                     const StagedZone *zone);
