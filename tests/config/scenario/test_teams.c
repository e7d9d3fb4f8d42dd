/* Tests of default quotas, weights and owned nodes. */
#include "tests/support/parser_fixture.h"

/* Single-GPU jobs of 1, 2 and 4 GPU-hours. */
#define THREE_TEAMS                                                                                \
    "trace: {jobs: [{submit: 0, duration: 1h, gpus: 1, team: a},\n"                                \
    "               {submit: 0, duration: 2h, gpus: 1, team: b},\n"                                \
    "               {submit: 0, duration: 4h, gpus: 1, team: c}]}\n"

static void assert_quotas(const Scenario *scenario, const char *expected_quotas)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    FOR_EACH (team, scenario->teams)
        g_string_append_printf(text, "%s%s=%d", text->len ? " " : "", team->name, team->quota);
    assert_string_equal(text->str, expected_quotas);
}

static void test_default_quotas_are_proportional_to_gpu_hours(void **)
{
    /* 16 x 1/7, 2/7 and 4/7 are 2.29, 4.57 and 9.14. */
    const Scenario *scenario = parse_test_scenario(THREE_TEAMS "cluster: {nodes: 2}");
    assert_quotas(scenario, "a=2 b=5 c=9");
    assert_true(scenario->teams.data[1].weight == 5);
    assert_int_equal(scenario->teams.data[1].ceiling, UNLIMITED);
    assert_contains(find_assumption("quotas"), "3 teams specify no quota and split 16 GPUs");
}

static void test_specified_teams_are_indexed_first_and_others_divide_remainder(void **)
{
    const Scenario *scenario = parse_test_scenario(
        THREE_TEAMS "cluster: {nodes: 2}\n"
                    "teams: {c: {quota: 25%, floor: 2, ceiling: 99%}, idle: {quota: 3}}");
    assert_quotas(scenario, "c=4 idle=3 a=3 b=6");
    assert_int_equal(scenario->teams.data[0].ceiling, 15);
    assert_int_equal(scenario->trace.jobs.data[0].team, 2);
    assert_int_equal(scenario->trace.jobs.data[2].team, 0);
    assert_string_equal(scenario->trace.teams.strings.data[2], "a");
    assert_int_equal(scenario->warnings.count, 0);
}

static void test_default_quota_covers_floor_and_largest_runnable_job(void **)
{
    assert_quotas(parse_test_scenario(THREE_TEAMS "cluster: {nodes: 2}\nteams: {a: {floor: 7}}"),
                  "a=7 b=3 c=6");
    assert_quotas(
        parse_test_scenario("cluster: {nodes: 4}\n"
                            "trace: {jobs: [{submit: 0, duration: 1, gpus: 12, team: a},\n"
                            "               {submit: 0, duration: 9w, gpus: 33, team: a},\n"
                            "               {submit: 0, duration: 1d, gpus: 1, team: b}]}"),
        "a=12 b=20");
    assert_quotas(parse_test_scenario(THREE_TEAMS "cluster: {nodes: 1, gpus_per_node: 2}"),
                  "a=1 b=1 c=1");
    assert_contains(find_assumption("quotas"), "3 GPUs in total, although only 2 are unassigned");
}

static void test_specified_share_defaults_sibling_weights_to_one(void **)
{
    const Team *teams =
        parse_test_scenario(THREE_TEAMS
                            "cluster: {nodes: 2}\nteams: {a: {share: 2.5}, b: {quota: 9}}")
            ->teams.data;
    assert_true(teams[0].weight == 2.5 && teams[1].weight == 1 && teams[2].weight == 1);
}

static void test_owned_nodes_are_assigned_in_order_and_exclusively(void **)
{
    const Scenario *scenario =
        parse_test_scenario(THREE_TEAMS "cluster: {pools: {x: {nodes: 2}, y: {nodes: 4}}}\n"
                                        "teams: {b: {nodes: 1, pools: y}, a: {nodes: 3}}");
    const Zone *zones = scenario->cluster.zones.data;
    assert_quotas(scenario, "b=8 a=24 c=16");
    assert_string_equal(format_indices(&scenario->teams.data[0].zones), "1");
    assert_string_equal(format_indices(&scenario->teams.data[1].zones), "0 2");
    assert_string_equal(format_indices(&scenario->teams.data[2].zones), "3");
    assert_string_equal(format_indices(&zones[1].nodes), "2");
    assert_string_equal(format_indices(&zones[3].nodes), "4 5");
    assert_true(zones[2].owner == 1 && zones[2].pool == 1 && zones[3].owner == NONE);
}

