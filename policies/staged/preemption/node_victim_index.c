#include "policies/staged/preemption/node_victim_index.h"

#include "sim/util/timer_queue.h"

#include <stdlib.h>

typedef struct {
    JobAllocations allocations;
    bool is_stale; /* its entry in the heap is missing or out of date */
} IndexedNode;

typedef struct {
    IndexedNode *nodes; /* nullptr until the first search */
    /* A min-heap of the nodes that can be emptied, keyed by the last victim of each. */
    TimerQueue heap;
    IndexArray stale_nodes;
} IndexedZone;

struct NodeVictimIndex {
    const ZoneTable *zone_table;
    const AllocationTable *allocation_table;
    const VictimSelector *selector;
    IndexedZone *zones;
    int64_t search_id;
};

NodeVictimIndex *node_victim_index_new(const ZoneTable *zone_table,
                                       const AllocationTable *allocation_table,
                                       const VictimSelector *selector)
{
    NodeVictimIndex *self = g_new(NodeVictimIndex, 1);
    *self = (NodeVictimIndex){.zone_table = zone_table,
                              .allocation_table = allocation_table,
                              .selector = selector,
                              .zones = NEW(IndexedZone, zone_table->zone_count)};
    return self;
}

void node_victim_index_free(NodeVictimIndex *self)
{
    for (int32_t index = 0; index < self->zone_table->zone_count; index++) {
        IndexedZone *zone = &self->zones[index];
        int32_t node_count =
            zone->nodes ? self->zone_table->zones[index].free_capacity->node_count : 0;
        for (int32_t node = 0; node < node_count; node++)
            ARRAY_FREE(zone->nodes[node].allocations);
        g_free(zone->nodes);
        ARRAY_FREE(zone->stale_nodes);
        timer_queue_clear(&zone->heap);
    }
    g_free(self->zones);
    g_free(self);
}

/* Returns a sort key: descending `tier`, and then ascending `priority`. */
static int64_t get_victim_level(QuotaTier tier, int32_t priority)
{
    return ((int64_t)(BORROWING - tier) << 33) + priority;
}

/* Returns a heap entry for `node`. Within a level, the newest allocation is first. */
static Timer make_heap_entry(const JobAllocation *victim, int32_t node)
{
    return (Timer){get_victim_level(victim->tier, victim->priority), ~(uint32_t)victim->serial,
                   node};
}

static bool heap_entry_precedes(Timer a, Timer b)
{
    return a.time != b.time ? a.time < b.time : a.tie_breaker < b.tie_breaker;
}

static void mark_node_stale(IndexedZone *zone, int32_t node)
{
    if (!zone->nodes[node].is_stale)
        ARRAY_PUSH(zone->stale_nodes, node);
    zone->nodes[node].is_stale = true;
}

void node_victim_index_add_allocation(NodeVictimIndex *self, JobAllocation *allocation)
{
    IndexedZone *zone = &self->zones[allocation->zone];
    if (!zone->nodes)
        return;
    FOR_EACH (node_allocation, allocation->nodes) {
        mark_node_stale(zone, node_allocation->node);
        ARRAY_PUSH(zone->nodes[node_allocation->node].allocations, allocation);
    }
}

void node_victim_index_remove_allocation(NodeVictimIndex *self, const JobAllocation *allocation)
{
    IndexedZone *zone = &self->zones[allocation->zone];
    if (!zone->nodes)
        return;
    FOR_EACH (node_allocation, allocation->nodes) {
        mark_node_stale(zone, node_allocation->node);
        JobAllocations *allocations = &zone->nodes[node_allocation->node].allocations;
        int32_t index = 0;
        while (allocations->data[index] != allocation)
            index++;
        ARRAY_SWAP_REMOVE(*allocations, index);
    }
}

void node_victim_index_on_tier_changed(NodeVictimIndex *self, const JobAllocation *allocation)
{
    IndexedZone *zone = &self->zones[allocation->zone];
    if (zone->nodes)
        FOR_EACH (node_allocation, allocation->nodes)
            mark_node_stale(zone, node_allocation->node);
}

