/* Tests of team hierarchies and time-varying limits. */
#include "tests/support/parser_fixture.h"

#include <math.h>

#define SIXTY_FOUR_GPUS "cluster: {nodes: 8}\n" ONE_JOB

#define assert_near(value, expected) assert_true(fabs((value) - (expected)) < 1e-9)

/* Asserts the limit of team 0 at `time`, and the time of its next change. */
static void assert_limit(const Scenario *scenario, LimitKind limit_kind, Millis time,
                         double expected_value, Millis expected_change_time)
{
    Millis next_change_time = NEVER;
    assert_near(team_get_limit(scenario, 0, limit_kind, time, &next_change_time), expected_value);
    assert_int_equal(next_change_time, expected_change_time);
}

static void test_limit_uses_first_matching_window(void **)
{
    const Scenario *scenario = parse_test_scenario(
        SIXTY_FOUR_GPUS "teams: {a: {quota: 48, lend: {Sat-Sun: 50%, 20:00-06:00: 48, else: 0}}}");
    assert_int_equal(scenario->teams.data[0].lend, 48);
    assert_limit(scenario, LIMIT_LEND, 0, 48, 6 * HOUR);
    assert_limit(scenario, LIMIT_LEND, 6 * HOUR, 0, 20 * HOUR);
    assert_limit(scenario, LIMIT_LEND, 5 * DAY + HOUR, 32, WEEK);
    assert_limit(scenario, LIMIT_QUOTA, DAY, 48, NEVER);
    assert_null(scenario->teams.data[0].limit_schedules[LIMIT_QUOTA]);
    assert_near(team_get_max_limit(scenario, 0, LIMIT_LEND), 48);
}

static void test_window_is_shorter_at_daylight_saving_start(void **)
{
    const Scenario *scenario =
        parse_test_scenario("cluster: {nodes: 1}\ntimezone: Europe/Berlin\n"
                            "trace: {jobs: [{submit: '2026-03-28 20:00', duration: 60, gpus: 1}]}\n"
                            "teams: {a: {ceiling: {20:00-06:00: none, else: 4}}}");
    assert_limit(scenario, LIMIT_CEILING, 6 * HOUR, UNLIMITED, 9 * HOUR);
    assert_limit(scenario, LIMIT_CEILING, 9 * HOUR, 4, 23 * HOUR);
}

static void test_latest_active_set_event_takes_precedence(void **)
{
    const Scenario *scenario = parse_test_scenario(
        SIXTY_FOUR_GPUS "teams: {a: {quota: 8}}\nevents:\n"
                        "- {at: 1d, for: 2h, every: 1d, set: {teams.a.quota: 32}}\n"
                        "- {at: 2d 1h, set: {teams.a.quota: 16}}");
    assert_limit(scenario, LIMIT_QUOTA, 0, 8, DAY);
    assert_limit(scenario, LIMIT_QUOTA, DAY, 32, DAY + 2 * HOUR);
    assert_limit(scenario, LIMIT_QUOTA, DAY + 2 * HOUR, 8, 2 * DAY);
    assert_limit(scenario, LIMIT_QUOTA, 2 * DAY + 2 * HOUR, 16, 3 * DAY);
    assert_limit(scenario, LIMIT_WEIGHT, 3 * DAY, 32, 3 * DAY + 2 * HOUR);
}

static void test_set_event_at_time_zero_updates_initial_limit(void **)
{
    const Scenario *scenario = parse_test_scenario(
        SIXTY_FOUR_GPUS
        "teams: {a.b: {quota: 8}}\n"
        "events: [{at: 0, set: {'teams.\"a.b\".share': 3, classes.batch.ceiling: 4}}]");
    assert_near(scenario->teams.data[0].weight, 3);
    assert_near(scenario->teams.data[1].weight, 1);
    assert_int_equal(scenario->classes.data[3].ceiling, 4);
}

static void test_parent_quota_tracks_sum_of_children(void **)
{
    const Scenario *scenario = parse_test_scenario(
        SIXTY_FOUR_GPUS
        "teams:\n  top:\n  middle: {parent: top}\n"
        "  a: {parent: middle, quota: {09:00-17:00: 16, else: 4}}\n  b: {parent: top, quota: 8}");
    assert_int_equal(scenario->teams.data[0].quota, 12);
    assert_limit(scenario, LIMIT_QUOTA, 9 * HOUR, 24, 17 * HOUR);
    assert_int_equal(scenario->teams.data[4].quota, 64 - 24);
    double fractions[5];
    compute_team_fractions(scenario, 9 * HOUR, fractions);
    assert_near(fractions[0], 24.0 / 64);
    assert_near(fractions[2], 16.0 / 64);
}

