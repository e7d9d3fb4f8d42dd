/* The order in which fair preemption visits ClusterQueues: from the root of the cohort tree, it
 * repeatedly descends to the child with the highest dominant resource share. */
#pragma once

#include "policies/kueue/scheduler/cache/scheduler_cache.h"
#include "policies/kueue/scheduler/preemption/preemption_context.h"

typedef struct {
    const ClusterQueue *queue;
    AdmittedWorkload *candidate;       /* the next candidate; nullptr removes the queue */
    AdmittedWorkload *retry_candidate; /* the first candidate that the first strategy rejected */
} TargetQueue;

typedef struct TargetQueueOrdering TargetQueueOrdering;

TargetQueueOrdering *target_queue_ordering_new(const SchedulerCache *cache,
                                               bool disable_optimizations);
void target_queue_ordering_free(TargetQueueOrdering *ordering);

/* Starts a search. `context` must stay valid until the search ends. */
void target_queue_ordering_start(TargetQueueOrdering *ordering, const PreemptionContext *context);
/* Restarts the search over the queues that have a `retry_candidate`, which becomes `candidate`. */
void target_queue_ordering_start_retry(TargetQueueOrdering *ordering);
/* Returns the next queue, whose `candidate` is not nullptr, or nullptr if none remains. Between
 * calls, only the returned queue may change its usage or its candidates. */
TargetQueue *target_queue_ordering_get_next_queue(TargetQueueOrdering *ordering);
