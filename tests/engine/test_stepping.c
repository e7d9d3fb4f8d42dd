/* Tests of engine_create, engine_step and engine_finish. */
#include "policies/staged/family.h"
#include "tests/policies/random/invariants_consistency.h"
#include "tests/policies/random/record_queries.h"

/* A scenario with preemptions, random failures and checkpoint transfers. Format argument: the seed.
 */
#define OVERLOAD_SCENARIO                                                                          \
    "{cluster: {nodes: 4, failures: {per_1000_node_days: 300}, storage: {write_gb_s: 5}}, "        \
    "checkpoint: {gb_per_gpu: 10}, policy: preempt, trace: {generate: {jobs: 300, teams: 3, "      \
    "load: 2, sizes: {1: 4, 4: 2, 8: 2, 16: 1}}}, seed: %d}"

/* A run of a fixture's scenario and staged policy, which the test advances. */
typedef struct {
    StagedRun settings;
    Record record;
    Error error;
    Engine *engine;
} SteppedRun;

static void create_run(SteppedRun *run, const SimFixture *fixture)
{
    run->settings = (StagedRun){*get_staged_policy(fixture), NONE};
    run->engine = engine_create(&fixture->scenario, &STAGED_SCHEDULER, &run->settings, &run->record,
                                &run->error);
    assert_non_null(run->engine);
}

static void assert_same_record(const Record *record, const SimFixture *fixture)
{
    const Record *expected_record = &fixture->record;
    assert_null(check_same_schedule(record, expected_record));
    assert_int_equal(record->end, expected_record->end);
    assert_int_equal(record->stop_reason, expected_record->stop_reason);
    assert_int_equal(record->outages.count, expected_record->outages.count);
    assert_int_equal(record->idle_steps.count, expected_record->idle_steps.count);
    assert_memory_equal(record->team_waits, expected_record->team_waits,
                        fixture->scenario.teams.count * sizeof *record->team_waits);
    for (int32_t i = 0; i < record->attempts.count; i++) {
        const Attempt *attempt = &record->attempts.data[i];
        assert_int_equal(attempt->outcome, expected_record->attempts.data[i].outcome);
        assert_int_equal(attempt->retained_work, expected_record->attempts.data[i].retained_work);
    }
}

static void finish_run_and_compare_records(SteppedRun *run, const SimFixture *fixture)
{
    assert_true(engine_finish(run->engine));
    assert_same_record(&run->record, fixture);
    record_clear(&run->record);
}

static void test_step_processes_one_instant(void **state)
{
    static const Millis EXPECTED_TIMES[] = {0, 10 * SECOND, 100 * SECOND, 150 * SECOND};
    static const JobPhase EXPECTED_PHASES[] = {JOB_PHASE_INACTIVE, JOB_PHASE_PENDING,
                                               JOB_PHASE_RUNNING, JOB_PHASE_INACTIVE};
    run_jobs(*state, "a 0 100 8; b 10 50 8", ONE_NODE "policy: fifo");
    SteppedRun run;
    create_run(&run, *state);
    for (size_t i = 0; i < G_N_ELEMENTS(EXPECTED_TIMES); i++) {
        assert_true(engine_step(run.engine));
        assert_int_equal(engine_get_time(run.engine), EXPECTED_TIMES[i]);
        assert_int_equal(engine_get_job_view(run.engine, find_job(*state, "b")).phase,
                         EXPECTED_PHASES[i]);
    }
    assert_false(engine_step(run.engine));
    assert_false(engine_step(run.engine));
    finish_run_and_compare_records(&run, *state);
}

static void test_stepped_run_equals_complete_run(void **state)
{
    run_scenario(*state, OVERLOAD_SCENARIO, 1);
    assert_true(count_preemptions_until(*state, NEVER) > 0);
    SteppedRun run;
    create_run(&run, *state);
    for (Millis previous_time = 0; engine_step(run.engine);) {
        assert_true(engine_get_time(run.engine) >= previous_time);
        previous_time = engine_get_time(run.engine);
    }
    finish_run_and_compare_records(&run, *state);
}

static void test_interleaved_engines_are_independent(void **state)
{
    SimFixture second_fixture = {};
    run_scenario(*state, OVERLOAD_SCENARIO, 1);
    run_scenario(&second_fixture, OVERLOAD_SCENARIO, 2);
    /* The first and the last engine share their scenario and policy. */
    const SimFixture *fixtures[] = {*state, &second_fixture, *state};
    SteppedRun runs[G_N_ELEMENTS(fixtures)];
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++)
        create_run(&runs[i], fixtures[i]);
    for (bool is_any_running = true; is_any_running;) {
        is_any_running = false;
        for (size_t i = 0; i < G_N_ELEMENTS(runs); i++)
            for (size_t step_index = 0; step_index <= i; step_index++)
                is_any_running |= engine_step(runs[i].engine);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++)
        finish_run_and_compare_records(&runs[i], fixtures[i]);
    sim_fixture_clear(&second_fixture);
}

static void test_early_finish_equals_run_with_until(void **state)
{
    const SimFixture *fixture = *state;
    run_scenario(*state, OVERLOAD_SCENARIO, 1);
    for (int step_count = 50; step_count <= 450; step_count += 200) {
        SteppedRun run;
        create_run(&run, *state);
        for (int step_index = 0; step_index < step_count; step_index++)
            assert_true(engine_step(run.engine));
        /* The parsed scenario is copied, because `until` in the YAML would also filter the trace.
         */
        SimFixture truncated_fixture = {.scenario = fixture->scenario};
        truncated_fixture.scenario.until = engine_get_time(run.engine);
        Error error;
        assert_true(engine_run(&truncated_fixture.scenario, &STAGED_SCHEDULER, &run.settings,
                               &truncated_fixture.record, &error));
        assert_int_equal(truncated_fixture.record.stop_reason, STOP_UNTIL);
        finish_run_and_compare_records(&run, &truncated_fixture);
        record_clear(&truncated_fixture.record);
    }
}

static void test_finish_before_first_step_returns_empty_record(void **state)
{
    run_jobs(*state, "a 0 100 8", ONE_NODE "policy: fifo");
    SteppedRun run;
    create_run(&run, *state);
    assert_true(engine_finish(run.engine));
    assert_int_equal(run.record.stop_reason, STOP_UNTIL);
    assert_int_equal(run.record.end, 0);
    assert_int_equal(run.record.attempts.count, 0);
    assert_int_equal(run.record.job_results[0].state, JOB_NEVER_STARTED);
    record_clear(&run.record);
}

static void test_finish_after_last_instant_does_not_truncate(void **state)
{
    run_jobs(*state, "a 0 100 8", ONE_NODE "policy: fifo");
    SteppedRun run;
    create_run(&run, *state);
    assert_true(engine_step(run.engine));
    assert_true(engine_step(run.engine));
    finish_run_and_compare_records(&run, *state);
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_step_processes_one_instant),
        SIM_TEST(test_stepped_run_equals_complete_run),
        SIM_TEST(test_interleaved_engines_are_independent),
        SIM_TEST(test_early_finish_equals_run_with_until),
        SIM_TEST(test_finish_before_first_step_returns_empty_record),
        SIM_TEST(test_finish_after_last_instant_does_not_truncate),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
