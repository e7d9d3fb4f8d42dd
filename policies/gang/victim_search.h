/* Finds the victims of a reclaim or a preemption. The algorithm is not Volcano's or KAI's.
 *
 * Eligible allocations are evicted tentatively, in eviction order, until the job fits. Allocations
 * whose resources the job does not require are then reprieved. If the policy rejects a remaining
 * victim, that eviction is undone and the search continues. */
#pragma once

#include "policies/gang/gang_resources.h"
#include "policies/gang/victim_filter.h"

typedef struct GangVictimSearch GangVictimSearch;

GangVictimSearch *gang_victim_search_new(const VictimFilter *filter, GangResources *resources);
void gang_victim_search_free(GangVictimSearch *search);

/* Returns allocations whose eviction lets the first job of `pending_class` fit, or nullptr. The
 * allocations have `is_victim` set, and the caller must evict them before the next search. The
 * resources and queues are unchanged on return. */
const GangAllocations *gang_victim_search_run(GangVictimSearch *search, GangAction action,
                                              const EquivalenceClass *pending_class);
