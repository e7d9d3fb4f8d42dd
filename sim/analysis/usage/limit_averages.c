#include "sim/analysis/usage/limit_averages.h"

#include <math.h>

double compute_mean_limit(const Scenario *scenario, int32_t team, LimitKind limit_kind,
                          Interval interval)
{
    double integral = 0;
    for (Millis time = interval.start, next_change; time < interval.end; time = next_change) {
        next_change = interval.end;
        double limit = team_get_limit(scenario, team, limit_kind, time, &next_change);
        if (limit == UNLIMITED)
            return NAN;
        integral += limit * (double)(next_change - time);
    }
    return integral / (double)interval_get_duration(interval);
}

double compute_prorated_budget(const Scenario *scenario, int32_t team, Interval interval)
{
    if (!team_has_budget(scenario, team))
        return NAN;
    double gpu_hours = 0;
    Interval period;
    for (Millis time = interval.start; time < interval.end; time = period.end) {
        if (team_get_limit(scenario, team, LIMIT_BUDGET, time, nullptr) == UNLIMITED)
            return NAN;
        period_get_bounds(scenario, scenario->teams.data[team].budget_period, time, &period.start,
                          &period.end);
        Interval overlap_interval = {time, MIN(period.end, interval.end)};
        gpu_hours += compute_mean_limit(scenario, team, LIMIT_BUDGET, overlap_interval) *
                     (double)interval_get_duration(overlap_interval) /
                     (double)interval_get_duration(period);
    }
    return gpu_hours;
}
