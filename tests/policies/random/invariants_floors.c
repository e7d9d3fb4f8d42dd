#include "tests/policies/random/invariants_floors.h"

#include "policies/staged/admission/cohort/quota_tiers.h"
#include "sim/analysis/common/interval.h"
#include "tests/policies/random/limit_queries.h"
#include "tests/policies/random/record_queries.h"

/* Calendars repeat for years after the last job has ended. Later changes are not sampled. */
constexpr Millis MAX_CHECKED_WAIT = DAY;

/* Which jobs a floor can preempt */

/* The record does not show the counts that `max_victims` and `max_cascade` limit. */
static bool is_preemption_unrestricted(const SimFixture *fixture)
{
    const PreemptionSettings *settings = get_preemption_settings(fixture);
    return get_staged_policy(fixture)->preemption->preempts && !settings->max_victims &&
           !settings->max_cascade;
}

static bool has_reached_max_evictions(const SimFixture *fixture, const Attempt *attempt)
{
    int32_t max_count = get_preemption_settings(fixture)->max_evictions, preemption_count = 0;
    for (const Attempt *earlier_attempt = fixture->record.attempts.data;
         max_count && earlier_attempt < attempt; earlier_attempt++)
        preemption_count +=
            earlier_attempt->job == attempt->job && earlier_attempt->preemptor != NONE;
    return max_count && preemption_count >= max_count;
}

/* Returns false only if `pending_job` can preempt `attempt` after its protected run time. */
static bool may_be_exempt(const SimFixture *fixture, const Attempt *attempt, JobId pending_job,
                          Millis time)
{
    if (!is_preemption_unrestricted(fixture))
        return true;
    const Job *victim = get_job(fixture, attempt->job), *preemptor = get_job(fixture, pending_job);
    return !is_attempt_terminating(attempt, time) &&
           (may_be_within_floor(fixture, attempt->job, time) ||
            !is_preemptible_by(fixture, attempt->job, pending_job) ||
            has_reached_max_evictions(fixture, attempt) ||
            (victim->team == preemptor->team && victim->priority >= preemptor->priority));
}

static Millis get_protection_end_time(const SimFixture *fixture, const Attempt *attempt)
{
    return get_continuous_start_time(fixture, attempt) +
           MAX(0, job_get_protected_runtime(&fixture->scenario, get_job(fixture, attempt->job)));
}

static bool may_be_exempt_or_protected(const SimFixture *fixture, const Attempt *attempt,
                                       JobId pending_job, Millis time)
{
    return may_be_exempt(fixture, attempt, pending_job, time) ||
           time < get_protection_end_time(fixture, attempt);
}

/* Which jobs are entitled to a floor */

static bool fits_within_floor(const SimFixture *fixture, JobId id, Millis time)
{
    const Scenario *scenario = &fixture->scenario;
    const Job *job = get_job(fixture, id);
    FOR_EACH_TEAM_TO_ROOT (team, scenario, job->team) {
        double floor_gpus = team_get_limit(scenario, team, LIMIT_FLOOR, time, nullptr);
        if (get_staged_policy(fixture)->admission->lends)
            floor_gpus =
                MIN(floor_gpus, team_get_limit(scenario, team, LIMIT_QUOTA, time, nullptr));
        if (count_subtree_gpus(fixture, team, time) + get_min_gpus(fixture, id) <= floor_gpus)
            return true;
    }
    int32_t class_gpus = get_min_gpus(fixture, id);
    FOR_EACH (attempt, fixture->record.attempts)
        if (is_attempt_running(attempt, time) &&
            get_job(fixture, attempt->job)->job_class == job->job_class)
            class_gpus += attempt->gpus;
    return class_gpus <= class_get_limit(scenario, job->job_class, LIMIT_FLOOR, time, nullptr);
}

static bool is_entitled(const SimFixture *fixture, JobId job, Millis time,
                        BlockerFilter *is_blocker)
{
    int32_t gpus = get_min_gpus(fixture, job);
    /* The victims that a lending limit requires count towards `max_victims`. */
    return time < fixture->record.end && may_be_within_floor(fixture, job, time) &&
           is_job_pending(fixture, job, time) && fits_within_floor(fixture, job, time) &&
           job_fits_nodes(fixture, job, time, is_blocker) &&
           !find_violated_limit(fixture, job, time, gpus) &&
           !exceeds_non_preemptible_quota(fixture, job, time, gpus) &&
           !is_blocked_by_floors(fixture, job, time) &&
           !(get_preemption_settings(fixture)->max_victims &&
             exceeds_lending_limits(fixture, job, time, gpus));
}