static void test_children_without_quota_divide_parent_quota(void **)
{
    const Scenario *scenario = parse_test_scenario(
        "cluster: {nodes: 8}\n"
        "trace: {jobs: [{submit: 0, duration: 1h, gpus: 1, team: a},\n"
        "  {submit: 0, duration: 3h, gpus: 1, team: b}, {submit: 0, duration: 1h, gpus: 1}]}\n"
        "teams: {lab: {quota: 24}, a: {parent: lab}, b: {parent: lab}, c: {parent: lab, quota: "
        "8}}");
    const int32_t expected_quotas[] = {24, 4, 12, 8, 40};
    for (int team = 0; team < 5; team++)
        assert_int_equal(scenario->teams.data[team].quota, expected_quotas[team]);
    assert_int_equal(scenario->warnings.count, 0);
}

static void test_team_without_runnable_jobs_reports_zero_quota(void **)
{
    parse_test_scenario("cluster: {nodes: 1}\ntrace: {jobs: [{submit: 0, duration: 1h, gpus: 9}]}");
    assert_contains(find_assumption("quotas"), "defaults to 0 GPUs: it has no schedulable job");
}

static void test_budgets_determine_weights_unless_sibling_specifies_share(void **)
{
    const Scenario *scenario = parse_test_scenario(
        SIXTY_FOUR_GPUS "teams:\n  lab:\n"
                        "  a: {parent: lab, budget: {gpu_hours: 1680, per: 1w}, share: 3}\n"
                        "  b: {parent: lab, budget: {gpu_hours: 120, per: 1d, hard: true}}\n"
                        "  default: {quota: 20}\n"
                        "events: [{at: 1w, set: {teams.b.budget.gpu_hours: 240}}]");
    const Team *teams = scenario->teams.data;
    assert_limit(scenario, LIMIT_WEIGHT, 0, 10 + 5, WEEK);
    assert_limit(scenario, LIMIT_WEIGHT, WEEK, 10 + 10, NEVER);
    assert_near(teams[1].weight, 3);
    assert_near(teams[2].weight, 1);
    assert_near(teams[3].weight, 20);
    assert_true(teams[2].budget_is_hard && !teams[1].budget_is_hard);
    assert_contains(find_assumption("weights"), ": default.");
}

static void test_users_inherit_team_user_ceiling(void **)
{
    const Team *team =
        parse_test_scenario(SIXTY_FOUR_GPUS "teams: {default: {user_ceiling: 25%, users: "
                                            "{unknown: {share: 2}, ada: {ceiling: 1}}}}")
            ->teams.data;
    assert_int_equal(team->users.count, 1);
    assert_int_equal(team->users.data[0].ceiling, 16);
    assert_near(team->users.data[0].weight, 2);
    assert_contains(find_warning("user-without-jobs"), "'ada'");
}

static void test_class_limits_window_and_preemptors_are_parsed(void **)
{
    const Scenario *scenario = parse_test_scenario(
        SIXTY_FOUR_GPUS
        "classes:\n"
        "  serving: {evicted_by: [urgent], floor: 8, notice: 10m}\n  training: {evicted_by: []}\n"
        "  batch: {window: [Sat-Sun, 'Mon 20:00-08:00'], protected: 10s, time_limit: 30s}\n  "
        "urgent:");
    const JobClass *classes = scenario->classes.data;
    assert_true(classes[0].preemptible && classes[0].preemptible_by[4] &&
                !classes[0].preemptible_by[1]);
    assert_int_equal(classes[0].notice, 10 * MINUTE);
    assert_false(classes[1].preemptible);
    assert_int_equal(classes[3].protected_runtime, 10 * SECOND);
    Millis next_change_time = NEVER;
    assert_near(class_get_limit(scenario, 3, LIMIT_WINDOW, 0, &next_change_time), 0);
    assert_int_equal(next_change_time, 20 * HOUR);
    assert_int_equal(scenario->trace.jobs.data[0].time_limit, 30 * SECOND);
    assert_null(find_assumption("time limits"));
    assert_contains(find_warning("over-time-limit"), "class 'batch'");
}

