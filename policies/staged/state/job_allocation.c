#include "policies/staged/state/job_allocation.h"

void job_allocation_free(JobAllocation *allocation)
{
    if (allocation)
        ARRAY_FREE(allocation->nodes);
    g_free(allocation);
}

void job_allocations_remove(JobAllocations *allocations, const JobAllocation *allocation)
{
    int32_t index = allocations->count - 1;
    while (allocations->data[index] != allocation)
        index--;
    ARRAY_REMOVE(*allocations, index);
}
