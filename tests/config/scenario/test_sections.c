/* Tests of the `classes`, `checkpoint`, `measure`, `until`, `timezone` and `seed` keys. */
#include "tests/support/parser_fixture.h"

#include <math.h>

#define MINIMAL_SCENARIO ONE_JOB "cluster: {nodes: 1}\n"
#define THREE_DAY_SCENARIO                                                                         \
    "cluster: {nodes: 1}\n"                                                                        \
    "trace: {jobs: [{submit: 2025-03-01 12:00, duration: 1, gpus: 1},\n"                           \
    "               {submit: 2025-03-02 12:00, duration: 1, gpus: 1},\n"                           \
    "               {submit: 2025-03-03 12:00, duration: 1, gpus: 1, team: late}]}\n"

static void test_specified_classes_override_built_in_classes(void **)
{
    const Scenario *scenario = parse_test_scenario(
        "cluster: {nodes: 1, fabric: {communication: 0.3}}\n"
        "classes: {eval: {locality: leaf}, batch: {priority: -5}, serving: {communication: 0}}\n"
        "trace: {jobs: [{submit: 0, duration: 1, gpus: 1, class: undefined},\n"
        "               {submit: 0, duration: 1, gpus: 1, class: serving},\n"
        "               {submit: 0, duration: 1, gpus: 1, class: training, priority: 7}]}");
    const JobClass *classes = scenario->classes.data;
    assert_int_equal(scenario->classes.count, 6);
    assert_true(classes[0].priority == 100 && !classes[0].preemptible &&
                classes[0].communication == 0);
    assert_true(classes[1].priority == 50 && classes[1].preemptible &&
                classes[1].communication == 0.3);
    assert_true(classes[4].locality == LOCALITY_LEAF && classes[4].locality_wait == NEVER);
    assert_string_equal(classes[5].name, "undefined");
    const Job *jobs = scenario->trace.jobs.data;
    assert_true(jobs[0].job_class == 5 && jobs[0].priority == -5);
    assert_true(jobs[1].priority == 100 && jobs[2].priority == 7);
    assert_contains(find_assumption("classes"), "the settings of batch: undefined.");
}

static void test_only_used_checkpoint_defaults_are_reported(void **)
{
    const CheckpointConfig *checkpoint = &parse_test_scenario(MINIMAL_SCENARIO)->checkpoint;
    assert_true(checkpoint->enabled && checkpoint->interval == HOUR && checkpoint->write == MINUTE);
    assert_true(checkpoint->restore == 5 * MINUTE && checkpoint->stall == 0 &&
                checkpoint->heeds_notice == 1);
    assert_contains(find_assumption("checkpoints"), "interval 1 h, write 1 min, restore 5 min");

    assert_true(
        parse_test_scenario(MINIMAL_SCENARIO "checkpoint: {interval: 0, write: 9, stall: 20%}")
            ->checkpoint.stall == 0.2);
    assert_contains(find_assumption("checkpoints"), "default restore 5 min.");

    assert_false(parse_test_scenario(MINIMAL_SCENARIO "checkpoint: none")->checkpoint.enabled);
    assert_null(find_assumption("checkpoints"));
}

static void test_optimal_interval_requires_failure_rate(void **)
{
    const Scenario *scenario =
        parse_test_scenario(ONE_JOB "cluster: {nodes: 1, failures: {per_1000_node_days: 2}}\n"
                                    "checkpoint: {interval: optimal, stall: true}");
    assert_true(scenario->checkpoint.interval == OPTIMAL_INTERVAL &&
                scenario->checkpoint.stall == 1);
    assert_true(scenario->cluster.failures.repair_median == 20 * HOUR &&
                scenario->cluster.failures.repair_sigma == 1.94);

    assert_int_equal(parse_test_scenario(MINIMAL_SCENARIO "checkpoint: {interval: optimal}")
                         ->checkpoint.interval,
                     0);
    assert_non_null(find_warning("optimal-without-failures"));
}

static void test_sized_checkpoints_get_default_storage_bandwidth(void **)
{
    const Storage *storage =
        &parse_test_scenario(ONE_JOB "cluster: {nodes: 1, storage: {write_gb_s: 20}}\n"
                                     "checkpoint: {gb_per_gpu: 14}")
             ->cluster.storage;
    assert_true(storage->write_gb_s == 20 && isinf(storage->node_write_gb_s) &&
                storage->node_read_gb_s == 8);
    assert_contains(find_assumption("storage"), "reads checkpoints at 8 GB/s");

    parse_test_scenario(ONE_JOB "cluster: {nodes: 1, storage: {write_gb_s: 20}}");
    assert_non_null(find_warning("storage-unused"));
}

static void test_measurement_window_defaults_to_submit_range(void **)
{
    const Scenario *scenario = parse_test_scenario(THREE_DAY_SCENARIO);
    assert_true(scenario->measure_start == 0 && scenario->measure_end == 2 * DAY);
    assert_true(scenario->until == NEVER && scenario->seed == 1);
    assert_int_equal(parse_test_scenario(MINIMAL_SCENARIO)->measure_end, NEVER);
    assert_int_equal(
        parse_test_scenario(THREE_DAY_SCENARIO "measure: {from: 1d, to: end}")->measure_end, NEVER);
}

