#include "policies/gang/preemptible_list.h"

/* Within a rank, elastic pods are evicted before gangs, and later submissions before earlier. */
static bool is_evicted_later(const GangAllocation *a, const GangAllocation *b)
{
    if (a->rank != b->rank)
        return a->rank < b->rank;
    if (!a->owner != !b->owner)
        return !a->owner;
    if (a->job != b->job)
        return a->job < b->job;
    return a->start_time != b->start_time ? a->start_time < b->start_time : a->id < b->id;
}

static int32_t find_index(const GangAllocations *allocations, const GangAllocation *allocation)
{
    return LOWER_BOUND(i, 0, allocations->count,
                       is_evicted_later(allocations->data[i], allocation));
}

void preemptible_list_add(PreemptibleList *list, GangAllocation *allocation)
{
    int32_t index = find_index(&list->allocations, allocation);
    ARRAY_INSERT(list->allocations, index, allocation);
    list->total_gpus += allocation->gpus;
    if (list->cached_max_gpus != NONE)
        list->cached_max_gpus = MAX(list->cached_max_gpus, allocation->gpus);
}

void preemptible_list_remove(PreemptibleList *list, const GangAllocation *allocation)
{
    int32_t index = find_index(&list->allocations, allocation);
    ARRAY_REMOVE(list->allocations, index);
    list->total_gpus -= allocation->gpus;
    if (allocation->gpus == list->cached_max_gpus)
        list->cached_max_gpus = NONE;
}

int32_t preemptible_list_get_max_gpus(PreemptibleList *list)
{
    if (list->cached_max_gpus == NONE)
        FOR_EACH (allocation, list->allocations)
            list->cached_max_gpus = MAX(list->cached_max_gpus, (*allocation)->gpus);
    return list->cached_max_gpus;
}
