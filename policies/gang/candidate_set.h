/* The pending classes that an action might be able to place. The action skips all other classes. */
#pragma once

#include "policies/gang/eviction_bounds.h"

typedef struct {
    PendingQueue *pending_queue;
    const NodePool *future_idle;
    const VictimFilter *filter;
    const EvictionBounds *bounds;
    const EvictionFailureCache *failure_cache;

    EquivalenceClasses classes;
    int64_t round; /* a class whose eviction failed is not collected again in the same round */
} CandidateSet;

void candidate_set_init(CandidateSet *set, PendingQueue *pending_queue, const NodePool *future_idle,
                        const VictimFilter *filter, const EvictionBounds *bounds,
                        const EvictionFailureCache *failure_cache);
void candidate_set_clear(CandidateSet *set);

static inline void candidate_set_begin_round(CandidateSet *set)
{
    set->round++;
}

/* Rebuilds `set->classes` from the current state. */
void candidate_set_collect(CandidateSet *set, GangAction action);
/* Removes `failed_class`, which `action` could not place, and every class that would also fail. */
void candidate_set_remove_failed_classes(CandidateSet *set, GangAction action,
                                         const EquivalenceClass *failed_class);
