/* Necessary conditions for a victim search to succeed, which are much cheaper than the search. Each
 * condition applies to the first job of `pending_class`. */
#pragma once

#include "policies/gang/failure_cache.h"

typedef struct {
    const VictimFilter *filter;
    const NodePool *future_idle;
    EvictionFailureCache *failure_cache;
    Resources *free_after_eviction; /* scratch; by zone-local node index */
} EvictionBounds;

void eviction_bounds_init(EvictionBounds *bounds, const VictimFilter *filter,
                          const NodePool *future_idle, EvictionFailureCache *failure_cache);
void eviction_bounds_clear(EvictionBounds *bounds);

/* Returns whether `action` might evict enough GPUs, regardless of their nodes. */
bool eviction_bounds_check_gpus(const EvictionBounds *bounds, GangAction action,
                                const EquivalenceClass *pending_class);
/* Returns whether the preempt action might free enough nodes. Caches a negative result. */
bool eviction_bounds_check_nodes(EvictionBounds *bounds, const EquivalenceClass *pending_class);
