/* Property: no single preemption of a covered job by the policy loses more than Promise.max_lost of
 * work. A job that the policy cancels loses the work of all its attempts, up to Job.duration.
 * Replicas are exempt.
 *
 * Exercised: the policy preempts a covered job that did some work in that attempt. */
#include "sim/analysis/promises/kinds/resume.h"

#include "sim/analysis/promises/preemption_report.h"

static Millis compute_lost_work(const RecordIndex *record_index, const Attempt *preempted_attempt)
{
    if (preempted_attempt->outcome != OUTCOME_CANCELLED)
        return preempted_attempt->work - preempted_attempt->retained_work;
    Millis total_work = 0;
    FOR_EACH_ATTEMPT (attempt, record_index, preempted_attempt->job)
        total_work += attempt->work;
    return MIN(total_work, record_index_get_job(record_index, preempted_attempt->job)->duration);
}

void check_resume_promise(PromiseCheck *check)
{
    double bound = to_seconds(check->promise->max_lost_work);
    promise_result_set_bound(check->result, MAX_SECONDS_BOUND, bound);
    const Attempt *worst_attempt = nullptr;
    FOR_EACH (job, check->jobs)
        FOR_EACH_ATTEMPT (attempt, check->record_index, *job)
            if (attempt_was_preempted(attempt) && attempt->work > 0 &&
                !record_index_is_replica(check->record_index, *job) &&
                promise_result_observe_value(
                    check->result, MAX_SECONDS_BOUND,
                    to_seconds(compute_lost_work(check->record_index, attempt)), bound))
                worst_attempt = attempt;
    if (!worst_attempt) {
        promise_result_set_sentence(check->result,
                                    "No covered job was preempted after doing any work.");
        return;
    }
    report_worst_preemption(check, worst_attempt, "allows a loss of");
    check->result->witness.start_time = worst_attempt->start;
}