static void update_heap_entry(IndexedZone *zone, int32_t node)
{
    const JobAllocations *allocations = &zone->nodes[node].allocations;
    zone->nodes[node].is_stale = false;
    bool can_be_emptied = allocations->count > 0;
    Timer last_entry = {INT64_MIN, 0, node};
    FOR_EACH (allocation, *allocations) {
        can_be_emptied &= (*allocation)->is_preemptible;
        Timer heap_entry = make_heap_entry(*allocation, node);
        last_entry = heap_entry_precedes(last_entry, heap_entry) ? heap_entry : last_entry;
    }
    if (can_be_emptied)
        timer_queue_set(&zone->heap, last_entry);
    else
        timer_queue_cancel(&zone->heap, node);
}

static bool needs_whole_nodes(const ZoneFit *fit)
{
    /* The last bucket is the node size, unless it is 1; see MAX_BUCKETED_GPUS. */
    int32_t last_bucket = fit->zone->free_capacity->last_bucket;
    return last_bucket > 1 && fit->placement->chunk.gpus == last_bucket &&
           !fit->placement->remainder.gpus;
}

bool node_victim_index_try_begin_search(NodeVictimIndex *self, const StagedClass *preemptor,
                                        const ZoneFit *fit)
{
    if (!needs_whole_nodes(fit) || preemptor->admission.rejecting_counter ||
        !victim_selector_uses_priority_order(self->selector, preemptor))
        return false;
    IndexedZone *zone = &self->zones[fit->zone->index];
    if (!zone->nodes) {
        zone->nodes = NEW(IndexedNode, fit->zone->free_capacity->node_count);
        FOR_EACH (slot, self->allocation_table->slots)
            if (is_active_in_zone(*slot, fit->zone->index))
                node_victim_index_add_allocation(self, *slot);
    }
    FOR_EACH (node, zone->stale_nodes)
        update_heap_entry(zone, *node);
    zone->stale_nodes.count = 0;
    self->search_id++;
    return true;
}

static bool may_preempt_all_allocations(const NodeVictimIndex *self, const StagedClass *preemptor,
                                        const JobAllocations *allocations)
{
    FOR_EACH (allocation, *allocations)
        if (!victim_selector_may_preempt(self->selector, preemptor, *allocation))
            return false;
    return true;
}

bool node_victim_index_append_victims(NodeVictimIndex *self, const StagedClass *preemptor,
                                      int32_t zone, JobAllocations *victims)
{
    IndexedZone *indexed_zone = &self->zones[zone];
    TimerQueue *heap = &indexed_zone->heap;
    if (timer_queue_peek_time(heap) >=
        get_victim_level(preemptor->admission.tier, preemptor->signature.priority))
        return false;
    /* A job that spans several nodes may be the last victim on each of them. */
    Timer first_entry = heap->timers.data[0];
    while (heap->timers.count && !heap_entry_precedes(first_entry, heap->timers.data[0])) {
        int32_t node = timer_queue_pop(heap);
        mark_node_stale(indexed_zone, node);
        const JobAllocations *allocations = &indexed_zone->nodes[node].allocations;
        if (!may_preempt_all_allocations(self, preemptor, allocations))
            continue;
        FOR_EACH (victim, *allocations)
            if ((*victim)->victim_search_id != self->search_id) {
                (*victim)->victim_search_id = self->search_id;
                ARRAY_PUSH(*victims, *victim);
            }
    }
    return true;
}

static int compare_victims(const void *left, const void *right)
{
    JobAllocation *const *a = left, *const *b = right;
    return heap_entry_precedes(make_heap_entry(*a, 0), make_heap_entry(*b, 0)) ? -1 : 1;
}

void sort_victims_by_priority(JobAllocations *victims)
{
    qsort((void *)victims->data, victims->count, sizeof *victims->data, compare_victims);
}
