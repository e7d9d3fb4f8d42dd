/* Tests of jobs that their users cancel. */
#include "tests/support/sim_fixture.h"

static JobState get_job_state(const SimFixture *fixture, const char *id)
{
    return fixture->record.job_results[find_job(fixture, id)].state;
}

static void test_pending_job_blocks_others_until_cancelled(void **state)
{
    run_jobs(*state, "a 0 100 4; wide 10 50 8 cancel_after=20; b 20 10 4", ONE_NODE "policy: fifo");
    assert_starts(*state, "a=0 wide=never b=30");
    assert_int_equal(get_job_state(*state, "wide"), JOB_NEVER_STARTED);
}

static void test_cancelled_running_job_releases_gpus_and_retains_work(void **state)
{
    run_jobs(*state, "a 5 100 8 cancel_after=40; b 10 10 8", ONE_NODE "policy: fifo");
    assert_starts(*state, "b=45");
    const Attempt *attempt = get_attempt(*state, "a", 0);
    assert_int_equal(attempt->outcome, OUTCOME_WITHDRAWN);
    assert_int_equal(attempt->retained_work, 40 * SECOND);
    assert_int_equal(get_job_state(*state, "a"), JOB_CANCELLED);
}

static void test_cancellation_after_completion_has_no_effect(void **state)
{
    const SimFixture *fixture = *state;
    run_jobs(*state, "a 0 100 8 cancel_after=500", ONE_NODE "policy: fifo");
    assert_int_equal(get_job_state(fixture, "a"), JOB_COMPLETED);
    assert_int_equal(fixture->record.end, 100 * SECOND);
}

static void test_job_cancelled_before_eligible_time_never_starts(void **state)
{
    run_jobs(*state, "a 0 100 8 eligible=50 cancel_after=20", ONE_NODE "policy: fifo");
    assert_starts(*state, "a=never");
}

static void test_victim_cancelled_during_notice_ends_immediately_without_requeue(void **state)
{
    run_jobs(*state, "low 0 900 8 cancel_after=120; high 100 10 8 priority=9",
             ONE_NODE "policy: {order: priority, preemption: checkpoint}");
    assert_attempts(*state, "low", "0-120:8");
    assert_starts(*state, "high=120");
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_pending_job_blocks_others_until_cancelled),
        SIM_TEST(test_cancelled_running_job_releases_gpus_and_retains_work),
        SIM_TEST(test_cancellation_after_completion_has_no_effect),
        SIM_TEST(test_job_cancelled_before_eligible_time_never_starts),
        SIM_TEST(test_victim_cancelled_during_notice_ends_immediately_without_requeue),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
