#include "policies/staged/state/allocation_table.h"

AllocationTable *allocation_table_new()
{
    return g_new0(AllocationTable, 1);
}

void allocation_table_free(AllocationTable *self)
{
    FOR_EACH (slot, self->slots)
        job_allocation_free(*slot);
    ARRAY_FREE(self->slots);
    ARRAY_FREE(self->free_slots);
    ARRAY_FREE(self->nominated_allocations);
    ARRAY_FREE(self->terminating_allocations);
    g_free(self);
}

static JobAllocation *acquire_slot(AllocationTable *self)
{
    if (self->free_slots.count)
        return self->free_slots.data[--self->free_slots.count];
    JobAllocation *slot = g_new0(JobAllocation, 1);
    ARRAY_PUSH(self->slots, slot);
    return slot;
}

JobAllocation *allocation_table_acquire(AllocationTable *self, const StagedCandidate *candidate,
                                        int32_t zone, const Allocation *nodes, Millis now)
{
    JobAllocation *slot = acquire_slot(self);
    StagedClass *pending_class = candidate->pending_class;
    *slot =
        (JobAllocation){.job = candidate->pending_job.job,
                        .team = pending_class->signature.team,
                        .priority = pending_class->signature.priority,
                        .gpus = pending_class->signature.gpus,
                        .is_preemptible = pending_class->is_preemptible,
                        .claims_floor = pending_class->admission.tier == WITHIN_FLOOR,
                        .ignores_lending_limits = pending_class->admission.ignores_lending_limits,
                        .state = ALLOCATION_NOMINATED,
                        .tier = pending_class->tier,
                        .zone = zone,
                        .serial = self->next_serial++,
                        .nodes = {.data = slot->nodes.data, .capacity = slot->nodes.capacity},
                        .nomination_time = now,
                        .signature = &pending_class->signature,
                        .pending_class = &pending_class->base};
    FOR_EACH (node_allocation, *nodes)
        ARRAY_PUSH(slot->nodes, *node_allocation);
    return slot;
}

void allocation_table_mark_terminating(AllocationTable *self, JobAllocation *allocation)
{
    allocation->state = ALLOCATION_TERMINATING;
    allocation->terminating_index = self->terminating_allocations.count;
    ARRAY_PUSH(self->terminating_allocations, allocation);
}

void allocation_table_release(AllocationTable *self, JobAllocation *allocation)
{
    if (allocation->state == ALLOCATION_TERMINATING) {
        int32_t index = allocation->terminating_index;
        ARRAY_SWAP_REMOVE(self->terminating_allocations, index)->terminating_index = index;
    }
    allocation->job = NONE;
    ARRAY_PUSH(self->free_slots, allocation);
}
