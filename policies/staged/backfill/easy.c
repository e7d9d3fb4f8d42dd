/* EASY backfill. Only the first blocked job has a reservation. It begins at the shadow time, when
 * enough allocations will have ended. Another job may start if it ends by the shadow time, or if it
 * uses only resources that the reservation does not need.
 *
 * The capacity at the shadow time is cached between rounds, because the next shadow time is usually
 * only a few job ends away. The reservation is also cached, because it may have thousands of nodes
 * and usually changes by at most one. */
#include "policies/staged/builtin_modules.h"

typedef struct {
    Resources resources; /* zero if the node is not reserved */
    uint32_t version;    /* of the last reservation that included the node */
} ReservedNode;

typedef struct {
    Capacity *free_capacity;
    AllocationIndex allocations_by_end;

    Millis shadow_time;
    Capacity shadow_capacity; /* free after all allocations that end by `shadow_time` */
    /* The request for which `shadow_time` is valid. It becomes nullptr when an allocation that does
     * not end before that time is added or removed. */
    const PlacementRequest *shadow_request;

    bool has_reservation; /* if false, the remaining fields date from an earlier round */
    Allocation reservation;
    uint32_t reservation_version;
    ReservedNode *reserved_nodes; /* by node */
    Capacity spare_capacity;      /* free now, and not needed for `reservation` */
} EasyPlan;

static void *create_plan(const void *, Capacity *free_capacity, const PlacementStage *)
{
    EasyPlan *self = g_new0(EasyPlan, 1);
    self->free_capacity = free_capacity;
    self->reserved_nodes = g_new0(ReservedNode, free_capacity->node_count);
    capacity_clone(&self->shadow_capacity, free_capacity);
    capacity_clone(&self->spare_capacity, free_capacity);
    return self;
}

static void destroy_plan(void *untyped_plan)
{
    EasyPlan *self = untyped_plan;
    capacity_clear(&self->shadow_capacity);
    capacity_clear(&self->spare_capacity);
    allocation_index_clear(&self->allocations_by_end);
    g_free(self->reserved_nodes);
    ARRAY_FREE(self->reservation);
    g_free(self);
}

/* Returns the part of `free_resources` that the reservation does not need on `node` at the shadow
 * time. */
static Resources get_spare_resources(const EasyPlan *self, int32_t node, Resources free_resources)
{
    Resources reserved_resources = self->reserved_nodes[node].resources;
    return reserved_resources.gpus
               ? resources_get_min(free_resources,
                                   resources_add(self->shadow_capacity.free_resources[node],
                                                 reserved_resources, -1))
               : free_resources;
}

static void update_spare_capacity(EasyPlan *self, int32_t node)
{
    capacity_set(&self->spare_capacity, node,
                 get_spare_resources(self, node, self->free_capacity->free_resources[node]));
}

static void count_allocation(EasyPlan *self, const JobAllocation *allocation, int32_t sign)
{
    if (allocation->end_time >= self->shadow_time)
        self->shadow_request = nullptr;
    if (allocation->end_time > self->shadow_time)
        capacity_add(&self->shadow_capacity, &allocation->nodes, -sign);
    FOR_EACH (node_allocation, allocation->nodes)
        update_spare_capacity(self, node_allocation->node);
}

static void add_allocation(void *untyped_plan, JobAllocation *allocation)
{
    EasyPlan *self = untyped_plan;
    allocation_index_add(&self->allocations_by_end, make_end_time_key(allocation), allocation);
    count_allocation(self, allocation, 1);
}

static void remove_allocation(void *untyped_plan, JobAllocation *allocation)
{
    EasyPlan *self = untyped_plan;
    allocation_index_remove(&self->allocations_by_end, make_end_time_key(allocation));
    count_allocation(self, allocation, -1);
}

static void clear_reservations(void *untyped_plan)
{
    EasyPlan *self = untyped_plan;
    self->has_reservation = false;
}

static bool can_reserve_more(const void *)
{
    return false;
}

static Millis get_first_end_time(const void *untyped_plan)
{
    const EasyPlan *self = untyped_plan;
    return allocation_index_get_first_end_time(&self->allocations_by_end);
}

static Millis peek_end_time(const IndexCursor *cursor)
{
    const IndexEntry *next_entry = index_cursor_peek(cursor);
    return next_entry ? next_entry->key.major : NEVER;
}

/* Updates the capacities as the shadow time crosses the end of `allocation`: forward if `sign` is
 * 1, or backward if it is -1. */
static void cross_allocation_end(EasyPlan *self, const JobAllocation *allocation, int32_t sign)
{
    capacity_add(&self->shadow_capacity, &allocation->nodes, sign);
    FOR_EACH (node_allocation, allocation->nodes)
        if (self->reserved_nodes[node_allocation->node].resources.gpus)
            update_spare_capacity(self, node_allocation->node);
}

