/* Infers from one failed victim search that other searches will fail. Under overload most searches
 * would fail in every session, because the evictable GPUs are spread over too many nodes. */
#pragma once

#include "policies/gang/gang_resources.h"
#include "policies/gang/victim_filter.h"

/* No job of a class can preempt until one of the two expiry conditions is met. */
typedef struct {
    int64_t expiry_release_count; /* compared with GangResources.release_count */
    Millis expiry_time;           /* when the first protected allocation becomes evictable */
} FailedPreemption;

typedef struct {
    const VictimFilter *filter;
    const GangResources *resources;
    ARRAY(FailedPreemption) failures; /* by class id */
} EvictionFailureCache;

void failure_cache_init(EvictionFailureCache *cache, const VictimFilter *filter,
                        const GangResources *resources);
void failure_cache_clear(EvictionFailureCache *cache);

/* Records that the first job of `pending_class` requires at least `missing_node_count` more nodes,
 * even after preempting every allocation that is eligible before `expiry_time`. */
void failure_cache_add(EvictionFailureCache *cache, const EquivalenceClass *pending_class,
                       int64_t missing_node_count, Millis expiry_time);
/* Returns whether an unexpired failure applies to the first job of `pending_class`. If so, requests
 * a wake-up at its expiry time. */
bool failure_cache_excludes_preempt(const EvictionFailureCache *cache,
                                    const EquivalenceClass *pending_class);
/* Returns whether `other_class` cannot reclaim, given that `failed_class` could not in the current
 * state. */
bool failure_cache_excludes_reclaim(const EvictionFailureCache *cache,
                                    const EquivalenceClass *failed_class,
                                    const EquivalenceClass *other_class);
