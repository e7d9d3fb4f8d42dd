/* Target selection without fair sharing: Kueue's classical, hierarchical preemption. */
#pragma once

#include "policies/kueue/scheduler/cache/scheduler_cache.h"
#include "policies/kueue/scheduler/preemption/preemption_context.h"

typedef struct ClassicalPreemption ClassicalPreemption;

ClassicalPreemption *classical_preemption_new(const SchedulerCache *cache);
void classical_preemption_free(ClassicalPreemption *preemption);

/* `context->targets` must be empty, and stays empty if no set of candidates suffices. */
void classical_preemption_find_targets(ClassicalPreemption *preemption,
                                       const PreemptionContext *context);
