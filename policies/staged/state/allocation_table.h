/* Owns the JobAllocation of each nominated, running and terminating job. */
#pragma once

#include "policies/staged/state/staged_class.h"

typedef struct {
    JobAllocations slots; /* including the free slots, whose `job` is NONE */
    JobAllocations free_slots;
    JobAllocations nominated_allocations; /* oldest first */
    JobAllocations terminating_allocations;
    int64_t next_serial;
} AllocationTable;

AllocationTable *allocation_table_new();
void allocation_table_free(AllocationTable *self);

/* Returns an allocation of a copy of `nodes` to `candidate`. Its state is ALLOCATION_NOMINATED, but
 * it is not yet in `self->nominated_allocations`. */
JobAllocation *allocation_table_acquire(AllocationTable *self, const StagedCandidate *candidate,
                                        int32_t zone, const Allocation *nodes, Millis now);
/* Sets the state of the running `allocation` to ALLOCATION_TERMINATING. */
void allocation_table_mark_terminating(AllocationTable *self, JobAllocation *allocation);
/* `allocation` must not be in `self->nominated_allocations`. */
void allocation_table_release(AllocationTable *self, JobAllocation *allocation);

/* Whether `slot` belongs to a nominated or running job in `zone`. */
static inline bool is_active_in_zone(const JobAllocation *slot, int32_t zone)
{
    return slot->job != NONE && slot->zone == zone && slot->state != ALLOCATION_TERMINATING;
}

/* For a temporary change. A `sign` of -1 releases the nodes and the limit usage of `allocation`
 * without updating any index, plan or version; a `sign` of 1 restores them. */
static inline void charge_allocation(const ZoneTable *zone_table, const JobAllocation *allocation,
                                     int32_t sign)
{
    capacity_add(zone_table->zones[allocation->zone].free_capacity, &allocation->nodes, -sign);
    limit_counters_charge(&get_allocation_class(allocation)->counters, allocation, sign);
}
