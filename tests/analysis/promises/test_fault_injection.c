/* Injects faults into a run or its record, and expects the implied promises to detect them. */
#include "tests/analysis/promises/promise_fixture.h"

static PromiseFixture *run_and_assert_held(void **state, const char *yaml, PromiseKind kind)
{
    PromiseFixture *fixture = *state;
    promise_fixture_load(fixture, yaml);
    promise_fixture_run(fixture);
    assert_int_equal(promise_fixture_check(fixture, kind)->verdict, VERDICT_HELD);
    return fixture;
}

static void assert_broken(PromiseFixture *fixture, PromiseKind kind, double expected_worst_value)
{
    const PromiseResult *result = promise_fixture_check(fixture, kind);
    assert_int_equal(result->verdict, VERDICT_BROKEN);
    assert_near(result->worst_value, expected_worst_value, 0);
}

/* Sets `*limit` to `enforced_value` for the run only, so the checker sees the original value. */
static void rerun_with_limit(PromiseFixture *fixture, int32_t *limit, int32_t enforced_value)
{
    int32_t specified_value = *limit;
    *limit = enforced_value;
    promise_fixture_run(fixture);
    *limit = specified_value;
}

static void test_ignored_floor_is_detected(void **state)
{
    PromiseFixture *fixture =
        run_and_assert_held(state, CONTENDED "teams: {a: {floor: 8}}\n", PROMISE_FLOOR);
    rerun_with_limit(fixture, &fixture->simulation.scenario.teams.data->floor, 0);
    assert_broken(fixture, PROMISE_FLOOR, 900);
}

static void test_exceeded_ceiling_is_detected(void **state)
{
    PromiseFixture *fixture =
        run_and_assert_held(state,
                            "cluster: 2\nteams: {b: {ceiling: 8}}\ntrace: {jobs: [" LONG_JOB
                            ", {team: b, submit: 5, duration: 9, gpus: 1}]}\n",
                            PROMISE_CEILING);
    rerun_with_limit(fixture, &fixture->simulation.scenario.teams.data->ceiling, 9);
    assert_broken(fixture, PROMISE_CEILING, 9);
}

static void test_skipped_notice_is_detected(void **state)
{
    PromiseFixture *fixture =
        run_and_assert_held(state, CONTENDED NOTICE_POLICY(180), PROMISE_NOTICE);
    Attempt *victim = fixture->simulation.record.attempts.data;
    victim->notice_time = victim->end;
    victim->wrote_checkpoint = false;
    assert_broken(fixture, PROMISE_NOTICE, 0);
}

static void test_restart_without_checkpoint_is_detected(void **state)
{
    PromiseFixture *fixture = run_and_assert_held(
        state, CONTENDED REQUEUE_POLICY "checkpoint: {interval: 30}\n", PROMISE_RESUME);
    fixture->simulation.record.attempts.data->retained_work = 0;
    assert_broken(fixture, PROMISE_RESUME, 100);
}

/* Replaces the record with `attempt_count` attempts of 10 s, from 200 s on, in which two jobs
 * alternately preempt each other. Returns the verdict of the `evictions` promise. */
static Verdict check_alternating_preemptions(void **state, int attempt_count, Millis retained_work,
                                             StopReason stop_reason)
{
    PromiseFixture *fixture =
        run_and_assert_held(state, CONTENDED REQUEUE_POLICY, PROMISE_EVICTIONS);
    Record *record = &fixture->simulation.record;
    record->attempts.count = record->placements.count = 0;
    record->end = 200 * SECOND;
    record->stop_reason = stop_reason;
    for (int i = 0; i < attempt_count; i++) {
        Attempt attempt = {.start = record->end,
                           .work_start = record->end,
                           .work = 10 * SECOND,
                           .retained_work = retained_work,
                           .job = i % 2,
                           .preemptor = 1 - i % 2,
                           .gpus = 8,
                           .outcome = OUTCOME_PREEMPTED};
        attempt.notice_time = attempt.end = record->end += 10 * SECOND;
        ARRAY_PUSH(record->attempts, attempt);
    }
    record->job_results[0] = record->job_results[1] =
        (JobResult){.end = UNSET, .state = JOB_UNFINISHED};
    return promise_fixture_check(fixture, PROMISE_EVICTIONS)->verdict;
}

static void test_preemption_loop_requires_two_iterations_or_livelock(void **state)
{
    assert_int_equal(check_alternating_preemptions(state, 3, 0, STOP_UNTIL), VERDICT_HELD);
    assert_int_equal(check_alternating_preemptions(state, 4, 0, STOP_UNTIL), VERDICT_BROKEN);
    assert_int_equal(check_alternating_preemptions(state, 2, 0, STOP_LIVELOCK), VERDICT_BROKEN);
}

static void test_time_slicing_is_not_a_preemption_loop(void **state)
{
    assert_int_equal(check_alternating_preemptions(state, 20, 10 * SECOND, STOP_UNTIL),
                     VERDICT_HELD);
}

static void test_job_arrival_resets_loop_detection(void **state)
{
    PromiseFixture *fixture = *state;
    assert_int_equal(check_alternating_preemptions(state, 4, 0, STOP_UNTIL), VERDICT_BROKEN);
    fixture->simulation.scenario.trace.jobs.data[1].eligible_time = 215 * SECOND;
    assert_int_equal(promise_fixture_check(fixture, PROMISE_EVICTIONS)->verdict, VERDICT_HELD);
}

int main()
{
    const struct CMUnitTest tests[] = {
        PROMISE_TEST(test_ignored_floor_is_detected),
        PROMISE_TEST(test_exceeded_ceiling_is_detected),
        PROMISE_TEST(test_skipped_notice_is_detected),
        PROMISE_TEST(test_restart_without_checkpoint_is_detected),
        PROMISE_TEST(test_preemption_loop_requires_two_iterations_or_livelock),
        PROMISE_TEST(test_time_slicing_is_not_a_preemption_loop),
        PROMISE_TEST(test_job_arrival_resets_loop_detection),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
