#include "sim/analysis/job_history.h"

#include "sim/analysis/common/record_queries.h"

/* Ignores an empty `wait_interval`. */
static bool append_wait(JobHistory *history, WaitInterval wait_interval)
{
    return wait_interval.start >= wait_interval.end ||
           ARRAY_TRY_PUSH(history->waits, wait_interval);
}

/* A WaitEvent applies until the next event, the job's next start, or `job_end_time`, whichever is
 * first. An attempt of zero duration splits the wait in two but does not end it. */
static bool append_traced_waits(JobHistory *history, const Record *record, Millis job_end_time)
{
    int32_t attempt_index = 0;
    FOR_EACH (event, record->traced_waits) {
        WaitInterval wait_interval = {.start = event->start,
                                      .end = event + 1 < event_end ? event[1].start : job_end_time,
                                      .reason = event->reason,
                                      .blocking_job = event->blocking_job,
                                      .detail = event->detail,
                                      .cause = event->cause};
        for (; attempt_index < history->attempts.count; attempt_index++) {
            const Attempt *attempt = history->attempts.data[attempt_index];
            if (attempt->start >= wait_interval.end || wait_interval.start == NEVER)
                break;
            if (attempt->end <= wait_interval.start)
                continue;
            WaitInterval wait_before_attempt = wait_interval;
            wait_before_attempt.end = attempt->start;
            if (!append_wait(history, wait_before_attempt))
                return false;
            wait_interval.start = attempt->start == attempt->end ? attempt->end : NEVER;
        }
        if (!append_wait(history, wait_interval))
            return false;
    }
    return true;
}

static bool collect_waits(JobHistory *history, const Scenario *scenario, const Record *record)
{
    const Job *job = &scenario->trace.jobs.data[history->job];
    Millis job_end_time = job_get_end(record, history->job, record->end);
    WaitInterval wait_interval = {
        .start = job->eligible_time, .end = job_end_time, .blocking_job = NONE};
    if (job_is_infeasible(record, history->job)) {
        bool exceeds_nodes = record->job_results[history->job].obstacle == OBSTACLE_NODES;
        wait_interval.reason = exceeds_nodes ? REASON_CAPACITY : REASON_CEILING;
        return append_wait(history, wait_interval);
    }
    /* A warm start withholds the job from the policy until its arrival time. */
    wait_interval.end = MIN(scenario_get_arrival_time(scenario, job), job_end_time);
    wait_interval.reason = REASON_HELD;
    wait_interval.detail = "the warm start holds the job, as recorded in the trace";
    return append_wait(history, wait_interval) &&
           append_traced_waits(history, record, job_end_time);
}

/* Sets `rejection` or `final_wait`. The last wait event is a rejection if the job is unschedulable,
 * or if the policy dropped the job at the time of that event. */
static void classify_last_wait(JobHistory *history, const Record *record)
{
    if (record->traced_waits.count == 0)
        return;
    const WaitEvent *last_wait = &record->traced_waits.data[record->traced_waits.count - 1];
    const JobResult *result = &record->job_results[history->job];
    bool was_dropped = result->state == JOB_NEVER_STARTED || result->state == JOB_CANCELLED;
    bool is_rejected =
        result->obstacle != OBSTACLE_NONE || (was_dropped && last_wait->start == result->end);
    if (is_rejected && last_wait->detail && *last_wait->detail)
        history->rejection_reason = last_wait->detail;
    else if (result->state == JOB_NEVER_STARTED && last_wait->start >= record->end)
        history->final_wait = last_wait;
}

bool job_history_build(const Scenario *scenario, const Record *record, JobId job,
                       JobHistory *history, Error *error)
{
    *history = (JobHistory){.job = job};
    FOR_EACH (attempt, record->attempts)
        if (attempt->job == job && !ARRAY_TRY_PUSH(history->attempts, attempt))
            return set_out_of_memory_error(error);
    classify_last_wait(history, record);
    return collect_waits(history, scenario, record) || set_out_of_memory_error(error);
}

void job_history_clear(JobHistory *history)
{
    ARRAY_FREE(history->attempts);
    ARRAY_FREE(history->waits);
}
