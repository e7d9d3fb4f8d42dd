/* The running, preemptible allocations of one queue, in eviction order. */
#pragma once

#include "policies/gang/gang_allocation.h"

/* Zero-initialised memory is an empty list. */
typedef struct {
    GangAllocations allocations; /* the last element is evicted first */
    int64_t total_gpus;
    int32_t cached_max_gpus; /* of any one allocation; NONE if it must be recomputed */
} PreemptibleList;

/* The rank of `allocation` must not change while it is in `list`. */
void preemptible_list_add(PreemptibleList *list, GangAllocation *allocation);
void preemptible_list_remove(PreemptibleList *list, const GangAllocation *allocation);
/* Returns the GPUs of the largest allocation. `list` must not be empty. */
int32_t preemptible_list_get_max_gpus(PreemptibleList *list);
