/* The waits in the JobHistory of a traced job. */
#include "sim/analysis/analysis.h"
#include "sim/analysis/job_history.h"
#include "tests/analysis/promises/promise_fixture.h"
#include "tests/policies/random/random_scenario.h"

static Millis sum_history_waits(const Simulation *simulation)
{
    Error error;
    g_auto(JobHistory) history = {};
    assert_true(job_history_build(&simulation->scenario, &simulation->record,
                                  simulation->traced_job, &history, &error));
    Millis total_wait_time = 0, previous_end_time = 0;
    FOR_EACH (wait, history.waits) {
        assert_true(wait->start >= previous_end_time);
        total_wait_time += wait->end - wait->start;
        previous_end_time = wait->end;
    }
    return total_wait_time;
}

static void test_history_waits_cover_total_wait_without_overlap(void **state)
{
    PromiseFixture *fixture = *state;
    Simulation *simulation = &fixture->simulation;
    for (uint32_t seed = 0; seed < 1500; seed++) {
        g_autofree char *yaml = generate_random_scenario(seed * 7);
        promise_fixture_load(fixture, yaml);
        simulation->traced_job = (JobId)(seed % simulation->scenario.trace.jobs.count);
        promise_fixture_run(fixture);
        Results results;
        Error error;
        assert_true(
            analyse_run(&simulation->scenario, &simulation->record, "", "", &results, &error));
        Millis expected_wait = MAX(results.jobs[simulation->traced_job].wait_time, 0);
        results_clear(&results);
        if (sum_history_waits(simulation) != expected_wait)
            fail_msg("seed %u: job %d has a total wait of %g s, but its history has %g s", seed * 7,
                     simulation->traced_job, to_seconds(expected_wait),
                     to_seconds(sum_history_waits(simulation)));
    }
}

static void test_empty_wait_at_end_of_run_is_reported_as_final_wait(void **state)
{
    PromiseFixture *fixture = *state;
    Simulation *simulation = &fixture->simulation;
    promise_fixture_load(fixture, "cluster: 1\nevents: [{at: 0, drain: 1}]\n"
                                  "trace: {jobs: [" LATE_JOB "]}\n");
    simulation->traced_job = 0;
    promise_fixture_run(fixture);
    Error error;
    g_auto(JobHistory) history = {};
    assert_true(job_history_build(&simulation->scenario, &simulation->record, 0, &history, &error));
    assert_int_equal(history.waits.count, 0);
    assert_null(history.rejection_reason);
    assert_true(history.final_wait && history.final_wait->reason == REASON_CAPACITY);
}

int main()
{
    const struct CMUnitTest tests[] = {
        PROMISE_TEST(test_history_waits_cover_total_wait_without_overlap),
        PROMISE_TEST(test_empty_wait_at_end_of_run_is_reported_as_final_wait),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
