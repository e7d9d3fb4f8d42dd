#include "tests/policies/random/invariants_limits.h"

#include "tests/policies/random/limit_queries.h"
#include "tests/policies/random/record_queries.h"

/* Returns whether a job that may override the lending limits starts at `time`. */
static bool may_start_job_within_floor(const SimFixture *fixture, Millis time)
{
    FOR_EACH (attempt, fixture->record.attempts)
        if (attempt->start == time && !find_attempt_before_resize(fixture, attempt) &&
            may_be_within_floor(fixture, attempt->job, time))
            return true;
    return false;
}

static const char *check_attempt_limits(const SimFixture *fixture, const Attempt *attempt)
{
    const Job *job = get_job(fixture, attempt->job);
    const Attempt *before_resize = find_attempt_before_resize(fixture, attempt);
    if (attempt->start < job->eligible_time)
        return "a job started before it was eligible";
    if (attempt_get_work_end(attempt) - get_continuous_start_time(fixture, attempt) >
        job->time_limit)
        return "a job exceeded its time limit";
    if (!before_resize && exceeds_non_preemptible_quota(fixture, attempt->job, attempt->start, 0))
        return "a non-preemptible job borrows quota";
    bool is_scale_down = before_resize && before_resize->gpus >= attempt->gpus;
    if (is_scale_down)
        return nullptr;
    if (exceeds_lending_limits(fixture, attempt->job, attempt->start, 0) &&
        !may_start_job_within_floor(fixture, attempt->start))
        return "a job borrowed more than other teams' `lend` limits allow";
    return find_violated_limit(fixture, attempt->job, attempt->start, 0);
}

const char *check_limit_invariants(const SimFixture *fixture)
{
    FOR_EACH (attempt, fixture->record.attempts) {
        const char *violation = check_attempt_limits(fixture, attempt);
        if (violation)
            return violation;
    }
    return nullptr;
}

/* Returns whether `until` stopped the run while a job was running or a node was down. */
static bool is_run_truncated(const SimFixture *fixture)
{
    FOR_EACH (attempt, fixture->record.attempts)
        if (attempt->outcome == OUTCOME_UNFINISHED)
            return true;
    FOR_EACH (outage, fixture->record.outages)
        if (fixture->record.stop_reason == STOP_UNTIL && outage->end == UNSET)
            return true;
    return false;
}

const char *check_liveness_invariants(const SimFixture *fixture)
{
    if (is_run_truncated(fixture))
        return nullptr;
    Millis end_time = fixture->record.end;
    for (JobId job = 0; job < fixture->scenario.trace.jobs.count; job++) {
        JobResult result = fixture->record.job_results[job];
        if (result.obstacle != OBSTACLE_NONE && result.state != JOB_NEVER_STARTED)
            return "a job that is recorded as unschedulable started";
        int32_t gpus = get_min_gpus(fixture, job);
        if (result.end == UNSET && result.obstacle == OBSTACLE_NONE &&
            !find_violated_limit(fixture, job, end_time, gpus) &&
            !exceeds_non_preemptible_quota(fixture, job, end_time, gpus) &&
            !exceeds_lending_limits(fixture, job, end_time, gpus) &&
            !is_blocked_by_floors(fixture, job, end_time))
            return "a job is pending at the end of the run although no limit blocks it";
    }
    return nullptr;
}
