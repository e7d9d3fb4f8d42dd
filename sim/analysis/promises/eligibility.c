#include "sim/analysis/promises/eligibility.h"

#include "sim/model/placement_request.h"

/* Each predicate lowers `*next_change` to the next time at which its result may change. */

static bool has_enough_nodes_up(RecordIndex *record_index, const Job *job, Millis time,
                                Millis *next_change)
{
    const Scenario *scenario = record_index->scenario;
    const Cluster *cluster = &scenario->cluster;
    FOR_EACH (zone, scenario->teams.data[job->team].zones) {
        PlacementRequest request;
        if (!placement_request_init(scenario, job, *zone, &request))
            continue;
        Resources node_size = cluster->pools.data[cluster->zones.data[*zone].pool].node_size;
        int32_t node_count = placement_get_min_nodes(&request, node_size);
        if (record_index_has_nodes_up(record_index, *zone, node_count, time, next_change))
            return true;
    }
    return false;
}

static bool has_remaining_budget(RecordIndex *record_index, int32_t team, Millis time,
                                 Millis *next_change)
{
    const Scenario *scenario = record_index->scenario;
    double budget_gpu_hours = team_get_limit(scenario, team, LIMIT_BUDGET, time, next_change);
    if (budget_gpu_hours == UNLIMITED)
        return true;
    Interval period;
    period_get_bounds(scenario, scenario->teams.data[team].budget_period, time, &period.start,
                      &period.end);
    Millis exhaustion_time =
        step_function_invert_integral(record_index_get_team_allocation(record_index, team),
                                      period.start, budget_gpu_hours * HOUR);
    *next_change =
        MIN(*next_change, exhaustion_time > time ? MIN(exhaustion_time, period.end) : period.end);
    return exhaustion_time > time;
}

static bool is_job_eligible(RecordIndex *record_index, const Job *job,
                            BudgetEnforcement enforcement, Millis time, Millis *next_change)
{
    const Scenario *scenario = record_index->scenario;
    if (class_get_limit(scenario, job->job_class, LIMIT_WINDOW, time, next_change) == 0)
        return false;
    FOR_EACH_TEAM_TO_ROOT (team, scenario, job->team)
        if ((enforcement == ENFORCE_ALL_BUDGETS || scenario->teams.data[team].budget_is_hard) &&
            !has_remaining_budget(record_index, team, time, next_change))
            return false;
    return has_enough_nodes_up(record_index, job, time, next_change);
}

bool take_eligible_interval(RecordIndex *record_index, JobId job, BudgetEnforcement enforcement,
                            Interval *remaining_interval, Interval *eligible_interval)
{
    Millis lookahead_end = record_index->record->end + POST_RUN_LOOKAHEAD;
    *eligible_interval = (Interval){NEVER, NEVER};
    while (remaining_interval->start < remaining_interval->end) {
        Millis time = remaining_interval->start, next_change = remaining_interval->end;
        bool is_eligible = is_job_eligible(record_index, record_index_get_job(record_index, job),
                                           enforcement, time, &next_change);
        remaining_interval->start =
            next_change > lookahead_end ? remaining_interval->end : next_change;
        if (is_eligible)
            *eligible_interval =
                (Interval){MIN(eligible_interval->start, time), remaining_interval->start};
        else if (eligible_interval->start != NEVER)
            break;
    }
    return eligible_interval->start != NEVER;
}
