/* Property: whenever a covered job starts or grows, the GPUs then allocated to all covered jobs do
 * not exceed promise_get_gpus() at that time. Lowering a ceiling preempts no job, so an allocation
 * that exceeds the ceiling for that reason alone is not a violation.
 *
 * Exercised: at some time in the run, the covered jobs' allocated and requested GPUs together
 * exceed the ceiling. */
#include "sim/analysis/promises/kinds/ceiling.h"

#include "sim/analysis/event_format.h"
#include "sim/analysis/promises/waits.h"

static const BoundType MAX_GPUS_BOUND = {.units = "GPUs", .closeness_offset = 1};

static bool has_demand_above_ceiling(const PromiseCheck *check)
{
    g_auto(StepFunction) demand = compute_gpu_demand(check->record_index, &check->jobs);
    for (Millis time = 0, next_change; time <= check->record_index->record->end;
         time = next_change) {
        next_change = NEVER;
        int64_t demand_gpus = step_function_get_value(&demand, time, &next_change);
        if (demand_gpus > promise_get_gpus(check->scenario, check->promise, time, &next_change))
            return true;
    }
    return false;
}

/* Observes `allocation` at the start of each non-empty attempt that increases the GPUs of `job`. */
static void observe_job_starts(const PromiseCheck *check, const StepFunction *allocation, JobId job)
{
    int32_t previous_gpus = 0;
    FOR_EACH_ATTEMPT (attempt, check->record_index, job) {
        Interval interval = attempt_get_interval(attempt);
        int64_t allocated_gpus = step_function_get_value(allocation, interval.start, &interval.end);
        int64_t ceiling =
            promise_get_gpus(check->scenario, check->promise, interval.start, nullptr);
        if (attempt->gpus > previous_gpus && interval.start < interval.end && ceiling < UNLIMITED &&
            promise_result_observe_value(check->result, MAX_GPUS_BOUND, (double)allocated_gpus,
                                         (double)ceiling))
            check->result->witness = witness_from_job(check->record_index, job, interval);
        previous_gpus = attempt->outcome == OUTCOME_RESIZED ? attempt->gpus : 0;
    }
}

void check_ceiling_promise(PromiseCheck *check)
{
    const Promise *promise = check->promise;
    PromiseResult *result = check->result;
    int64_t initial_ceiling = promise_get_gpus(check->scenario, promise, 0, nullptr);
    promise_result_set_bound(result, MAX_GPUS_BOUND,
                             initial_ceiling < UNLIMITED ? (double)initial_ceiling : NAN);
    if (!has_demand_above_ceiling(check)) {
        promise_result_set_sentence(result,
                                    "Allocated plus pending GPUs never exceeded the ceiling.");
        return;
    }
    const StepFunction *allocation =
        promise->team != NONE
            ? record_index_get_team_allocation(check->record_index, promise->team)
            : record_index_get_class_allocation(check->record_index, promise->job_class);
    FOR_EACH (job, check->jobs)
        observe_job_starts(check, allocation, *job);
    if (result->verdict == VERDICT_NOT_EXERCISED) {
        promise_result_observe_value(result, MAX_GPUS_BOUND, 0, (double)initial_ceiling);
        promise_result_set_sentence(
            result, "Requests exceeded the ceiling, and no job started while the ceiling applied.");
        return;
    }
    find_blocking_jobs(check->record_index, check->filter, BLOCKERS_COVERED, result);
    promise_result_set_sentence(result, "When %s started at %s, %s held %s; the ceiling is %s.",
                                format_job_label(check->scenario, result->witness.job).text,
                                format_timestamp(check->scenario, result->witness.start_time).text,
                                promise->subject,
                                format_gpu_count((int64_t)result->worst_value).text,
                                format_count((int64_t)result->bound).text);
}
