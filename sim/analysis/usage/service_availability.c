#include "sim/analysis/usage/service_availability.h"

#include <stdlib.h>

/* A change in the number of a service's replicas that are requested but not ready. */
typedef struct {
    Millis time;
    int32_t service, delta;
} ShortfallChange;

typedef ARRAY(ShortfallChange) ShortfallChanges;

static Interval get_requested_interval(const Job *replica)
{
    return (Interval){replica->submit_time, replica->submit_time + replica->duration};
}

/* Adds `delta` to the shortfall of `service` during `interval`. */
static bool add_shortfall(ShortfallChanges *changes, int32_t service, Interval interval,
                          int32_t delta)
{
    return interval.start >= interval.end ||
           (ARRAY_TRY_PUSH(*changes, ((ShortfallChange){interval.start, service, delta})) &&
            ARRAY_TRY_PUSH(*changes, ((ShortfallChange){interval.end, service, -delta})));
}

static bool add_requested_replicas(const Trace *trace, Interval range,
                                   ServiceAvailability *services, ShortfallChanges *changes)
{
    FOR_EACH (job, trace->jobs) {
        int32_t service = (int32_t)trace_get_attributes(trace, job)->service;
        if (service == NONE)
            continue;
        Interval requested_interval = get_requested_interval(job);
        services[service].requested_time += (double)interval_get_overlap(range, requested_interval);
        if (!add_shortfall(changes, service, interval_intersect(range, requested_interval), 1))
            return false;
    }
    return true;
}

static bool subtract_ready_replicas(const Trace *trace, const Record *record, Interval range,
                                    ShortfallChanges *changes)
{
    FOR_EACH (attempt, record->attempts) {
        const Job *job = &trace->jobs.data[attempt->job];
        int32_t service = (int32_t)trace_get_attributes(trace, job)->service;
        if (service == NONE)
            continue;
        Interval requested_interval = interval_intersect(range, get_requested_interval(job));
        Interval ready_interval = {attempt->work_start, attempt_get_work_end(attempt)};
        if (!add_shortfall(changes, service, interval_intersect(requested_interval, ready_interval),
                           -1))
            return false;
    }
    return true;
}

static int compare_by_service_and_time(const void *left, const void *right)
{
    const ShortfallChange *a = left, *b = right;
    return a->service != b->service ? a->service - b->service : compare_millis(a->time, b->time);
}

/* `changes` must be sorted. The deltas of each service sum to 0, so `unserved_count` needs no
 * reset between services. */
static void integrate_shortfalls(const ShortfallChanges *changes, ServiceAvailability *services)
{
    int64_t unserved_count = 0;
    Interval shortfall = {UNSET, UNSET};
    for (int32_t i = 0; i + 1 < changes->count; i++) {
        const ShortfallChange *change = &changes->data[i], *next_change = change + 1;
        unserved_count += change->delta;
        if (change->service != next_change->service)
            shortfall = (Interval){UNSET, UNSET};
        if (unserved_count <= 0 || next_change->time == change->time)
            continue;
        bool is_contiguous = shortfall.end == change->time;
        shortfall = (Interval){is_contiguous ? shortfall.start : change->time, next_change->time};
        ServiceAvailability *service = &services[change->service];
        service->unserved_time +=
            (double)unserved_count * (double)(next_change->time - change->time);
        if (interval_get_duration(shortfall) > interval_get_duration(service->longest_shortfall))
            service->longest_shortfall = shortfall;
    }
}

ServiceAvailability *compute_service_availability(const Scenario *scenario, const Record *record,
                                                  Interval range)
{
    g_autofree ServiceAvailability *services = NEW(ServiceAvailability, scenario->services.count);
    ShortfallChanges changes = {};
    bool ok = add_requested_replicas(&scenario->trace, range, services, &changes) &&
              subtract_ready_replicas(&scenario->trace, record, range, &changes);
    if (ok && changes.count > 0) {
        qsort(changes.data, changes.count, sizeof *changes.data, compare_by_service_and_time);
        integrate_shortfalls(&changes, services);
    }
    ARRAY_FREE(changes);
    return ok ? g_steal_pointer(&services) : nullptr;
}
