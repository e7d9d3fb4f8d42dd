/* Target selection under fair sharing, with the strategies LessThanOrEqualToFinalShare and
 * LessThanInitialShare. */
#pragma once

#include "policies/kueue/scheduler/cache/scheduler_cache.h"
#include "policies/kueue/scheduler/preemption/preemption_context.h"

typedef struct FairPreemption FairPreemption;

FairPreemption *fair_preemption_new(const KueueConfig *config, const SchedulerCache *cache);
void fair_preemption_free(FairPreemption *preemption);

/* `context->targets` must be empty, and stays empty if no set of candidates suffices. */
void fair_preemption_find_targets(FairPreemption *preemption, const PreemptionContext *context);