static void test_conflicting_limits_cause_warnings(void **)
{
    const char *const cases[][3] = {
        {"teams: {p: {quota: 8}, a: {parent: p, quota: 9}}", "quotas-beyond-parent", "9 GPUs"},
        {"teams: {p: {ceiling: 8}, a: {parent: p, floor: 9}}", "floors-beyond-parent", "9 GPUs"},
        {"teams: {a: {quota: 8, lend: 9}}", "lend-above-quota", "lend 9"},
        {"teams: {a: {floor: {Tue: 40, else: 0}}, b: {floor: 32}}", "floors-beyond-cluster",
         "72 GPUs, but the teams share only 64 (first at 24 h)"},
        {"teams: {a: {floor: 8}}\nevents: [{at: 90d, set: {teams.a.ceiling: 4}}]",
         "floor-above-ceiling", "first at 90 d"},
        {"teams: {a: {floor: {Mon-Fri: 1, Tue: 2, else: 0}}}", "window-covered", "'Tue'"},
        {"classes: {a: {floor: 40}, b: {floor: 40}}", "floors-beyond-cluster", "the classes"},
        {"classes: {serving: {protected: 1h}}", "protected-unused", "serving"},
        {"classes: {batch: {protected: 1h, time_limit: 1h}}", "protected-beyond-limit", "batch"},
        {"classes: {batch: {idle_timeout: 1h}}", "timeout-without-idle", "batch"},
        {"until: 1d\nevents: [{at: 2d, set: {teams.default.floor: 1}}]", "set-beyond-until",
         "no effect"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *yaml = g_strconcat(SIXTY_FOUR_GPUS, cases[i][0], nullptr);
        parse_test_scenario(yaml);
        assert_contains(find_warning(cases[i][1]), cases[i][2]);
    }
}

static void test_alternating_nested_quotas_cause_no_warning(void **)
{
    const Scenario *scenario =
        parse_test_scenario(SIXTY_FOUR_GPUS "teams:\n  p: {quota: 64}\n"
                                            "  a: {parent: p, quota: {08:00-20:00: 48, else: 16}}\n"
                                            "  b: {parent: p, quota: {08:00-20:00: 16, else: 48}}");
    assert_int_equal(scenario->warnings.count, 0);
}

static void test_invalid_limits_are_rejected_with_line_number(void **)
{
    assert_parse_errors(
        SIXTY_FOUR_GPUS,
        (const ErrorCase[]){
            {"teams: {a: {parent: b}, b: {parent: a}}", "s.yaml:3: parent cycle"},
            {"teams: {lab: {}, a: {parent: labs}}", "did you mean 'lab'?"},
            {"teams: {p: {nodes: 1}, a: {parent: p}}", "cannot be a parent"},
            {"teams: {a: {lend: {20:00-06:00: 8}}}", "lend requires `else`"},
            {"teams: {a: {lend: {Sat,Sun: 8, else: 0}}}", "quote a window that contains a comma"},
            {"teams: {a: {quota: {nights: 8, else: 0}}}", "invalid window 'nights'"},
            {"teams: {a: {budget: {gpu_hours: 1, per: 1m}}}", "per must be month, quarter or"},
            {"classes: {a: {window: 08:00-08:00}}", "the time range is empty"},
            {"classes: {a: {window: []}}", "the list of windows is empty"},
            {"classes: {a: {floor: 9, ceiling: 8}}", "class 'a' has a floor of 9"},
            {"classes: {a: {evicted_by: [servng]}}", "did you mean 'serving'?"},
            {"classes: {a: {evicted_by: batch, preemptible: false}}", "is non-preemptible"},
            {"classes: {a: {idle: 0.5}}", "or a percentage"},
            {"events: [{at: 1d, set: {cluster.nodes: 4}}]", "'cluster.nodes' cannot change"},
            {"events: [{at: 1d, set: {classes.batch.priority: 4}}]", "cannot change"},
            {"events: [{at: 1d, set: {teams.nlp.quota: 4}}]", "unknown team 'nlp'"},
            {"events: [{at: 1d, set: {teams.default.budget: 4}}]", "has no budget to change"},
            {"events: [{at: 0, for: 1d, every: 1d, set: {teams.default.floor: 4}}]",
             "the change never ends"},
            {"elastic: {efficiency: 0.4}", "at least 0.5"},
            {}});
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_limit_uses_first_matching_window),
        cmocka_unit_test(test_window_is_shorter_at_daylight_saving_start),
        cmocka_unit_test(test_latest_active_set_event_takes_precedence),
        cmocka_unit_test(test_set_event_at_time_zero_updates_initial_limit),
        cmocka_unit_test(test_parent_quota_tracks_sum_of_children),
        cmocka_unit_test(test_children_without_quota_divide_parent_quota),
        cmocka_unit_test(test_team_without_runnable_jobs_reports_zero_quota),
        cmocka_unit_test(test_budgets_determine_weights_unless_sibling_specifies_share),
        cmocka_unit_test(test_users_inherit_team_user_ceiling),
        cmocka_unit_test(test_class_limits_window_and_preemptors_are_parsed),
        cmocka_unit_test(test_conflicting_limits_cause_warnings),
        cmocka_unit_test(test_alternating_nested_quotas_cause_no_warning),
        cmocka_unit_test(test_invalid_limits_are_rejected_with_line_number),
    };
    return cmocka_run_group_tests(tests, parser_fixture_setup, parser_fixture_teardown);
}
