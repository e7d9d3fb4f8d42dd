/* Property (sharing incentive): the mean time from submit to end of the team's jobs is at most
 * their mean in CheckInput.run_dedicated_baseline, which runs them on a cluster the size of the
 * team's quota. Both means exclude replicas, and jobs for which the baseline has no end time. In
 * the shared run, a job that is cancelled or never ends takes an infinite time; one that is
 * unfinished at Scenario.until ends then.
 *
 * Exercised: at least one job is compared, and either the bound is violated or another team holds
 * GPUs while this team has demand. */
#include "sim/analysis/promises/kinds/beats_owning.h"

#include "sim/analysis/promises/waits.h"

static Millis get_completion_time(const RecordIndex *record_index, JobId job)
{
    bool is_cancelled = record_index->record->job_results[job].state == JOB_CANCELLED;
    return is_cancelled ? NEVER : record_index_get_job_end(record_index, job);
}

static bool has_competing_team(const PromiseCheck *check)
{
    g_auto(StepFunction) demand = compute_gpu_demand(check->record_index, &check->jobs);
    FOR_EACH (attempt, check->record_index->record->attempts) {
        int32_t team = record_index_get_job(check->record_index, attempt->job)->team;
        if (!team_is_in_subtree(check->scenario, team, check->promise->team) &&
            step_function_integrate(&demand, attempt_get_interval(attempt)) > 0)
            return true;
    }
    return false;
}

/* The witness is the job with the largest delay relative to `dedicated_ends`. */
static void observe_completion_times(const PromiseCheck *check, const Millis *dedicated_ends,
                                     PromiseResult *result)
{
    const RecordIndex *record_index = check->record_index;
    double shared_sum = 0, dedicated_sum = 0, max_delay_seconds = -INFINITY;
    int32_t job_count = 0;
    FOR_EACH (job, check->jobs) {
        if (dedicated_ends[*job] == UNSET || record_index_is_replica(record_index, *job))
            continue;
        Interval lifetime = {record_index_get_job(record_index, *job)->submit_time,
                             get_completion_time(record_index, *job)};
        job_count++;
        shared_sum += lifetime.end == NEVER ? INFINITY : (double)interval_get_duration(lifetime);
        dedicated_sum += (double)(dedicated_ends[*job] - lifetime.start);
        double delay_seconds = interval_to_seconds((Interval){dedicated_ends[*job], lifetime.end});
        if (delay_seconds > max_delay_seconds) {
            max_delay_seconds = delay_seconds;
            result->witness = witness_from_job(record_index, *job, lifetime);
        }
    }
    if (job_count > 0)
        promise_result_observe_value(result, MAX_SECONDS_BOUND, shared_sum / job_count / SECOND,
                                     dedicated_sum / job_count / SECOND);
}

void check_beats_owning_promise(PromiseCheck *check)
{
    const CheckInput *input = check->input;
    PromiseResult *result = check->result;
    int32_t job_count = check->scenario->trace.jobs.count;
    promise_result_set_bound(result, MAX_SECONDS_BOUND, NAN);
    g_autofree Millis *dedicated_ends = TRY_NEW(Millis, job_count);
    if (!dedicated_ends) {
        set_out_of_memory_error(&check->record_index->error);
        return;
    }
    for (JobId job = 0; job < job_count; job++)
        dedicated_ends[job] = UNSET;
    PromiseResult tentative_result = *result;
    if (input->run_dedicated_baseline(input->context, check->promise->team, dedicated_ends,
                                      &check->record_index->error))
        observe_completion_times(check, dedicated_ends, &tentative_result);
    if (tentative_result.verdict == VERDICT_NOT_EXERCISED) {
        promise_result_set_sentence(
            result,
            "The team has no job that can run on a dedicated cluster the size of its quota.");
    } else if (tentative_result.verdict == VERDICT_HELD && !has_competing_team(check)) {
        promise_result_set_sentence(result, "No other team held GPUs while this team had a job.");
    } else {
        *result = tentative_result;
        find_blocking_jobs(check->record_index, check->filter, BLOCKERS_NOT_COVERED, result);
        promise_result_set_sentence(result,
                                    "The team's mean job completion time was %s, compared with %s "
                                    "on a dedicated cluster the size of its quota.",
                                    format_unbounded_duration(result->worst_value).text,
                                    format_duration(result->bound).text);
    }
}
