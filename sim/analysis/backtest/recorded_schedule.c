#include "sim/analysis/backtest/recorded_schedule.h"

#include "sim/analysis/common/interval.h"

#include <stdlib.h>

static int compare_attempts(const void *left, const void *right)
{
    const Attempt *a = left, *b = right;
    return a->start != b->start ? compare_millis(a->start, b->start) : a->job - b->job;
}

/* Clips the attempt to Scenario.until, and returns whether it had ended by then. */
static bool add_attempt(const Scenario *scenario, Record *record, JobId job, Interval interval,
                        Outcome outcome)
{
    if (interval.start > scenario->until)
        return false;
    bool has_ended = interval.end <= scenario->until;
    Millis end_time = MIN(interval.end, scenario->until), work = end_time - interval.start;
    Attempt attempt = {.start = interval.start,
                       .work_start = interval.start,
                       .end = end_time,
                       .notice_time = UNSET,
                       .work = work,
                       .retained_work = outcome == OUTCOME_COMPLETED ? work : 0,
                       .job = job,
                       .preemptor = NONE,
                       .gpus = scenario->trace.jobs.data[job].gpus,
                       .outcome = has_ended ? outcome : OUTCOME_UNFINISHED};
    ARRAY_PUSH(record->attempts, attempt);
    record->job_results[job].state = JOB_UNFINISHED;
    record->end = MAX(record->end, end_time);
    return has_ended;
}

/* The earlier attempts of a requeued job are merged into one preempted attempt. */
static void add_job(const Scenario *scenario, Record *record, JobId id)
{
    const Job *job = &scenario->trace.jobs.data[id];
    const JobAttributes *attributes = trace_get_attributes(&scenario->trace, job);
    record->job_results[id] = (JobResult){.end = UNSET, .state = JOB_NEVER_STARTED};
    if (job->recorded_start == UNSET) {
        Millis cancel_time =
            attributes->cancel_after != UNSET ? job->submit_time + attributes->cancel_after : 0;
        record->job_results[id].end = MAX(cancel_time, job->eligible_time);
        return;
    }
    Millis first_start = MAX(job->recorded_start, job->eligible_time);
    if (attributes->earlier_run_time > 0)
        add_attempt(scenario, record, id,
                    (Interval){first_start, first_start + attributes->earlier_run_time},
                    OUTCOME_PREEMPTED);
    Millis last_start = first_start + attributes->restart_delay,
           end_time = last_start + job->duration;
    if (add_attempt(scenario, record, id, (Interval){last_start, end_time}, OUTCOME_COMPLETED)) {
        record->job_results[id] = (JobResult){.end = end_time, .state = JOB_COMPLETED};
    } else {
        record->stop_reason = STOP_UNTIL;
        record->end = scenario->until;
    }
}

bool build_record_from_trace(const Scenario *scenario, Record *record)
{
    const Trace *trace = &scenario->trace;
    int64_t max_attempt_count = trace->jobs.count;
    FOR_EACH (job, trace->jobs)
        max_attempt_count += trace_get_attributes(trace, job)->earlier_run_time > 0;
    record->job_results = TRY_NEW(JobResult, trace->jobs.count);
    if (!record->job_results || !ARRAY_TRY_RESERVE(record->attempts, max_attempt_count))
        return false;
    for (JobId job = 0; job < trace->jobs.count; job++)
        add_job(scenario, record, job);
    qsort(record->attempts.data, record->attempts.count, sizeof(Attempt), compare_attempts);
    return true;
}

bool derive_idle_steps(const Cluster *cluster, const OccupancySteps *steps, Record *record)
{
    if (!ARRAY_TRY_RESERVE(record->idle_steps, steps->count))
        return false;
    FOR_EACH (step, *steps) {
        int64_t idle_gpus = MAX(occupancy_get_free_gpus(step, cluster), 0);
        IdleStep idle_step = {.time = step->time,
                              .held_gpus = (int32_t)MIN(idle_gpus, step->pending_gpus)};
        ARRAY_PUSH(record->idle_steps, idle_step);
    }
    return true;
}
