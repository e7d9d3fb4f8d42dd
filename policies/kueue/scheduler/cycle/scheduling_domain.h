/* A set of ClusterQueues that share a sequence of scheduling cycles (see scheduler_cache.h), and
 * the selection of the heads for each cycle.
 *
 * Kueue pops a head from every ClusterQueue in every cycle. This model defers a queue until its due
 * cycle, the first cycle in which its head may be feasible. The heads of the skipped cycles are
 * made inadmissible lazily, without flavor assignment. */
#pragma once

#include "policies/kueue/scheduler/cycle/scheduler_entry.h"
#include "policies/kueue/scheduler/preemption/preemption_bounds.h"

/* A cycle index that is never reached. */
constexpr int64_t NO_CYCLE = INT64_MAX;

typedef struct SchedulingDomain SchedulingDomain;

SchedulingDomain *scheduling_domain_new(const SchedulerCache *cache, int32_t domain_index,
                                        bool disable_optimizations);
void scheduling_domain_free(SchedulingDomain *domain);
/* Returns the queue's entry, which the domain owns. Every SchedulerEntry that is passed to a domain
 * must come from this function. */
SchedulerEntry *scheduling_domain_add_queue(SchedulingDomain *domain,
                                            ClusterQueueHeap *pending_queue,
                                            const PreemptionBounds *bounds);

int64_t scheduling_domain_get_cycle_index(const SchedulingDomain *domain);
/* Whether cluster_queue_reserves_capacity() holds for any queue. */
bool scheduling_domain_has_reserving_queue(const SchedulingDomain *domain);
/* Whether any BestEffortFIFO queue with active workloads is deferred. */
bool scheduling_domain_has_deferred_queue(const SchedulingDomain *domain);
/* Invalidates the queue's due cycle. Returns whether the queue has active workloads. */
bool scheduling_domain_notify_head_changed(SchedulingDomain *domain, SchedulerEntry *entry);

/* Sets `entries` to the queues that are due in the current cycle. Returns the earliest due cycle
 * of the other queues, or NO_CYCLE. */
int64_t scheduling_domain_collect_due_queues(SchedulingDomain *domain, SchedulerEntries *entries);
/* Appends the deferred queues to `entries`: all of them or, with `excludes_non_reserving`, only the
 * queues that reserve capacity. */
void scheduling_domain_collect_deferred_queues(const SchedulingDomain *domain,
                                               bool excludes_non_reserving,
                                               SchedulerEntries *entries);
/* Records that the current cycle evaluates the queue's head. Returns false if the queue has no
 * head. */
bool scheduling_domain_begin_head_evaluation(const SchedulingDomain *domain, SchedulerEntry *entry);
/* Begins the next cycle. Each of `entries` remains due unless it is ENTRY_NOT_NOMINATED. */
void scheduling_domain_end_cycle(SchedulingDomain *domain, const SchedulerEntries *entries);
/* Advances to `cycle_index`. In the skipped cycles, the heads in `entries` would be evaluated with
 * the same result. */
void scheduling_domain_skip_to_cycle(SchedulingDomain *domain, int64_t cycle_index,
                                     const SchedulerEntries *entries);
/* Ends a sequence of cycles: makes all workloads of deferred BestEffortFIFO queues inadmissible,
 * and sets the wait reason of each remaining head. Returns the queues that still have a head. */
const SchedulerEntries *scheduling_domain_finish_cycles(SchedulingDomain *domain);
