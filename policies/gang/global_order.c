#include "policies/gang/global_order.h"

/* A selected job without a placement. The job is removed from the pending queue until the session
 * ends. */
typedef struct {
    GangCandidate candidate;
    const ZoneRequest *request;
} GangReservation;

struct GlobalOrderSelector {
    Engine *engine;
    const VictimFilter *filter;
    GangResources *resources;
    PendingGangs *pending_gangs;
    GangAllocator *allocator;

    ARRAY(GangReservation) reservations; /* in order of selection */
    ResourceTotals *reserved_totals;     /* by zone: the sum of `reservations` */
    int64_t round; /* see GangClass.failed_round; a preemption increments it */
    GangAllocations victims;
    ZoneRequests covered_requests; /* scratch for try_place_job */
};

GlobalOrderSelector *global_order_new(Engine *engine, const VictimFilter *filter,
                                      GangResources *resources, PendingGangs *pending_gangs,
                                      GangAllocator *allocator)
{
    GlobalOrderSelector *selector = g_new(GlobalOrderSelector, 1);
    *selector = (GlobalOrderSelector){
        .engine = engine,
        .filter = filter,
        .resources = resources,
        .pending_gangs = pending_gangs,
        .allocator = allocator,
        .reserved_totals = g_new0(ResourceTotals, resources->idle.cluster->zones.count)};
    return selector;
}

void global_order_free(GlobalOrderSelector *selector)
{
    ARRAY_FREE(selector->reservations);
    ARRAY_FREE(selector->victims);
    ARRAY_FREE(selector->covered_requests);
    g_free(selector->reserved_totals);
    g_free(selector);
}

/* Resource totals */

static void add_request_totals(ResourceTotals *totals, const ZoneRequest *request, int32_t sign)
{
    const PlacementRequest *placement = &request->placement;
    resource_totals_add(totals, placement->chunk, (int64_t)sign * placement->chunk_count);
    resource_totals_add(totals, placement->remainder, sign);
}

/* Adds `sign` times the resources that preempting `allocation` would free in `zone`. A node that is
 * out of service has a negative free GPU count, and contributes nothing. */
static void add_allocation_totals(ResourceTotals *totals, const GangResources *resources,
                                  const GangAllocation *allocation, int32_t zone, int32_t sign)
{
    if (allocation->zone != zone)
        return;
    FOR_EACH (node_allocation, allocation->nodes)
        if (resources->future_idle.zones[zone].free_resources[node_allocation->node].gpus >= 0)
            resource_totals_add(totals, node_allocation->resources, sign);
}

/* Returns the free, unreserved resources of the zone of `request`, minus `request`. */
static ResourceTotals compute_slack(const GlobalOrderSelector *selector, const ZoneRequest *request)
{
    ResourceTotals slack =
        resource_totals_subtract(selector->resources->future_idle_totals[request->zone],
                                 selector->reserved_totals[request->zone]);
    add_request_totals(&slack, request, -1);
    return slack;
}

/* Victim selection */

/* Charges each of `selector->victims` to the limits if `sign` is 1, and releases it if -1. */
static void charge_victim_limits(GlobalOrderSelector *selector, int32_t sign)
{
    FOR_EACH (victim, selector->victims)
        gang_resources_charge_limits(selector->resources, *victim, sign);
}

/* Sets `selector->victims` to the shortest sequence of eligible allocations, in eviction order,
 * whose release makes `request` selectable. Returns the lowest rank among them, INT64_MAX if the
 * sequence is empty, or INT64_MIN if no sequence suffices. */
static int64_t collect_potential_victims(GlobalOrderSelector *selector,
                                         const EquivalenceClass *pending_class,
                                         const ZoneRequest *request)
{
    GangResources *resources = selector->resources;
    const VictimFilter *filter = selector->filter;
    GangPreemptor preemptor =
        victim_filter_make_preemptor(filter, GANG_ACTION_PREEMPT, pending_class);
    const GangAllocations *preemptees =
        queue_tree_get_preemptees(filter->tree, get_class_team(pending_class));
    ResourceTotals slack = compute_slack(selector, request);
    const bool is_rejected = pending_class->rejection.reason != NOT_REJECTED;
    bool is_admitted = !is_rejected;
    int64_t min_rank = INT64_MAX;
    selector->victims.count = 0;
    for (int32_t i = preemptees->count - 1; !is_admitted || resource_totals_has_deficit(slack);
         i--) {
        if (i < 0 || preemptees->data[i]->rank <= preemptor.rank) {
            min_rank = INT64_MIN;
            break;
        }
        GangAllocation *preemptee = preemptees->data[i];
        if ((is_admitted && preemptee->zone != request->zone) ||
            !victim_filter_may_evict(filter, &preemptor, preemptee))
            continue;
        ARRAY_PUSH(selector->victims, preemptee);
        min_rank = preemptee->rank;
        add_allocation_totals(&slack, resources, preemptee, request->zone, 1);
        if (is_rejected) {
            gang_resources_charge_limits(resources, preemptee, -1);
            is_admitted = gang_resources_admit_class(resources, pending_class);
        }
    }
    if (is_rejected)
        charge_victim_limits(selector, 1);
    return min_rank;
}

/* Removes from `selector->victims`, in sort key order, each allocation that can run concurrently
 * with `request`, and sets `is_victim` on the others. */
