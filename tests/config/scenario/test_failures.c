/* Tests of replaying failure logs. */
#include "tests/support/parser_fixture.h"

#define FAILURE_SCENARIO(nodes, failures)                                                          \
    ONE_JOB "cluster: {nodes: " #nodes ", failures: " failures "}\n"
#define JSON_EVENT(node, days, type)                                                               \
    "\t{\"node_id\": \"" node "\", \"event_time\": " #days ", \"event_type\": \"fault_" type "\"}"

static void assert_failure(const OutageEvent *outage, const char *expected_node,
                           Millis expected_start_time, Millis expected_duration)
{
    assert_int_equal(outage->kind, OUTAGE_FAIL);
    assert_string_equal(format_indices(&outage->nodes), expected_node);
    assert_int_equal(outage->start, expected_start_time);
    assert_int_equal(outage->duration, expected_duration);
}

static void test_log_with_matching_node_names_is_replayed_unchanged(void **)
{
    write_test_file("f.csv",
                    "Outages\r\nStart;Node;End\r\n1h;node1;3h\r\n\r\n60,5;node0;\r\n9;node1;9\r\n");
    const Scenario *scenario = parse_test_scenario(FAILURE_SCENARIO(2, "f.csv"));
    assert_int_equal(scenario->outages.count, 3);
    assert_failure(&scenario->outages.data[0], "1", HOUR, 2 * HOUR);
    assert_failure(&scenario->outages.data[1], "0", 60500, NEVER);
    assert_failure(&scenario->outages.data[2], "1", 9 * SECOND, 1);
    assert_null(find_assumption("failures"));
    assert_string_equal(scenario->inputs.data[0].path, "f.csv");
}

static void test_failures_before_trace_are_clipped_or_dropped(void **)
{
    write_test_file("f.csv",
                    "node,start,end\nnode0,2025-01-01,2025-01-02\nnode0,2025-01-09,2025-01-12\n");
    const Scenario *scenario =
        parse_test_scenario("cluster: {nodes: 1, failures: {file: f.csv}}\n"
                            "trace: {jobs: [{submit: 2025-01-10, duration: 1, gpus: 1}]}");
    assert_int_equal(scenario->outages.count, 1);
    assert_failure(scenario->outages.data, "0", 0, 2 * DAY);
}

static void test_unitless_time_is_rejected_with_dated_trace(void **)
{
    write_test_file("f.csv", "node,start,end\nnode0,45671.4,45672.5\n");
    assert_contains(get_parse_error("cluster: {nodes: 1, failures: f.csv}\n"
                                    "trace: {jobs: [{submit: 2025-01-10, duration: 1, gpus: 1}]}"),
                    "f.csv:2: start '45671.4' is ambiguous");
}

static void test_unknown_nodes_are_ignored_unless_fleet_is_specified(void **)
{
    write_test_file("f.csv", "node,start,end\nnode1,1,2\nlogin,1,2\n");
    const Scenario *scenario = parse_test_scenario(FAILURE_SCENARIO(4, "f.csv"));
    assert_int_equal(scenario->outages.count, 1);
    assert_failure(scenario->outages.data, "1", SECOND, SECOND);
    assert_contains(find_warning("failures-partly-named"), "not in the cluster: login;");
    scenario = parse_test_scenario(FAILURE_SCENARIO(4, "{file: f.csv, fleet: 2}"));
    assert_int_equal(scenario->outages.count, 4);
}

static void test_node_names_match_case_insensitively_and_with_domain(void **)
{
    write_test_file("f.csv",
                    "NodeName|TimeStart|TimeEnd\nNODE0|1h|5h\nNode[2-3].example.org|2h|Unknown\n");
    const Scenario *scenario = parse_test_scenario(FAILURE_SCENARIO(4, "f.csv"));
    assert_int_equal(scenario->outages.count, 3);
    assert_failure(&scenario->outages.data[0], "0", HOUR, 4 * HOUR);
    assert_failure(&scenario->outages.data[2], "3", 2 * HOUR, NEVER);
    assert_null(find_assumption("failures"));
}

