#include "policies/staged/reasons/wait_reasons.h"

static WaitReason classify_request(const StagedRequest *request)
{
    if (request->fits) {
        /* If no node reservation restricts the jobs, limit headroom is reserved for another job. */
        if (request->deadline == NEVER)
            return REASON_QUOTA;
        return request->deadline == IMPOSSIBLE_DEADLINE ? REASON_ORDER : REASON_RESERVED;
    }
    FOR_EACH (fit, request->zone_fits)
        if (fit->zone->free_capacity->free_gpus >= fit->placement->gpus && fit->fits_if_empty)
            return REASON_FRAGMENTATION;
    return REASON_CAPACITY;
}

void update_request_wait_reasons(PendingQueue *pending_queue)
{
    FOR_EACH (request, pending_queue->requests)
        pending_queue_set_request_reason(pending_queue, *request,
                                         classify_request(get_staged_request(*request)));
}

void report_pending_demand(PendingQueue *pending_queue, const ZoneTable *zone_table,
                           const AllocationTable *allocation_table)
{
    if (!engine_get_idle_gpus(pending_queue->engine))
        return;
    int64_t *unattributed_gpus = pending_queue->unattributed_gpus;
    for (int32_t zone = 0; zone < zone_table->zone_count; zone++)
        unattributed_gpus[zone] = zone_table->zones[zone].idle_gpus;
    PendingGpuDemand demand = {};
    FOR_EACH (allocation_entry, allocation_table->nominated_allocations) {
        const JobAllocation *nomination = *allocation_entry;
        int64_t gpus = MIN(nomination->gpus, unattributed_gpus[nomination->zone]);
        unattributed_gpus[nomination->zone] -= gpus;
        demand.held_gpus += gpus;
    }
    pending_queue_attribute_idle_gpus(pending_queue, &demand);
    engine_set_pending_demand(pending_queue->engine, demand);
}