static void reprieve_victims(GlobalOrderSelector *selector, const EquivalenceClass *pending_class,
                             const ZoneRequest *request)
{
    GangResources *resources = selector->resources;
    ResourceTotals slack = compute_slack(selector, request);
    FOR_EACH (victim, selector->victims)
        add_allocation_totals(&slack, resources, *victim, request->zone, 1);
    charge_victim_limits(selector, -1);
    for (int32_t i = selector->victims.count - 1; i >= 0; i--) {
        GangAllocation *allocation = selector->victims.data[i];
        ResourceTotals reduced_slack = slack;
        add_allocation_totals(&reduced_slack, resources, allocation, request->zone, -1);
        gang_resources_charge_limits(resources, allocation, 1);
        allocation->is_victim = (allocation->owner && allocation->owner->is_victim) ||
                                resource_totals_has_deficit(reduced_slack) ||
                                !gang_resources_admit_class(resources, pending_class);
        if (allocation->is_victim) {
            gang_resources_charge_limits(resources, allocation, -1);
        } else {
            slack = reduced_slack;
            ARRAY_REMOVE(selector->victims, i);
        }
    }
    charge_victim_limits(selector, 1);
}

/* Job selection */

/* Returns the request of `pending_class` for the zone whose victims are latest in the order, or
 * nullptr if the first job of the class is not selectable in any zone. */
static const ZoneRequest *select_zone(GlobalOrderSelector *selector,
                                      const EquivalenceClass *pending_class)
{
    const ZoneRequest *best_request = nullptr;
    int64_t best_rank = INT64_MIN;
    if (pending_class->rejection.shortfall >= UNLIMITED)
        return nullptr;
    FOR_EACH (request, pending_class->request->zones) {
        int64_t rank = collect_potential_victims(selector, pending_class, request);
        if (rank > best_rank) {
            best_rank = rank;
            best_request = request;
        }
    }
    return best_request;
}

/* Replaces `*selection` by the first job of `pending_class`, if that job precedes `*selection` and
 * is selectable. */
static void update_selection(GlobalOrderSelector *selector, EquivalenceClass *pending_class,
                             GangReservation *selection)
{
    GangClass *gang_class = get_gang_class(pending_class);
    if (gang_class->failed_round == selector->round ||
        (selection->request &&
         !pending_job_precedes(pending_class->jobs.head, selection->candidate.pending)))
        return;
    const ZoneRequest *request = select_zone(selector, pending_class);
    if (request)
        *selection = (GangReservation){{pending_class, pending_class->jobs.head}, request};
    else
        gang_class->failed_round = selector->round;
}

/* Returns the first selectable pending job; its `request` is nullptr if there is none. If the first
 * job of a resource request is not selectable, neither are the request's later jobs, unless limits
 * or class restrictions distinguish them. */
static GangReservation find_next_selection(GlobalOrderSelector *selector)
{
    PendingQueue *pending_queue = &selector->pending_gangs->queue;
    GangReservation selection = {};
    pending_queue_check_limits(pending_queue);
    FOR_EACH (request, pending_queue->requests) {
        if (selector->filter->has_class_restrictions || (*request)->rejected_count)
            FOR_EACH (pending_class, (*request)->classes)
                update_selection(selector, *pending_class, &selection);
        else
            update_selection(selector, pending_gangs_get_first_class(*request), &selection);
    }
    return selection;
}

/* Placement and reservations */

/* Places `candidate` in one of its zones whose unreserved resources cover it. */
static bool try_place_job(GlobalOrderSelector *selector, GangCandidate candidate)
{
    selector->covered_requests.count = 0;
    FOR_EACH (request, candidate.pending_class->request->zones)
        if (!resource_totals_has_deficit(compute_slack(selector, request)))
            ARRAY_PUSH(selector->covered_requests, *request);
    return gang_allocator_place_in_zones(selector->allocator, candidate,
                                         &selector->covered_requests) != nullptr;
}

/* Applies `reservation` if `sign` is 1, and makes its job pending again if `sign` is -1. */
static void charge_reservation(GlobalOrderSelector *selector, GangReservation reservation,
                               int32_t sign)
{
    const EquivalenceClass *pending_class = reservation.candidate.pending_class;
    JobId job = reservation.candidate.pending.job;
    add_request_totals(&selector->reserved_totals[reservation.request->zone], reservation.request,
                       sign);
    limit_tracker_charge(&selector->resources->future_usage, pending_class->key.charge,
                         (int64_t)sign * get_class_min_gpus(pending_class));
    if (sign > 0)
        pending_gangs_remove(selector->pending_gangs, job);
    else
        pending_gangs_add(selector->pending_gangs, job, selector->filter->clock->now);
}

/* Places each reserved job that a preemption has made placeable. */
static void retry_reservations(GlobalOrderSelector *selector)
{
    int32_t retained_count = 0;
    FOR_EACH (reservation, selector->reservations) {
        charge_reservation(selector, *reservation, -1);
        if (!try_place_job(selector, reservation->candidate)) {
            charge_reservation(selector, *reservation, 1);
            selector->reservations.data[retained_count++] = *reservation;
        }
    }
    selector->reservations.count = retained_count;
}

bool global_order_select_jobs(GlobalOrderSelector *selector)
{
    selector->round++;
    for (GangReservation selection; !engine_has_stopped(selector->engine) &&
                                    (selection = find_next_selection(selector)).request;) {
        GangCandidate candidate = selection.candidate;
        collect_potential_victims(selector, candidate.pending_class, selection.request);
        if (selector->victims.count) {
            reprieve_victims(selector, candidate.pending_class, selection.request);
            gang_allocator_evict(selector->allocator, &selector->victims, candidate.pending.job,
                                 nullptr, selector->filter->config->notice);
            retry_reservations(selector);
            selector->round++;
        }
        if (!try_place_job(selector, candidate)) {
            charge_reservation(selector, selection, 1);
            ARRAY_PUSH(selector->reservations, selection);
        }
    }
    bool are_all_placed = !selector->reservations.count;
    FOR_EACH (reservation, selector->reservations)
        charge_reservation(selector, *reservation, -1);
    selector->reservations.count = 0;
    return are_all_placed;
}
