#include "policies/staged/jobs/nominations.h"

struct Nominations {
    const ZoneTable *zone_table;
    const AllocationTable *allocation_table;
    StagedQueue *queue;
    AllocationManager *allocation_manager;
    bool is_stale;                    /* a nomination that was already checked may now be ready */
    JobAllocations ready_allocations; /* scratch */
};

Nominations *nominations_new(const ZoneTable *zone_table, const AllocationTable *allocation_table,
                             StagedQueue *queue, AllocationManager *allocation_manager)
{
    Nominations *self = g_new(Nominations, 1);
    *self = (Nominations){.zone_table = zone_table,
                          .allocation_table = allocation_table,
                          .queue = queue,
                          .allocation_manager = allocation_manager};
    return self;
}

void nominations_free(Nominations *self)
{
    ARRAY_FREE(self->ready_allocations);
    g_free(self);
}

void nominations_mark_stale(Nominations *self)
{
    self->is_stale = true;
}

/* `allocation` must not be charged. */
static bool can_start(const Nominations *self, const JobAllocation *allocation)
{
    const Capacity *free_capacity = self->zone_table->zones[allocation->zone].free_capacity;
    FOR_EACH (node_allocation, allocation->nodes)
        if (!resources_cover(free_capacity->free_resources[node_allocation->node],
                             node_allocation->resources))
            return false;
    return !limit_counters_find_rejection(&get_allocation_class(allocation)->counters,
                                          allocation->signature,
                                          allocation->ignores_lending_limits);
}

/* A floor waits for a lending limit only until the jobs that were terminating at its nomination
 * have ended. Other floors may have overridden the limit since, and preempting again could loop. */
static void update_lending_override(const Nominations *self, JobAllocation *allocation)
{
    FOR_EACH (victim, self->allocation_table->terminating_allocations)
        if ((*victim)->termination_time <= allocation->nomination_time)
            return;
    allocation->ignores_lending_limits = true;
}

/* Checks the last `new_count` nominations, or all of them if `self->is_stale`. */
static void check_nominations(Nominations *self, int32_t new_count)
{
    const JobAllocations *nominated_allocations = &self->allocation_table->nominated_allocations;
    int32_t first_index = self->is_stale ? 0 : nominated_allocations->count - new_count;
    self->is_stale = false;

    /* Each nomination is checked with only the older nominations charged. */
    self->ready_allocations.count = 0;
    for (int32_t i = first_index; i < nominated_allocations->count; i++)
        if (nominated_allocations->data[i]->claims_floor)
            update_lending_override(self, nominated_allocations->data[i]);
    for (int32_t i = first_index; i < nominated_allocations->count; i++)
        charge_allocation(self->zone_table, nominated_allocations->data[i], -1);
    for (int32_t i = first_index; i < nominated_allocations->count; i++) {
        if (can_start(self, nominated_allocations->data[i]))
            ARRAY_PUSH(self->ready_allocations, nominated_allocations->data[i]);
        charge_allocation(self->zone_table, nominated_allocations->data[i], 1);
    }
    FOR_EACH (allocation, self->ready_allocations) {
        allocation_manager_unnominate(self->allocation_manager, *allocation);
        allocation_manager_start(self->allocation_manager, *allocation);
    }

    /* After a limit has been lowered, the termination of the victims may no longer suffice. */
    for (int32_t i = nominated_allocations->count - 1; i >= first_index; i--) {
        JobAllocation *allocation = nominated_allocations->data[i];
        if (!self->allocation_table->terminating_allocations.count ||
            limit_counters_find_idle_rejection(&get_allocation_class(allocation)->counters,
                                               allocation->signature,
                                               allocation->ignores_lending_limits))
            nominations_revoke(self, allocation);
    }
}

void nominations_add(Nominations *self, JobAllocation *allocation, Millis end_time)
{
    allocation_manager_nominate(self->allocation_manager, allocation, end_time);
    check_nominations(self, 1);
}

void nominations_start_ready_jobs(Nominations *self)
{
    if (self->allocation_table->nominated_allocations.count)
        check_nominations(self, 0);
}

void nominations_revoke(Nominations *self, JobAllocation *allocation)
{
    JobId job = allocation->job;
    allocation_manager_release(self->allocation_manager, allocation);
    nominations_mark_stale(self);
    staged_queue_add_job(self->queue, job);
}

void nominations_revoke_on_node(Nominations *self, int32_t node)
{
    NodeLocation location = self->zone_table->pool.locations[node];
    const JobAllocations *nominated_allocations = &self->allocation_table->nominated_allocations;
    for (int32_t i = 0; i < nominated_allocations->count;) {
        JobAllocation *allocation = nominated_allocations->data[i];
        if (allocation->zone == location.zone &&
            allocation_count_gpus_on_node(&allocation->nodes, location.local_index))
            nominations_revoke(self, allocation);
        else
            i++;
    }
}

void nominations_cancel_job(Nominations *self, JobId job)
{
    JobAllocation **allocation_entry = self->allocation_table->nominated_allocations.data;
    while ((*allocation_entry)->job != job)
        allocation_entry++;
    allocation_manager_release(self->allocation_manager, *allocation_entry);
    nominations_mark_stale(self);
}
