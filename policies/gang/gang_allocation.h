/* The unit of allocation and eviction: either a gang, which is a job at its minimum size, or one
 * elastic pod above that size. */
#pragma once

#include "policies/gang/gang_class.h"

typedef enum : uint8_t {
    GANG_PIPELINED, /* has reserved resources that other jobs are still releasing */
    GANG_RUNNING,
    GANG_RELEASING, /* was evicted, and occupies its resources until its notice period ends */
} GangStatus;

typedef struct GangAllocation GangAllocation;
typedef ARRAY(GangAllocation *) GangAllocations;

struct GangAllocation {
    JobId job;
    int32_t id; /* dense, and reused after the allocation is released */
    EquivalenceClass *pending_class;
    int32_t zone, gpus;
    Allocation nodes; /* with zone-local node indices */
    int64_t rank;     /* see gang_policy_get_rank */
    Millis start_time;
    GangAllocation *owner; /* the gang of an elastic pod; nullptr for a gang */
    GangStatus status;
    bool is_victim; /* selected by a victim search */

    /* Only for a gang. */
    bool is_preemptor; /* evicted other jobs to obtain this allocation */
    bool has_shrunk;   /* lost elastic pods, which the engine has not been notified of yet */
    int32_t elastic_gpus;
    GangAllocations elastic_pods; /* in order of creation */
    Millis protected_runtime;     /* of the job or its class; or UNSET */
    Millis next_scale_up_time;
};

/* Removes `allocation`, which must be in `allocations`, and preserves the order of the others. */
static inline void gang_allocations_remove(GangAllocations *allocations,
                                           const GangAllocation *allocation)
{
    int32_t index = allocations->count - 1;
    while (allocations->data[index] != allocation)
        index--;
    ARRAY_REMOVE(*allocations, index);
}
