/* Property: the policy preempts no covered job more than Promise.max_per_job times, unless that is
 * NONE; and there is no preemption loop, as preemption_loop.h defines it for the covered jobs.
 *
 * Exercised: the policy preempts a covered job; or `max_per_job` is 0, and some job is pending
 * while a covered job runs. */
#include "sim/analysis/promises/kinds/evictions.h"

#include "sim/analysis/event_format.h"
#include "sim/analysis/promises/preemption_loop.h"
#include "sim/analysis/promises/preemption_report.h"
#include "sim/analysis/promises/waits.h"

static const BoundType MAX_PREEMPTIONS_BOUND = {.units = "evictions", .closeness_offset = 1};

/* Sets `*witness` to span the preempted attempts of `job`, and to list their preemptors. */
static int32_t count_job_preemptions(const RecordIndex *record_index, JobId job, Witness *witness)
{
    *witness = witness_from_job(record_index, job, (Interval){NEVER, 0});
    int32_t preemption_count = 0;
    FOR_EACH_ATTEMPT (attempt, record_index, job)
        if (attempt_was_preempted(attempt)) {
            preemption_count++;
            witness->start_time = MIN(witness->start_time, attempt->start);
            witness->end_time = attempt->end;
            witness_add_blocking_job(witness, attempt->preemptor);
        }
    return preemption_count;
}

static bool has_attempt_under_contention(const PromiseCheck *check)
{
    FOR_EACH (job, check->jobs)
        FOR_EACH_ATTEMPT (attempt, check->record_index, *job)
            if (has_pending_jobs(check->record_index, attempt_get_interval(attempt)))
                return true;
    return false;
}

void check_evictions_promise(PromiseCheck *check)
{
    PromiseResult *result = check->result;
    int32_t max_per_job = check->promise->max_per_job;
    double bound = max_per_job == NONE ? NAN : (double)max_per_job;
    promise_result_set_bound(result, MAX_PREEMPTIONS_BOUND, bound);
    int32_t max_preemption_count = 0;
    FOR_EACH (job, check->jobs) {
        Witness witness;
        int32_t preemption_count = count_job_preemptions(check->record_index, *job, &witness);
        if (preemption_count > max_preemption_count) {
            max_preemption_count = preemption_count;
            result->witness = witness;
        }
    }
    if (max_preemption_count == 0) {
        /* Any preemption would break a bound of 0, so contention alone exercises it. */
        if (max_per_job == 0 && has_attempt_under_contention(check))
            promise_result_observe_value(result, MAX_PREEMPTIONS_BOUND, 0, bound);
        promise_result_set_sentence(result, "%s", NO_PREEMPTION_SENTENCE);
        return;
    }
    /* Without a bound, closeness grows with `max_preemption_count`, to guide a search towards
     * loops. */
    promise_result_observe_value(result, MAX_PREEMPTIONS_BOUND, max_preemption_count,
                                 max_per_job == NONE ? max_preemption_count + 1 : bound);
    result->bound = bound;
    if (find_preemption_loop(check->record_index, &check->jobs, &result->witness)) {
        result->verdict = VERDICT_BROKEN;
        result->closeness = MAX_CLOSENESS;
        promise_result_set_sentence(
            result, "From %s, %s and other jobs were in a preemption loop.",
            format_timestamp(check->scenario, result->witness.start_time).text,
            format_job_label(check->scenario, result->witness.job).text);
        return;
    }
    if (result->verdict == VERDICT_HELD)
        result->witness.blocking_job_count = 0;
    promise_result_set_sentence(
        result, "%s was preempted %s time%s, the maximum of any job; there was no preemption loop.",
        format_job_label(check->scenario, result->witness.job).text,
        format_count(max_preemption_count).text, max_preemption_count == 1 ? "" : "s");
}