static void test_ineffective_team_settings_cause_warnings(void **)
{
    const struct {
        const char *teams, *code;
    } cases[] = {
        {"{a: {quota: 9, ceiling: 8}}", "quota-above-ceiling"},
        {"{a: {quota: 4, floor: 8}}", "floor-above-quota"},
        {"{a: {floor: 9}, b: {floor: 8}}", "floors-beyond-cluster"},
        {"{a: {quota: 9}, b: {nodes: 1}}", "quotas-beyond-cluster"},
        {"{a: {quota: 9, nodes: 1}}", "limit-beyond-nodes"},
        {"{a: {nodes: 2}}", "team-without-nodes"},
        {"{aa: {quota: 1}}", "team-misspelt"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *yaml =
            g_strconcat(THREE_TEAMS "cluster: {nodes: 2}\nteams: ", cases[i].teams, nullptr);
        parse_test_scenario(yaml);
        assert_non_null(find_warning(cases[i].code));
    }
}

static void test_names_match_trace_case_insensitively(void **)
{
    const Scenario *scenario = parse_test_scenario(
        "cluster: {nodes: 2}\nteams: {NLP: {ceiling: 4, users: {Ada: {ceiling: 1}}}}\n"
        "events: [{at: 1h, drain: NODE1}]\n"
        "trace: {drop: {team: TEST}, jobs: [\n"
        "  {submit: 0, duration: 1, gpus: 1, team: nlp, user: ada, class: Serving},\n"
        "  {submit: 0, duration: 1, gpus: 1, team: ci, true_team: Nlp},\n"
        "  {submit: 0, duration: 1, gpus: 1, team: test}]}");
    const Job *job = scenario->trace.jobs.data;
    assert_int_equal(scenario->trace.jobs.count, 2);
    assert_int_equal(scenario->teams.count, 2);
    assert_int_equal(scenario->teams.data[job->team].ceiling, 4);
    assert_int_equal(scenario->teams.data[job->team].users.count, 1);
    assert_int_equal(job->priority, 100);
    assert_string_equal(format_indices(&scenario->outages.data[0].nodes), "1");
}

static void test_names_that_differ_in_case_are_distinct_if_both_are_defined(void **)
{
    const Scenario *scenario = parse_test_scenario(
        THREE_TEAMS "cluster: {nodes: 2}\nteams: {A: {quota: 1}, a: {quota: 2}}");
    assert_int_equal(scenario->trace.jobs.data[0].team, 1);
}

static void test_invalid_teams_are_rejected(void **)
{
    assert_parse_errors(
        ONE_JOB "cluster: {nodes: 2}\nteams:\n  ",
        (ErrorCase[]){{"a: {floor: 9, ceiling: 50%}",
                       "s.yaml:4: team 'a' has a floor of 9 GPUs, above its ceiling of 8"},
                      {"a: {nodes: 1}\n  b: {nodes: 2}",
                       "s.yaml:5: team 'b' specifies 2 dedicated nodes, but only 1"},
                      {"a: {quota: 0.25}", "quota must be an integer from 0 to 10,000,000 GPUs"},
                      {"a: {quota: 101%}", "or a percentage up to 100%"},
                      {"a: {pools: [gpu]}", "unknown pool 'gpu'"},
                      {"a: 8", "a team must be a map"},
                      {"- a", "teams must be a map"},
                      {}});
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_default_quotas_are_proportional_to_gpu_hours),
        cmocka_unit_test(test_specified_teams_are_indexed_first_and_others_divide_remainder),
        cmocka_unit_test(test_default_quota_covers_floor_and_largest_runnable_job),
        cmocka_unit_test(test_specified_share_defaults_sibling_weights_to_one),
        cmocka_unit_test(test_owned_nodes_are_assigned_in_order_and_exclusively),
        cmocka_unit_test(test_ineffective_team_settings_cause_warnings),
        cmocka_unit_test(test_names_match_trace_case_insensitively),
        cmocka_unit_test(test_names_that_differ_in_case_are_distinct_if_both_are_defined),
        cmocka_unit_test(test_invalid_teams_are_rejected),
    };
    return cmocka_run_group_tests(tests, parser_fixture_setup, parser_fixture_teardown);
}
