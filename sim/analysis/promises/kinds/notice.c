/* Property: each time the policy preempts a covered job, at least Promise.min_notice elapses
 * between the preemption signal and the end of the attempt. A shorter notice counts as sufficient
 * if the job completed its checkpoint, or if it is a replica that ended during the notice.
 *
 * Exercised: the policy preempts a covered job. Drains and node failures are not preemptions. */
#include "sim/analysis/promises/kinds/notice.h"

#include "sim/analysis/promises/preemption_report.h"

static Millis get_effective_notice(const PromiseCheck *check, const Attempt *attempt)
{
    Millis notice_duration = attempt_get_notice_duration(attempt);
    bool is_ended_replica =
        record_index_is_replica(check->record_index, attempt->job) &&
        attempt->end == record_index_get_job_end(check->record_index, attempt->job);
    return attempt->wrote_checkpoint || is_ended_replica
               ? MAX(notice_duration, check->promise->min_notice)
               : notice_duration;
}

void check_notice_promise(PromiseCheck *check)
{
    double bound = to_seconds(check->promise->min_notice);
    promise_result_set_bound(check->result, MIN_SECONDS_BOUND, bound);
    const Attempt *worst_attempt = nullptr;
    FOR_EACH (job, check->jobs)
        FOR_EACH_ATTEMPT (attempt, check->record_index, *job)
            if (attempt_was_preempted(attempt) &&
                promise_result_observe_value(check->result, MIN_SECONDS_BOUND,
                                             to_seconds(get_effective_notice(check, attempt)),
                                             bound))
                worst_attempt = attempt;
    if (worst_attempt)
        report_worst_preemption(check, worst_attempt, "requires a notice of");
    else
        promise_result_set_sentence(check->result, "%s", NO_PREEMPTION_SENTENCE);
}
