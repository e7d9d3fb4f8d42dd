/* Property: in each Promise.period of the billing interval in which some job is pending, the GPU
 * time allocated to the team's subtree is at least Promise.fraction of its owed GPU time, as
 * entitlement.h defines it. If the promise names no team, this applies to every team. A first or
 * last period of which less than half is in that interval is merged with the adjacent period.
 *
 * Exercised: the team is owed GPU time in a period in which some job is pending. */
#include "sim/analysis/promises/kinds/delivered.h"

#include "sim/analysis/common/window.h"
#include "sim/analysis/event_format.h"
#include "sim/analysis/promises/waits.h"
#include "sim/analysis/usage/entitlement.h"

/* Returns the end of the possibly merged period that begins at `start_time`. */
static Millis get_period_end(const PromiseCheck *check, Millis start_time,
                             Interval billing_interval)
{
    Period period = check->promise->period;
    Interval current_period, next_period;
    period_get_bounds(check->scenario, period, start_time, &current_period.start,
                      &current_period.end);
    if (2 * (current_period.end - start_time) < interval_get_duration(current_period))
        period_get_bounds(check->scenario, period, current_period.end, &current_period.start,
                          &current_period.end);
    period_get_bounds(check->scenario, period, current_period.end, &next_period.start,
                      &next_period.end);
    return 2 * (billing_interval.end - current_period.end) < interval_get_duration(next_period)
               ? billing_interval.end
               : current_period.end;
}

/* `subtree_gpu_times` is by team, and covers `period`. */
static void observe_period(const PromiseCheck *check, Interval period,
                           const TeamGpuTime *subtree_gpu_times)
{
    const Promise *promise = check->promise;
    if (!has_pending_jobs(check->record_index, period))
        return;
    for (int32_t team = 0; team < check->scenario->teams.count; team++) {
        TeamGpuTime gpu_time = subtree_gpu_times[team];
        if (gpu_time.owed_time <= 0 || (promise->team != NONE && promise->team != team))
            continue;
        /* Rounding errors in the sum of shares must not reduce a fraction of 1 to below 1. */
        double delivered_fraction =
            round(MIN(gpu_time.allocated_time / gpu_time.owed_time, 1) * 1e9) / 1e9;
        if (promise_result_observe_value(check->result, MIN_FRACTION_BOUND, delivered_fraction,
                                         promise->fraction))
            check->result->witness = witness_from_team(team, period);
    }
}

static void observe_all_periods(const PromiseCheck *check)
{
    const Scenario *scenario = check->scenario;
    Interval billing_interval = get_billing_interval(scenario, check->record_index->record);
    g_autoptr(Timeline) timeline =
        timeline_new(scenario, check->record_index->record, billing_interval, HOUR, nullptr);
    g_autoptr(EntitlementCalculator) entitlement = entitlement_new(scenario, timeline);
    g_autofree TeamGpuTime *subtree_gpu_times = NEW(TeamGpuTime, scenario->teams.count);
    Interval period = {billing_interval.start,
                       get_period_end(check, billing_interval.start, billing_interval)};
    while (entitlement_advance(entitlement, period.end)) {
        FOR_EACH (team, *timeline_get_active_teams(timeline)) {
            TeamGpuTime gpu_time = entitlement_get_team_gpu_time(entitlement, *team);
            FOR_EACH_TEAM_TO_ROOT (ancestor, scenario, *team)
                team_gpu_time_add(&subtree_gpu_times[ancestor], gpu_time);
        }
        Millis now = timeline_get_segment(timeline).end;
        if (now >= period.end) {
            observe_period(check, (Interval){period.start, now}, subtree_gpu_times);
            memset(subtree_gpu_times, 0, scenario->teams.count * sizeof *subtree_gpu_times);
            period = (Interval){now, get_period_end(check, now, billing_interval)};
        }
    }
    if (timeline_is_out_of_memory(timeline))
        set_out_of_memory_error(&check->record_index->error);
}

void check_delivered_promise(PromiseCheck *check)
{
    const Scenario *scenario = check->scenario;
    PromiseResult *result = check->result;
    promise_result_set_bound(result, MIN_FRACTION_BOUND, check->promise->fraction);
    observe_all_periods(check);
    if (result->verdict == VERDICT_NOT_EXERCISED) {
        promise_result_set_sentence(result, "No period had both an entitlement and a pending job.");
        return;
    }
    const Witness *witness = &result->witness;
    find_blocking_jobs(check->record_index, job_filter_from_team(witness->team),
                       BLOCKERS_NOT_COVERED, result);
    promise_result_set_sentence(
        result,
        "From %s to %s, %s received %.4g%% of its entitlement; the promise requires %.4g%%.",
        format_timestamp(scenario, witness->start_time).text,
        format_timestamp(scenario, witness->end_time).text,
        scenario->teams.data[witness->team].name, 100 * result->worst_value,
        100 * check->promise->fraction);
}
