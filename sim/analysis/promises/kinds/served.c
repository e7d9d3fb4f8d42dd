/* Property: from the start of the measurement window to the end of the run, the service's ready
 * replica time is at least Promise.fraction of its requested replica time, and no continuous
 * shortfall lasts longer than Promise.max_shortfall. Either bound may be unspecified.
 * service_availability.h defines readiness.
 *
 * Exercised: a replica is requested in that interval, and either a bound is violated or
 * has_contended_job() is true for the service's replicas. */
#include "sim/analysis/promises/kinds/served.h"

#include "sim/analysis/event_format.h"
#include "sim/analysis/promises/waits.h"
#include "sim/analysis/usage/service_availability.h"

void check_served_promise(PromiseCheck *check)
{
    const Scenario *scenario = check->scenario;
    const Promise *promise = check->promise;
    RecordIndex *record_index = check->record_index;
    PromiseResult *result = check->result;
    bool has_fraction = !isnan(promise->fraction);
    promise_result_set_bound(result, has_fraction ? MIN_FRACTION_BOUND : MAX_SECONDS_BOUND,
                             has_fraction ? promise->fraction : to_seconds(promise->max_shortfall));
    g_autofree ServiceAvailability *availability_by_service = compute_service_availability(
        scenario, record_index->record, (Interval){scenario->measure_start, record_index->horizon});
    if (!availability_by_service) {
        set_out_of_memory_error(&record_index->error);
        return;
    }
    ServiceAvailability availability = availability_by_service[promise->service];
    Interval shortfall = availability.longest_shortfall;
    double served_fraction = availability.requested_time > 0
                                 ? (availability.requested_time - availability.unserved_time) /
                                       availability.requested_time
                                 : 1;

    PromiseResult tentative_result = *result;
    if (has_fraction)
        promise_result_observe_value(&tentative_result, MIN_FRACTION_BOUND, served_fraction,
                                     promise->fraction);
    if (promise->max_shortfall != UNSET)
        promise_result_observe_value(&tentative_result, MAX_SECONDS_BOUND,
                                     interval_to_seconds(shortfall),
                                     to_seconds(promise->max_shortfall));
    if (availability.requested_time == 0 || (tentative_result.verdict == VERDICT_HELD &&
                                             !has_contended_job(record_index, &check->jobs))) {
        promise_result_set_sentence(result, "No replica of the service competed for GPUs.");
        return;
    }
    *result = tentative_result;
    result->witness = witness_from_team(scenario->services.data[promise->service].team, shortfall);
    find_blocking_jobs(record_index, check->filter, BLOCKERS_NOT_COVERED, result);
    promise_result_set_sentence(result,
                                "The service received %.5g%% of its requested replica-hours; its "
                                "longest shortfall lasted %s, from %s.",
                                100 * served_fraction,
                                format_wait_duration(interval_get_duration(shortfall)).text,
                                format_timestamp(scenario, shortfall.start).text);
}
