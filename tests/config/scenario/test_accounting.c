/* Tests of shared accounts, priority inflation and idle time. */
#include "tests/support/parser_fixture.h"

#define CLUSTER "cluster: {nodes: 8}\n"
#define GENERATED_SCENARIO                                                                         \
    CLUSTER "trace: {generate: {jobs: 4000, teams: {a: {}, b: {}}, users: 5}}\n"

static void test_shared_account_is_billed_for_fraction_of_jobs(void **)
{
    const Scenario *scenario = parse_test_scenario(
        GENERATED_SCENARIO
        "teams: {ci: {}}\naccounting: {shared_accounts: {ci: {teams: a, fraction: 25%}}}");
    const Trace *trace = &scenario->trace;
    int billed_count = 0;
    FOR_EACH (job, trace->jobs) {
        int64_t true_team = trace_get_attributes(trace, job)->true_team;
        assert_int_equal(true_team != NONE, job->team == 0);
        if (true_team != NONE)
            assert_string_equal(trace->labels.strings.data[true_team], "a");
        billed_count += job->team == 0;
    }
    /* 25% of 2,000 jobs, within four standard deviations of 19. */
    assert_in_range(billed_count, 424, 576);
}

static void test_true_team_without_billed_jobs_is_created(void **)
{
    const Scenario *scenario = parse_test_scenario(
        CLUSTER "trace: {jobs: [{submit: 0, duration: 1h, gpus: 1, team: ci, true_team: nlp}]}");
    assert_int_equal(scenario->teams.count, 2);
    assert_string_equal(scenario->teams.data[1].name, "nlp");
}

static void test_inflation_raises_priority_for_fraction_of_users(void **)
{
    const Scenario *scenario = parse_test_scenario(
        GENERATED_SCENARIO "accounting: {inflation: {users: 30%, priority: 60}}");
    int inflating_count = 0;
    for (int user = 0; user < 10; user++)
        inflating_count += scenario->inflating_users[user];
    assert_int_equal(inflating_count, 3);
    FOR_EACH (job, scenario->trace.jobs)
        assert_int_equal(job->priority, scenario->inflating_users[job->user] ? 60 : 0);
    parse_test_scenario(GENERATED_SCENARIO
                        "accounting: {inflation: {users: [a-user1], priority: 0}}");
    assert_non_null(find_warning("inflation-unused"));
}

static void test_idle_timeout_shortens_job(void **)
{
    const Trace *trace =
        &parse_test_scenario(CLUSTER "classes: {batch: {idle: 75%, idle_timeout: 1h}}\n"
                                     "trace: {jobs: [{submit: 0, duration: 8h, gpus: 1}, "
                                     "{submit: 0, duration: 8h, gpus: 1, idle: 30m},\n"
                                     "  {submit: 0, duration: 8h, gpus: 1, idle: 0}]}")
             ->trace;
    const Millis expected_durations[] = {3 * HOUR, 8 * HOUR, 8 * HOUR},
                 expected_idle_times[] = {HOUR, 30 * MINUTE, 0};
    for (int i = 0; i < 3; i++) {
        assert_int_equal(trace->jobs.data[i].duration, expected_durations[i]);
        assert_int_equal(trace_get_attributes(trace, &trace->jobs.data[i])->idle_duration,
                         expected_idle_times[i]);
    }
}

static void test_invalid_accounting_is_rejected(void **)
{
    assert_parse_errors(
        CLUSTER "trace: {jobs: [{submit: 0, duration: 1h, gpus: 8, ",
        (const ErrorCase[]){
            {"idle: 2h}]}", "idle '2h' exceeds the job's duration"},
            {"pods: 2, min_gpus: 6}]}", "not a multiple of the GPUs per pod (4)"},
            {"team: nlp}]}\naccounting: {shared_accounts: {ci: {teams: [npl]}}}",
             "unknown team 'npl'"},
            {"team: ci}]}\naccounting: {shared_accounts: {ci: {teams: ci}}}",
             "cannot include itself"},
            {"user: ada}]}\naccounting: {inflation: {users: bob, priority: 9}}",
             "unknown user 'bob'"},
            {"user: ada}]}\naccounting: {inflation: {users: 5, priority: 9}}", "from 0 to 1"},
            {}});
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_shared_account_is_billed_for_fraction_of_jobs),
        cmocka_unit_test(test_true_team_without_billed_jobs_is_created),
        cmocka_unit_test(test_inflation_raises_priority_for_fraction_of_users),
        cmocka_unit_test(test_idle_timeout_shortens_job),
        cmocka_unit_test(test_invalid_accounting_is_rejected),
    };
    return cmocka_run_group_tests(tests, parser_fixture_setup, parser_fixture_teardown);
}