static Millis find_start_time(void *untyped_plan, const PlacementRequest *request, Millis,
                              Millis now, Capacity **free_capacity)
{
    EasyPlan *self = untyped_plan;
    *free_capacity = &self->shadow_capacity;
    if (request == self->shadow_request && self->shadow_time > now)
        return self->shadow_time;

    /* Moves back until `request` does not fit, and then forward until it does. */
    IndexCursor cursor =
        allocation_index_seek(&self->allocations_by_end, (IndexKey){self->shadow_time, INT64_MAX});
    const IndexEntry *previous_entry;
    while (capacity_fits(&self->shadow_capacity, request) &&
           (previous_entry = index_cursor_previous(&cursor)))
        cross_allocation_end(self, previous_entry->allocation, -1);
    bool fits;
    while (!(fits = capacity_fits(&self->shadow_capacity, request)) &&
           peek_end_time(&cursor) != NEVER)
        cross_allocation_end(self, index_cursor_next(&cursor)->allocation, 1);

    /* An allocation that has overrun its end time is expected to end in the next millisecond. */
    IndexCursor cursor_copy = cursor;
    previous_entry = index_cursor_previous(&cursor_copy);
    self->shadow_time = previous_entry ? MAX(now + 1, previous_entry->key.major) : now;
    while (peek_end_time(&cursor) <= self->shadow_time)
        cross_allocation_end(self, index_cursor_next(&cursor)->allocation, 1);
    self->shadow_request = fits && self->shadow_time > now + 1 ? request : nullptr;
    return fits ? self->shadow_time : NEVER;
}

static bool reserve_nodes(void *untyped_plan, const Allocation *nodes, Millis, Millis)
{
    EasyPlan *self = untyped_plan;
    self->has_reservation = true;
    size_t byte_count = nodes->count * sizeof(NodeAllocation);
    if (nodes->count == self->reservation.count &&
        memcmp(nodes->data, self->reservation.data, byte_count) == 0)
        return true;

    uint32_t version = ++self->reservation_version;
    FOR_EACH (node_allocation, *nodes) {
        Resources old_resources = self->reserved_nodes[node_allocation->node].resources;
        self->reserved_nodes[node_allocation->node] =
            (ReservedNode){node_allocation->resources, version};
        if (memcmp(&old_resources, &node_allocation->resources, sizeof old_resources) != 0)
            update_spare_capacity(self, node_allocation->node);
    }
    FOR_EACH (node_allocation, self->reservation)
        if (self->reserved_nodes[node_allocation->node].version != version) {
            self->reserved_nodes[node_allocation->node].resources = (Resources){};
            update_spare_capacity(self, node_allocation->node);
        }
    ARRAY_RESERVE(self->reservation, nodes->count);
    memcpy(self->reservation.data, nodes->data, byte_count);
    self->reservation.count = nodes->count;
    return true;
}

static Millis get_deadline(void *untyped_plan, const PlacementRequest *request)
{
    const EasyPlan *self = untyped_plan;
    return !self->has_reservation || capacity_fits(&self->spare_capacity, request)
               ? NEVER
               : self->shadow_time;
}

static Capacity *get_usable_capacity(void *untyped_plan, Millis end_time)
{
    EasyPlan *self = untyped_plan;
    return !self->has_reservation || end_time <= self->shadow_time ? self->free_capacity
                                                                   : &self->spare_capacity;
}

static Resources clamp_to_unreserved(const void *untyped_plan, int32_t node,
                                     Resources free_resources)
{
    const EasyPlan *self = untyped_plan;
    return self->has_reservation ? get_spare_resources(self, node, free_resources) : free_resources;
}

static void subtract_reservations(void *untyped_plan, Capacity *capacity,
                                  Allocation *removed_resources)
{
    const EasyPlan *self = untyped_plan;
    if (!self->has_reservation)
        return;
    FOR_EACH (node_allocation, self->reservation) {
        Resources spare_resources = get_spare_resources(
            self, node_allocation->node, capacity->free_resources[node_allocation->node]);
        capacity_clamp_node(capacity, node_allocation->node, spare_resources, removed_resources);
    }
}

static const ReservationPlanner PLANNER = {
    .create = create_plan,
    .destroy = destroy_plan,
    .add_allocation = add_allocation,
    .remove_allocation = remove_allocation,
    .clear_reservations = clear_reservations,
    .can_reserve_more = can_reserve_more,
    .get_first_end_time = get_first_end_time,
    .find_start_time = find_start_time,
    .reserve_nodes = reserve_nodes,
    .get_deadline = get_deadline,
    .get_usable_capacity = get_usable_capacity,
    .clamp_to_unreserved = clamp_to_unreserved,
    .subtract_reservations = subtract_reservations,
};

const BackfillStage BACKFILL_EASY = {
    .module = {.name = "easy", .help = "backfill jobs that do not delay the first blocked job"},
    .planner = &PLANNER,
};
