/* Orders the nodes of each zone by when they would become empty if victims were preempted in
 * priority order. A job that needs whole nodes finds its victims here, without visiting the many
 * small jobs on nodes that would stay occupied.
 *
 * The index of a zone is built at its first search. */
#pragma once

#include "policies/staged/preemption/victim_selector.h"
#include "policies/staged/state/allocation_table.h"

typedef struct NodeVictimIndex NodeVictimIndex;

NodeVictimIndex *node_victim_index_new(const ZoneTable *zone_table,
                                       const AllocationTable *allocation_table,
                                       const VictimSelector *selector);
void node_victim_index_free(NodeVictimIndex *self);

/* The index contains the allocations that are nominated or running. */
void node_victim_index_add_allocation(NodeVictimIndex *self, JobAllocation *allocation);
void node_victim_index_remove_allocation(NodeVictimIndex *self, const JobAllocation *allocation);
void node_victim_index_on_tier_changed(NodeVictimIndex *self, const JobAllocation *allocation);

/* Begins a search in the zone of `fit`. Returns false if the index cannot find the victims of
 * `preemptor`. */
bool node_victim_index_try_begin_search(NodeVictimIndex *self, const StagedClass *preemptor,
                                        const ZoneFit *fit);
/* Advances to the next nodes that would become empty, and appends the new victims on them, if any,
 * to `victims`. Returns false if no nodes remain. */
bool node_victim_index_append_victims(NodeVictimIndex *self, const StagedClass *preemptor,
                                      int32_t zone, JobAllocations *victims);

/* Sorts `victims` into the order of VictimSelector, for a preemptor that uses priority order. */
void sort_victims_by_priority(JobAllocations *victims);