/* Returns whether a starvation guard applies to another pending job of the team of `job`. */
static bool has_guarded_job_in_team(const SimFixture *fixture, JobId job, Millis time)
{
    const StarvationSettings *settings = &get_staged_policy(fixture)->starvation;
    Millis next_change_time = NEVER;
    bool is_draining =
        settings->drain &&
        value_schedule_evaluate(settings->drain, &fixture->scenario, time, &next_change_time) != 0;
    for (JobId other_job = 0; other_job < fixture->scenario.trace.jobs.count; other_job++)
        if (other_job != job && get_job(fixture, other_job)->team == get_job(fixture, job)->team &&
            get_min_gpus(fixture, other_job) >= settings->min_gpus &&
            is_job_pending(fixture, other_job, time) &&
            (is_draining || (settings->max_wait &&
                             get_total_wait_time(fixture, other_job, time) >= settings->max_wait)))
            return true;
    return false;
}

/* The deadline */

/* Returns whether `job` is entitled throughout `interval`, and therefore never starts in it. */
static bool is_entitled_throughout(const SimFixture *fixture, JobId job, Interval interval,
                                   BlockerFilter *is_blocker)
{
    if (have_nodes_or_limits_changed(fixture, interval.start, interval.end))
        return false;
    g_autoptr(GArray) times = g_array_new(false, false, sizeof(Millis));
    g_array_append_vals(times, (Millis[]){interval.start, interval.end}, 2);
    FOR_EACH (attempt, fixture->record.attempts) {
        bool starts_in_interval = interval.start < attempt->start && attempt->start <= interval.end;
        if (starts_in_interval &&
            (attempt->job == job || may_be_exempt(fixture, attempt, job, attempt->start - 1)))
            return false;
        if (starts_in_interval)
            g_array_append_val(times, attempt->start);
        if (interval.start < attempt->end && attempt->end <= interval.end)
            g_array_append_val(times, attempt->end);
    }
    for (guint i = 0; i < times->len; i++) {
        Millis time = g_array_index(times, Millis, i);
        if (!is_entitled(fixture, job, time, is_blocker) ||
            has_guarded_job_in_team(fixture, job, time))
            return false;
    }
    return true;
}

static Millis find_max_notice(const SimFixture *fixture)
{
    Millis max_notice = get_preemption_settings(fixture)->notice;
    FOR_EACH (job_class, fixture->scenario.classes)
        max_notice = MAX(max_notice, job_class->notice);
    return get_staged_policy(fixture)->preemption->gives_notice ? max_notice : 0;
}

/* Returns the time by which the jobs that are terminating or preempted at `time` have ended. An
 * `evict` event has its own notice period. */
static Millis get_notice_end_time(const SimFixture *fixture, Millis time)
{
    Millis end_time = time + find_max_notice(fixture);
    FOR_EACH (attempt, fixture->record.attempts)
        if (is_attempt_terminating(attempt, time))
            end_time = MAX(end_time, attempt->end);
    return end_time;
}

static bool is_floor_late(const SimFixture *fixture, JobId job, Millis time)
{
    if (!is_entitled(fixture, job, time, may_be_exempt))
        return false;
    Millis notice_end_time = get_notice_end_time(fixture, time);
    if (is_entitled_throughout(fixture, job, (Interval){time, notice_end_time},
                               may_be_exempt_or_protected))
        return true;
    /* A job that was nominated before `time` can still start and become protected. */
    Millis protection_end_time = time;
    FOR_EACH (attempt, fixture->record.attempts)
        if (attempt->start <= notice_end_time && attempt->end > time)
            protection_end_time =
                MAX(protection_end_time, get_protection_end_time(fixture, attempt));
    Interval interval = {time, get_notice_end_time(fixture, protection_end_time)};
    return is_entitled_throughout(fixture, job, interval, may_be_exempt);
}

/* Returns a time from which the floor is late for `job`, or NEVER. */
static Millis find_late_floor_time(const SimFixture *fixture, JobId job)
{
    Millis eligible_time = get_job(fixture, job)->eligible_time;
    for (Millis time = eligible_time;
         time < MIN(fixture->record.end, eligible_time + MAX_CHECKED_WAIT);
         time = find_next_node_or_limit_change(fixture, time))
        if (is_floor_late(fixture, job, time))
            return time;
    FOR_EACH (attempt, fixture->record.attempts) {
        if (is_floor_late(fixture, job, attempt->start))
            return attempt->start;
        if (is_floor_late(fixture, job, attempt->end))
            return attempt->end;
    }
    return NEVER;
}

const char *check_floor_invariants(const SimFixture *fixture)
{
    for (JobId job = 0; job < fixture->scenario.trace.jobs.count; job++) {
        Millis time =
            scenario_has_floors(&fixture->scenario) ? find_late_floor_time(fixture, job) : NEVER;
        if (time != NEVER) {
            g_printerr("job %d at %g s\n", job, to_seconds(time));
            return "a job within a floor did not start within the notice period";
        }
    }
    return nullptr;
}
