#include "tests/policies/random/invariants_preemption.h"

#include "tests/policies/random/record_queries.h"

/* The number of preemptions, after the first, through which a loop is searched for. */
constexpr int MAX_LOOP_SEARCH_DEPTH = 6;
/* A run is treated as livelocked if it has more preemptions than this without any progress. */
constexpr int MAX_PREEMPTIONS_WITHOUT_PROGRESS = 50;

/* Returns the length of the cascade that ends with the preemption of `victim`: 1 unless the
 * preemptor was itself pending because a third job had preempted it. */
static int32_t get_cascade_depth(const SimFixture *fixture, const Attempt *victim)
{
    const Attempt *preemptor_attempt = nullptr; /* the last one before the preemption */
    FOR_EACH (attempt, fixture->record.attempts) {
        if (attempt->job != victim->preemptor || attempt->start > victim->notice_time)
            continue;
        /* The record does not order events with the same timestamp, so assume the minimum. */
        if (attempt->start == victim->notice_time && attempt->end == victim->notice_time)
            return 1;
        if (attempt->start < victim->notice_time)
            preemptor_attempt = attempt;
    }
    bool is_cascade = preemptor_attempt && preemptor_attempt->preemptor != NONE &&
                      preemptor_attempt->end <= victim->notice_time &&
                      preemptor_attempt->preemptor != victim->job;
    return is_cascade ? 1 + get_cascade_depth(fixture, preemptor_attempt) : 1;
}

static const char *check_preemption(const SimFixture *fixture, const Attempt *victim)
{
    const PreemptionSettings *settings = get_preemption_settings(fixture);
    if (!get_staged_policy(fixture)->preemption->preempts)
        return "a job was preempted under a policy without preemption";
    if (!is_preemptible_by(fixture, victim->job, victim->preemptor))
        return "a job was preempted although its class forbids that preemptor";
    if (was_preempted_while_protected(fixture, victim))
        return "a job was preempted within its protected run time";
    if (attempt_get_notice_duration(victim) >
        job_get_notice(&fixture->scenario, get_job(fixture, victim->job), settings->notice))
        return "a victim ran past the end of its notice period";
    int32_t preemption_count = 0, victim_count = 0;
    FOR_EACH (other_attempt, fixture->record.attempts) {
        preemption_count += other_attempt->job == victim->job && other_attempt->preemptor != NONE;
        victim_count += other_attempt->preemptor == victim->preemptor &&
                        other_attempt->notice_time == victim->notice_time;
        /* A preemptor that starts and is preempted at this timestamp may select victims again. */
        if (other_attempt->job == victim->preemptor &&
            other_attempt->start == victim->notice_time &&
            other_attempt->notice_time == victim->notice_time)
            victim_count -= settings->max_victims;
    }
    if (settings->max_evictions && preemption_count > settings->max_evictions)
        return "a job was preempted more than max_evictions times";
    if (settings->max_victims && victim_count > settings->max_victims)
        return "a job preempted more than max_victims jobs";
    return settings->max_cascade && get_cascade_depth(fixture, victim) > settings->max_cascade
               ? "a preemption cascade is deeper than max_cascade"
               : nullptr;
}

const char *check_preemption_invariants(const SimFixture *fixture)
{
    FOR_EACH (attempt, fixture->record.attempts) {
        const char *violation =
            attempt->preemptor != NONE ? check_preemption(fixture, attempt) : nullptr;
        if (violation)
            return violation;
    }
    return nullptr;
}

static bool is_time_sliced(const SimFixture *fixture)
{
    return get_staged_policy(fixture)->order->get_victim_score;
}

/* Returns whether a job's quota tier or score may have changed in (start_time, end_time], so that a
 * preemption may validly be reversed. Arrivals, job ends, outages and limit changes have that
 * effect. Under time slicing, so does any elapsed time. */
static bool may_order_have_changed(const SimFixture *fixture, Millis start_time, Millis end_time)
{
    if (have_nodes_or_limits_changed(fixture, start_time, end_time) ||
        (is_time_sliced(fixture) && end_time > start_time))
        return true;
    for (JobId job = 0; job < fixture->scenario.trace.jobs.count; job++) {
        Millis arrival_time = get_job(fixture, job)->eligible_time,
               job_end_time = fixture->record.job_results[job].end;
        if ((start_time < arrival_time && arrival_time <= end_time) ||
            (start_time < job_end_time && job_end_time <= end_time))
            return true;
    }
    return false;
}

/* Returns whether a job of the same team is pending at `time`, and has a higher priority than `id`
 * or is non-preemptible. An order that ignores priority can start `id` first. The other job then
 * displaces `id` from the team's quota, which also lets a preemption be validly reversed. */
static bool is_outranked_within_team(const SimFixture *fixture, JobId id, Millis time)
{
    const Job *job = get_job(fixture, id);
    FOR_EACH (attempt, fixture->record.attempts) {
        const Job *other_job = get_job(fixture, attempt->job);
        if (other_job->team == job->team && other_job->eligible_time <= time &&
            time <= attempt->start &&
            (other_job->priority > job->priority ||
             !get_job_class(fixture, attempt->job)->preemptible))
            return true;
    }
    return false;
}

