/* Memoises searches for preemption targets. In a cohort of many ClusterQueues, most heads have the
 * same requests and the same share as another head, and so find the same targets. */
#pragma once

#include "policies/kueue/scheduler/cache/scheduler_cache.h"
#include "policies/kueue/scheduler/preemption/preemption_context.h"

typedef struct TargetCache TargetCache;

TargetCache *target_cache_new(const SchedulerCache *scheduler_cache, bool uses_fair_sharing);
void target_cache_free(TargetCache *cache);

/* On a hit, fills `context->targets` and returns true. After a miss, the caller must search, and
 * then call target_cache_store(). */
bool target_cache_lookup(TargetCache *cache, const PreemptionContext *context);
/* Stores the result for the most recent lookup, if that search is cacheable. */
void target_cache_store(TargetCache *cache, const PreemptionTargets *targets);