static void test_log_accepts_date_formats_of_traces(void **)
{
    /* Each row is 2026-03-25 from 06:00 to 12:00 UTC. */
    const struct {
        const char *times, *settings;
    } cases[] = {
        {"1774418400;1774440000", ""},
        {"1774418400000;1774440000000", ""},
        {"25/03/2026 06:00;25/03/2026 12:00", ""},
        {"March 25, 2026 8:00 AM UTC+2;March 25, 2026 2:00 PM UTC+2", ""},
        {"20260325060000;20260325120000", ""},
        {"46106,25;46106,5", "dates: spreadsheet"},
        {"21.600;43.200", "dates: seconds, decimal: comma"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdup_printf("node;start;end\nnode0;%s\n", cases[i].times);
        g_autofree char *yaml =
            g_strdup_printf("cluster: {nodes: 1, failures: {file: f.csv, %s}}\n"
                            "trace: {jobs: [{submit: 2026-03-25, duration: 1, gpus: 1}]}",
                            cases[i].settings);
        write_test_file("f.csv", text);
        assert_failure(parse_test_scenario(yaml)->outages.data, "0", 6 * HOUR, 6 * HOUR);
    }
}

static void test_overlapping_failures_are_merged(void **)
{
    const char *events[] = {JSON_EVENT("node0", 0.5, "start"), JSON_EVENT("node0", 1, "start"),
                            JSON_EVENT("node0", 2, "end"), JSON_EVENT("node0", 3, "end"), nullptr};
    g_autofree char *joined_events = g_strjoinv(",\n", (char **)events),
                    *json = g_strdup_printf("[\n%s\n]", joined_events);
    write_test_file("f.json", json);
    const Scenario *scenario = parse_test_scenario(FAILURE_SCENARIO(1, "f.json"));
    assert_int_equal(scenario->outages.count, 1);
    assert_failure(scenario->outages.data, "0", 12 * HOUR, 60 * HOUR);
}

static void test_unmatched_log_preserves_failure_rate_per_node(void **)
{
    write_test_file("f.csv", "node,start,end\nx,1d,2d\nx,5d,6d\ny,9d,10d\n");
    const Scenario *scenario = parse_test_scenario(FAILURE_SCENARIO(12, "{file: f.csv, fleet: 4}"));
    const OutageEvent *outages = scenario->outages.data;
    assert_int_equal(scenario->outages.count, 9);
    assert_int_equal(outages[0].start, DAY);
    assert_int_equal(outages[0].nodes.data[0], outages[1].nodes.data[0]);
    assert_in_range(outages[3].nodes.data[0], 4, 7);
    assert_int_not_equal(outages[3].start, DAY);
    assert_contains(find_assumption("failures"),
                    "one of 4 logged nodes, chosen at random. No node fails after 10 d");
}

static void test_infinitehbd_trace_covers_400_servers(void **)
{
    link_public_file("traces/infinitehbd/fault_trace.json.gz", "f.json.gz");
    const Scenario *scenario = parse_test_scenario(FAILURE_SCENARIO(400, "f.json.gz"));
    /* 2 of the 584 events start on a node that is already down, and are merged. */
    assert_int_equal(scenario->outages.count, 582);
    Millis downtime = 0;
    FOR_EACH (outage, scenario->outages)
        downtime += outage->duration;
    /* About 2.3% of node time. */
    assert_in_range(downtime * 10000 / (DAY * 348 * 400), 225, 235);
}

static void test_invalid_logs_are_rejected(void **)
{
    const ErrorCase cases[] = {
        {"host,from,to\n", "f.csv: no header has the columns node, start, end"},
        {"node,start,end\nx,5,4\n", "f.csv:2: the failure's end is before its start"},
        {"node,start,end\nx,invalid,4\n", "f.csv:2: start 'invalid' is neither seconds"},
        {"node,start,end\nx,1,2\ny,1,2\n", "fleet (1) is less than the 2 nodes"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_test_file("f.csv", cases[i].input);
        assert_contains(get_parse_error(FAILURE_SCENARIO(1, "{file: f.csv, fleet: 1}")),
                        cases[i].message);
    }
    write_test_file("f.json", "[\n" JSON_EVENT("x", 1, "end") "]");
    assert_contains(get_parse_error(FAILURE_SCENARIO(1, "f.json")),
                    "f.json:2: fault_end of node 'x' has no matching fault_start");
    assert_contains(get_parse_error(FAILURE_SCENARIO(1, "absent.csv")), "s.yaml:2: ");
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_log_with_matching_node_names_is_replayed_unchanged),
        cmocka_unit_test(test_failures_before_trace_are_clipped_or_dropped),
        cmocka_unit_test(test_unitless_time_is_rejected_with_dated_trace),
        cmocka_unit_test(test_unknown_nodes_are_ignored_unless_fleet_is_specified),
        cmocka_unit_test(test_node_names_match_case_insensitively_and_with_domain),
        cmocka_unit_test(test_log_accepts_date_formats_of_traces),
        cmocka_unit_test(test_overlapping_failures_are_merged),
        cmocka_unit_test(test_unmatched_log_preserves_failure_rate_per_node),
        cmocka_unit_test(test_infinitehbd_trace_covers_400_servers),
        cmocka_unit_test(test_invalid_logs_are_rejected),
    };
    return cmocka_run_group_tests(tests, parser_fixture_setup, parser_fixture_teardown);
}
