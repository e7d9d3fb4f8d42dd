/* Property (no starvation): in each wait of a covered job, the job is eligible for at most
 * Promise.max_overtaken in total after the last attempt of all earlier-submitted jobs has ended.
 * eligibility.h defines eligibility; only hard budgets apply. Replicas are ignored, both as covered
 * jobs and as earlier jobs. An unschedulable job is exempt, because no other job causes its wait.
 *
 * Exercised: the next job in the trace is submitted before a wait of a covered job ends, or the
 * bound is exceeded. */
#include "sim/analysis/promises/kinds/overtaken.h"

#include "sim/analysis/event_format.h"
#include "sim/analysis/promises/eligibility.h"
#include "sim/analysis/promises/waits.h"

/* Fills `predecessor_ends`, by job, with the latest end of any attempt of an earlier job. Using
 * attempts excludes an earlier job that is never scheduled, which would otherwise exempt every
 * wait. */
static void compute_predecessor_ends(const RecordIndex *record_index, Millis *predecessor_ends)
{
    Millis latest_end = 0;
    for (JobId job = 0; job < record_index->scenario->trace.jobs.count; job++) {
        predecessor_ends[job] = latest_end;
        if (!record_index_is_replica(record_index, job))
            FOR_EACH_ATTEMPT (attempt, record_index, job)
                latest_end = MAX(latest_end, attempt->end);
    }
}

static void observe_wait(const PromiseCheck *check, JobId job, Interval wait_interval,
                         Millis predecessor_end)
{
    const Trace *trace = &check->scenario->trace;
    Interval overtaken_interval = {
        MIN(MAX(wait_interval.start, predecessor_end), wait_interval.end), wait_interval.end};
    Millis eligible_duration = 0;
    for (Interval remaining_interval = overtaken_interval, eligible_interval;
         take_eligible_interval(check->record_index, job, ENFORCE_HARD_BUDGETS, &remaining_interval,
                                &eligible_interval);)
        eligible_duration = eligible_interval.end == NEVER
                                ? NEVER
                                : eligible_duration + interval_get_duration(eligible_interval);
    bool has_later_job =
        job + 1 < trace->jobs.count && trace->jobs.data[job + 1].submit_time < wait_interval.end;
    if ((has_later_job || eligible_duration > check->promise->max_overtaken_time) &&
        promise_result_observe_value(check->result, MAX_SECONDS_BOUND,
                                     interval_to_seconds((Interval){0, eligible_duration}),
                                     to_seconds(check->promise->max_overtaken_time)))
        check->result->witness = witness_from_job(check->record_index, job, overtaken_interval);
}

void check_overtaken_promise(PromiseCheck *check)
{
    RecordIndex *record_index = check->record_index;
    PromiseResult *result = check->result;
    promise_result_set_bound(result, MAX_SECONDS_BOUND,
                             to_seconds(check->promise->max_overtaken_time));
    g_autofree Millis *predecessor_ends = TRY_NEW(Millis, check->scenario->trace.jobs.count);
    if (!predecessor_ends) {
        set_out_of_memory_error(&record_index->error);
        return;
    }
    compute_predecessor_ends(record_index, predecessor_ends);
    FOR_EACH (job, check->jobs) {
        if (record_index_is_replica(record_index, *job) ||
            record_index->record->job_results[*job].obstacle != OBSTACLE_NONE)
            continue;
        for (WaitIterator iterator = {.record_index = record_index, .job = *job};
             wait_iterator_advance(&iterator);)
            observe_wait(check, *job, iterator.wait, predecessor_ends[*job]);
    }
    if (result->verdict == VERDICT_NOT_EXERCISED) {
        promise_result_set_sentence(result, "No covered job was pending when a later job arrived.");
    } else if (result->worst_value == 0) {
        promise_result_set_sentence(result,
                                    "No job was still pending after all earlier jobs had ended.");
    } else {
        find_blocking_jobs(record_index, check->filter, BLOCKERS_SUBMITTED_LATER, result);
        g_autofree char *wait_text = describe_worst_wait(check->scenario, result);
        promise_result_set_sentence(
            result, "%s, although all earlier jobs had ended; the promise allows %s.", wait_text,
            format_wait_duration(check->promise->max_overtaken_time).text);
    }
}
