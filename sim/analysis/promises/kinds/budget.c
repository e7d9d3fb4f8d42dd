/* Property: in each budget period of the team, its overrun is at most Promise.fraction of its
 * largest budget in that period. The overrun is the GPU time that the team's subtree uses after its
 * budget is exhausted, while a competing job is pending. A competing job is subject to a budget,
 * and is eligible with all budgets enforced; see eligibility.h. If the promise names no team, this
 * applies to every team that has a budget. Periods in which no job outside the subtree both has
 * demand and is subject to a budget are skipped.
 *
 * Exercised: in some period, either the overrun is positive, or the team's demand exceeds its
 * budget and some job is pending. */
#include "sim/analysis/promises/kinds/budget.h"

#include "sim/analysis/event_format.h"
#include "sim/analysis/promises/eligibility.h"
#include "sim/analysis/promises/waits.h"

static const BoundType MAX_OVERRUN_BOUND = {.units = "1", .closeness_offset = 0.01};

/* In GPU-milliseconds. Integrals of demand are integers, apart from rounding errors. */
constexpr double DEMAND_TOLERANCE = 0.5;

/* Aggregates over all jobs that are subject to a budget. */
typedef struct {
    StepFunction competing_job_count;
    StepFunction gpu_demand;
} BudgetedJobs;

/* One team in one period. GPU times are in GPU-milliseconds. */
typedef struct {
    double gpu_time, max_budget;
    Interval interval; /* spans the overrun; the entire period if there is none */
} BudgetOverrun;

static bool is_subject_to_budget(const Scenario *scenario, int32_t team)
{
    FOR_EACH_TEAM_TO_ROOT (ancestor, scenario, team)
        if (team_has_budget(scenario, ancestor))
            return true;
    return false;
}

static BudgetedJobs aggregate_budgeted_jobs(RecordIndex *record_index)
{
    IndexArray jobs = {};
    for (JobId job = 0; job < record_index->scenario->trace.jobs.count; job++)
        if (is_subject_to_budget(record_index->scenario,
                                 record_index_get_job(record_index, job)->team))
            PUSH_OR_SET_ERROR(record_index, jobs, job);
    BudgetedJobs budgeted_jobs = {.competing_job_count =
                                      record_index_make_step_function(record_index),
                                  .gpu_demand = compute_gpu_demand(record_index, &jobs)};
    FOR_EACH (job, jobs)
        for (WaitIterator iterator = {.record_index = record_index, .job = *job};
             wait_iterator_advance(&iterator);)
            for (Interval remaining_interval = iterator.wait, eligible_interval;
                 take_eligible_interval(record_index, *job, ENFORCE_ALL_BUDGETS,
                                        &remaining_interval, &eligible_interval);)
                step_function_add(&budgeted_jobs.competing_job_count, eligible_interval, 1);
    step_function_finalize(&budgeted_jobs.competing_job_count);
    ARRAY_FREE(jobs);
    return budgeted_jobs;
}

static BudgetOverrun compute_overrun(RecordIndex *record_index,
                                     const StepFunction *competing_job_count, int32_t team,
                                     Interval period)
{
    const StepFunction *allocation = record_index_get_team_allocation(record_index, team);
    BudgetOverrun overrun = {.interval = period};
    for (Millis time = period.start, next_change; time < period.end; time = next_change) {
        next_change = period.end;
        double budget_gpu_time =
            team_get_limit(record_index->scenario, team, LIMIT_BUDGET, time, &next_change) * HOUR;
        overrun.max_budget = MAX(overrun.max_budget, budget_gpu_time);
        Millis exhaustion_time =
            step_function_invert_integral(allocation, period.start, budget_gpu_time);
        if (exhaustion_time > time) {
            next_change = MIN(next_change, exhaustion_time);
            continue;
        }
        bool has_competing_job =
            step_function_get_value(competing_job_count, time, &next_change) > 0;
        double gpu_time = has_competing_job
                              ? step_function_integrate(allocation, (Interval){time, next_change})
                              : 0;
        if (gpu_time > 0)
            overrun.interval =
                (Interval){overrun.gpu_time > 0 ? overrun.interval.start : time, next_change};
        overrun.gpu_time += gpu_time;
    }
    return overrun;
}

static void observe_team_periods(const PromiseCheck *check, const BudgetedJobs *budgeted_jobs,
                                 int32_t team)
{
    RecordIndex *record_index = check->record_index;
    IndexArray team_jobs = record_index_select_jobs(record_index, job_filter_from_team(team));
    g_auto(StepFunction) gpu_demand = compute_gpu_demand(record_index, &team_jobs);
    ARRAY_FREE(team_jobs);
    Interval run_interval = {0, record_index->record->end};
    for (Interval period = {}; period.end < run_interval.end;) {
        period_get_bounds(check->scenario, check->scenario->teams.data[team].budget_period,
                          period.end, &period.start, &period.end);
        period = interval_intersect(period, run_interval);
        double team_demand = step_function_integrate(&gpu_demand, period);
        if (step_function_integrate(&budgeted_jobs->gpu_demand, period) <=
            team_demand + DEMAND_TOLERANCE)
            continue;
        BudgetOverrun overrun =
            compute_overrun(record_index, &budgeted_jobs->competing_job_count, team, period);
        bool is_exercised = overrun.gpu_time > 0 || (team_demand > overrun.max_budget &&
                                                     has_pending_jobs(record_index, period));
        double overrun_fraction = overrun.gpu_time > 0 ? overrun.gpu_time / overrun.max_budget : 0;
        if (is_exercised &&
            promise_result_observe_value(check->result, MAX_OVERRUN_BOUND, overrun_fraction,
                                         check->promise->fraction))
            check->result->witness = witness_from_team(team, overrun.interval);
    }
}

void check_budget_promise(PromiseCheck *check)
{
    const Scenario *scenario = check->scenario;
    const Promise *promise = check->promise;
    PromiseResult *result = check->result;
    promise_result_set_bound(result, MAX_OVERRUN_BOUND, promise->fraction);
    BudgetedJobs budgeted_jobs = aggregate_budgeted_jobs(check->record_index);
    for (int32_t team = 0; team < scenario->teams.count; team++)
        if (team_has_budget(scenario, team) && (promise->team == NONE || promise->team == team))
            observe_team_periods(check, &budgeted_jobs, team);
    step_function_clear(&budgeted_jobs.competing_job_count);
    step_function_clear(&budgeted_jobs.gpu_demand);

    const Witness *witness = &result->witness;
    if (result->verdict == VERDICT_NOT_EXERCISED) {
        promise_result_set_sentence(result, "No period had both demand above the budget and "
                                            "contention with another budgeted team.");
    } else if (result->worst_value == 0) {
        promise_result_set_sentence(
            result, "There was no over-budget usage while an under-budget team had pending jobs.");
    } else {
        find_blocking_jobs(check->record_index, job_filter_from_team(witness->team),
                           BLOCKERS_COVERED, result);
        promise_result_set_sentence(
            result,
            "From %s to %s, %s exceeded its budget by %.4g%% while an under-budget team had "
            "pending jobs; the promise allows %.4g%%.",
            format_timestamp(scenario, witness->start_time).text,
            format_timestamp(scenario, witness->end_time).text,
            scenario->teams.data[witness->team].name, 100 * result->worst_value,
            100 * promise->fraction);
    }
}