/* Returns whether a job outside the chain from `first_victim` to `last_victim` may have changed the
 * tier of job `id`, so that a preemption can be reversed once. It can do so through the guarantee
 * of an ancestor or a class, or as a job of the same team that starts or is preempted. */
static bool may_tier_have_changed(const SimFixture *fixture, JobId id, const Attempt *first_victim,
                                  const Attempt *last_victim)
{
    const Job *job = get_job(fixture, id);
    Millis start_time = first_victim->notice_time, end_time = last_victim->notice_time;
    FOR_EACH (attempt, fixture->record.attempts) {
        if (get_job(fixture, attempt->job)->team != job->team ||
            attempt->job == first_victim->job || attempt->job == last_victim->job)
            continue;
        bool has_other_preemptor = attempt->preemptor != NONE &&
                                   attempt->preemptor != first_victim->preemptor &&
                                   attempt->preemptor != last_victim->preemptor;
        if ((start_time <= attempt->start && attempt->start <= end_time) ||
            (has_other_preemptor && start_time <= attempt->notice_time &&
             attempt->notice_time <= end_time))
            return true;
    }
    return fixture->scenario.teams.data[job->team].parent != NONE ||
           class_get_max_limit(&fixture->scenario, job->job_class, LIMIT_FLOOR) > 0;
}

/* Returns whether the chain of preemptions from `first_victim` to `last_victim` can be extended, by
 * at most `remaining_depth` preemptions, to the preemptor of `first_victim`. */
static bool has_preemption_loop(const SimFixture *fixture, const Attempt *first_victim,
                                const Attempt *last_victim, int remaining_depth)
{
    if (last_victim->job == first_victim->preemptor)
        return !may_tier_have_changed(fixture, first_victim->job, first_victim, last_victim) &&
               !may_tier_have_changed(fixture, last_victim->job, first_victim, last_victim) &&
               !is_outranked_within_team(fixture, first_victim->preemptor,
                                         first_victim->notice_time);
    FOR_EACH (victim, fixture->record.attempts)
        if (remaining_depth > 0 && victim->preemptor == last_victim->job &&
            victim->notice_time >= last_victim->notice_time &&
            !may_order_have_changed(fixture, first_victim->notice_time, victim->notice_time) &&
            has_preemption_loop(fixture, first_victim, victim, remaining_depth - 1))
            return true;
    return false;
}

/* Returns the last preemptor of `job` up to `time` if `job` was preempted at least twice since the
 * order of the jobs may last have changed; otherwise NONE. */
static JobId find_repeat_preemptor(const SimFixture *fixture, JobId job, Millis time)
{
    const Attempt *last_preemption = nullptr, *previous_preemption = nullptr;
    FOR_EACH (attempt, fixture->record.attempts)
        if (attempt->job == job && attempt->preemptor != NONE && attempt->notice_time <= time) {
            previous_preemption = last_preemption;
            last_preemption = attempt;
        }
    return previous_preemption &&
                   !may_order_have_changed(fixture, previous_preemption->notice_time, time)
               ? last_preemption->preemptor
               : NONE;
}

/* Returns whether the preemption of `victim` completes the second round of a cycle. */
static bool completes_second_round(const SimFixture *fixture, const Attempt *victim)
{
    JobId job = victim->job;
    for (int32_t i = 0; job != NONE && i < fixture->scenario.trace.jobs.count; i++)
        if ((job = find_repeat_preemptor(fixture, job, victim->notice_time)) == victim->job)
            return true;
    return false;
}

/* Returns whether the run reached `until`, and in its second half had many preemptions while no
 * finished attempt retained any work. */
static bool is_thrashing(const SimFixture *fixture)
{
    int32_t preemption_count = 0;
    FOR_EACH (attempt, fixture->record.attempts) {
        if (attempt->end < fixture->record.end / 2 || attempt->outcome == OUTCOME_UNFINISHED)
            continue;
        if (attempt->retained_work)
            return false;
        preemption_count += attempt->preemptor != NONE;
    }
    return fixture->record.stop_reason == STOP_UNTIL &&
           preemption_count > MAX_PREEMPTIONS_WITHOUT_PROGRESS;
}

const char *check_no_preemption_loops(const SimFixture *fixture)
{
    /* Under time slicing, thrashing is expected if no checkpoint is written within a slice. */
    if (fixture->record.stop_reason == STOP_LIVELOCK ||
        (is_thrashing(fixture) && !is_time_sliced(fixture)))
        return "the run ended in a livelock";
    FOR_EACH (attempt, fixture->record.attempts)
        if (attempt->preemptor != NONE && completes_second_round(fixture, attempt))
            return "jobs preempted each other for two full rounds";
    FOR_EACH (attempt, fixture->record.attempts)
        if (attempt->preemptor != NONE &&
            has_preemption_loop(fixture, attempt, attempt, MAX_LOOP_SEARCH_DEPTH))
            return "jobs preempted each other in a loop";
    return nullptr;
}
