/* The entry point of preemption target selection. Dispatches to classical or fair preemption,
 * unless the result is cached or the bounds prove that there are no targets. */
#pragma once

#include "policies/kueue/scheduler/preemption/preemption_bounds.h"
#include "policies/kueue/scheduler/preemption/preemption_context.h"

typedef struct KueuePreemptor KueuePreemptor;

KueuePreemptor *preemptor_new(const KueueConfig *config, const SchedulerCache *cache,
                              const PreemptionBounds *bounds);
void preemptor_free(KueuePreemptor *preemptor);

/* Sets `context->targets` to workloads whose preemption makes the requests fit, or to an empty
 * array. The usage in the cache is unchanged on return. */
void preemptor_get_targets(KueuePreemptor *preemptor, const PreemptionContext *context);