static void test_timestamps_accept_dates_in_scenario_time_zone(void **)
{
    const Scenario *scenario = parse_test_scenario(
        THREE_DAY_SCENARIO "timezone: '+02:00'\n"
                           "measure: {from: 2025-03-01, to: 2025-03-02 12:00Z}");
    assert_true(scenario->measure_start == 0 && scenario->measure_end == 26 * HOUR);
}

static void test_time_zone_accepts_offset_after_utc_or_gmt(void **)
{
    const struct {
        const char *name, *identifier;
        Millis measure_to;
    } cases[] = {{"UTC+2", "+02:00:00", 26 * HOUR},
                 {"GMT-05:00", "-05:00:00", 19 * HOUR},
                 {"utc+5:30", "+05:30:00", 29 * HOUR + 30 * MINUTE}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *yaml = g_strconcat(
            THREE_DAY_SCENARIO "measure: {to: 2025-03-02 12:00Z}\ntimezone: ", cases[i].name,
            nullptr);
        assert_int_equal(parse_test_scenario(yaml)->measure_end, cases[i].measure_to);
        assert_string_equal(config_get_text(get_parsed_tree(), "timezone"), cases[i].identifier);
    }
}

static void test_timestamps_accept_unix_times_if_trace_has_dates(void **)
{
    /* 1740916800 is 2025-03-02 12:00 UTC. */
    const Scenario *scenario = parse_test_scenario(
        THREE_DAY_SCENARIO "measure: {from: 3600, to: 1740916800}\nuntil: 3 March 2025 12:00");
    assert_true(scenario->measure_start == HOUR && scenario->measure_end == DAY);
    assert_int_equal(scenario->until, 2 * DAY);
}

static void test_until_drops_later_jobs_and_their_teams(void **)
{
    const Scenario *scenario =
        parse_test_scenario(THREE_DAY_SCENARIO "until: 1d\nmeasure: {to: 5d}");
    assert_int_equal(scenario->trace.jobs.count, 2);
    assert_int_equal(scenario->teams.count, 1);
    assert_int_equal(scenario->measure_end, DAY);
    assert_non_null(find_warning("window-beyond-until"));
}

static void test_tree_with_defaults_round_trips(void **)
{
    parse_test_scenario(ONE_JOB
                        "cluster: {fabric: superpod, pools: {a: {nodes: 2}}, failures: {}}\n"
                        "teams: {t: {quota: 50%}}\n"
                        "events: [{at: 1h, burst: {gpus: 1, duration: 5}}]");
    g_autofree char *yaml = config_to_yaml(get_parsed_tree());
    assert_contains(yaml, "per_1000_node_days: 6.5");
    assert_contains(yaml, "measure: {from: 0, to: last_submit}");
    parse_test_scenario(yaml);
    g_autofree char *reparsed_yaml = config_to_yaml(get_parsed_tree());
    assert_string_equal(yaml, reparsed_yaml);
}

static void test_invalid_sections_are_rejected(void **)
{
    assert_contains(get_parse_error("cluster: {nodes: 1}"), "s.yaml: the scenario has no jobs");
    assert_parse_errors(
        MINIMAL_SCENARIO,
        (ErrorCase[]){{"team: {}", "s.yaml:3: unknown key 'team'; did you mean 'teams'?"},
                      {"classes: {batch: 3}", "a class must be a map"},
                      {"classes: {a: {locality: rack}}", "expected one of: any, leaf, spine"},
                      {"checkpoint: 30m", "checkpoint must be none, or a map"},
                      {"checkpoint: {stall: 2}", "stall must be true, false or a fraction"},
                      {"measure: {from: 2d, to: 1d}", "s.yaml:3: the measurement window is empty"},
                      {"measure: {from: 2d}\nuntil: 1d", "is not before `until`"},
                      {"until: 2025-01-01", "until is a date, but the trace has no dates"},
                      {"until: 0", "until must be after"},
                      {"timezone: Mars/Olympus", "unknown timezone"},
                      {"timezone: UTC+25", "or an offset such as +02:00"},
                      {"seed: -1", "seed must be an integer"},
                      {}});
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_specified_classes_override_built_in_classes),
        cmocka_unit_test(test_only_used_checkpoint_defaults_are_reported),
        cmocka_unit_test(test_optimal_interval_requires_failure_rate),
        cmocka_unit_test(test_sized_checkpoints_get_default_storage_bandwidth),
        cmocka_unit_test(test_measurement_window_defaults_to_submit_range),
        cmocka_unit_test(test_timestamps_accept_dates_in_scenario_time_zone),
        cmocka_unit_test(test_time_zone_accepts_offset_after_utc_or_gmt),
        cmocka_unit_test(test_timestamps_accept_unix_times_if_trace_has_dates),
        cmocka_unit_test(test_until_drops_later_jobs_and_their_teams),
        cmocka_unit_test(test_tree_with_defaults_round_trips),
        cmocka_unit_test(test_invalid_sections_are_rejected),
    };
    return cmocka_run_group_tests(tests, parser_fixture_setup, parser_fixture_teardown);
}
