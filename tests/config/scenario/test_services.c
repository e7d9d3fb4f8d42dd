/* Tests of converting services' demand curves into replica jobs. */
#include "tests/support/parser_fixture.h"

#define CLUSTER "cluster: {nodes: 8}\n"
#define RATE_FILE_SCENARIO CLUSTER "trace: {service: {replicas: {peak: 4, file: r.csv}}}\n"

/* `expected_replicas` lists each replica as "start-end", in minutes. */
static void assert_replicas(const Scenario *scenario, const char *expected_replicas)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    FOR_EACH (job, scenario->trace.jobs)
        if (trace_is_replica(&scenario->trace, job))
            g_string_append_printf(text, "%s%g-%g", text->len ? " " : "",
                                   to_seconds(job->submit_time) / 60,
                                   to_seconds(job->submit_time + job->duration) / 60);
    assert_string_equal(text->str, expected_replicas);
}

static void test_daily_cosine_yields_one_replica_per_level(void **)
{
    /* 2 + cos is at least 1.5 within 8 hours of 15:00, and at least 2.5 within 4 hours. */
    const Scenario *scenario = parse_test_scenario(
        CLUSTER "teams: {nlp: {}}\ntrace: {service: {name: chat, team: prod, gpus: 8, "
                "replicas: {peak: 3, trough: 1}, startup: 2m, span: 1d}}");
    assert_replicas(scenario, "0-1440 420-1380 660-1140");
    assert_int_equal(scenario->services.data[0].team, 1);
    assert_int_equal(scenario->services.data[0].startup, 2 * MINUTE);
    assert_int_equal(scenario->trace.jobs.data[2].priority, 100);
    assert_int_equal(scenario->measure_end, DAY);
}

static void test_trough_defaults_to_45_percent_of_peak(void **)
{
    const Scenario *scenario =
        parse_test_scenario(CLUSTER "until: 1d\ntrace: {service: {replicas: {peak: 20}}}");
    int all_day_count = 0;
    FOR_EACH (job, scenario->trace.jobs)
        all_day_count += job->duration == DAY;
    assert_int_equal(all_day_count, 9);
}

static void test_service_duration_defaults_to_submit_range(void **)
{
#define SERVICE_WITH_JOBS                                                                          \
    CLUSTER "trace:\n- service: {replicas: 1}\n- jobs: [{submit: 1h, duration: 9h, gpus: 1}, "     \
            "{submit: 2h, duration: 1h, gpus: 1}, {submit: 3h, duration: 1h, gpus: 1}]\n"
    assert_replicas(parse_test_scenario(SERVICE_WITH_JOBS), "0-180");
    assert_replicas(parse_test_scenario(SERVICE_WITH_JOBS "until: 5h"), "0-300");
    assert_replicas(parse_test_scenario(SERVICE_WITH_JOBS "  from: 2h"), "120-180");
    assert_replicas(parse_test_scenario(SERVICE_WITH_JOBS "  to: 2h"), "0-600");
}

static void test_rates_are_scaled_to_peak_and_rounded_up(void **)
{
    write_test_file("r.csv", "Traffic\r\nRate;Time\r\n10,5;0\r\n\r\n12;1200\r\n40;600\r\n");
    assert_replicas(parse_test_scenario(RATE_FILE_SCENARIO), "0-30 0-30 10-20 10-20");
    assert_replicas(parse_test_scenario(RATE_FILE_SCENARIO "until: 45m"),
                    "0-45 0-45 10-20 10-20 40-45 40-45");
}

static void test_dated_rates_align_with_dated_trace(void **)
{
    write_test_file("r.csv",
                    "time,rate\n2026-03-04 10:00,0\n2026-03-04 11:00,5\n2026-03-04 12:00,0\n");
    assert_replicas(parse_test_scenario(
                        CLUSTER "until: 2h\ntrace:\n- service: {replicas: {peak: 1, file: r.csv}}\n"
                                "- jobs: [{submit: '2026-03-04 10:30', duration: 1h, gpus: 1}]"),
                    "30-90");
    assert_contains(find_warning("zero-rates"), "2 of 3 rows");
}

static void test_rate_file_accepts_value_formats_of_traces(void **)
{
    /* Rates of 1,000, 4,000 and 2,000, at intervals of 10 minutes. */
    const char *file_contents[] = {
        "time,rate\n1774418400000,1000\n1774419000000,4000\n1774419300000,NA\n1774419600000,2000\n",
        "Date;Requests\n25.03.2026 06:00;1 000\n25.03.2026 06:10;4.000,0\n25.03.2026 06:20;2 000\n",
        "time,rate\n0,1000\n10m,4000\ntime,rate\n10m,4000\n20m,\"2,000.0\"\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(file_contents); i++) {
        write_test_file("r.csv", file_contents[i]);
        assert_replicas(parse_test_scenario(RATE_FILE_SCENARIO), "0-30 10-30 10-20 10-20");
    }
}

static void test_servegen_rate_file_spans_two_weeks(void **)
{
    link_public_file("traces/servegen/m-large_rate.csv", "public.csv");
    const Scenario *scenario =
        parse_test_scenario(CLUSTER "trace: {service: {replicas: {peak: 1, file: public.csv}}}");
    assert_replicas(scenario, "0-20160");
}

static void test_invalid_rate_files_are_rejected_with_line_number(void **)
{
    const ErrorCase cases[] = {
        {"when,load\n0,1\n", "no header has the columns time, rate"},
        {"time,rate,qps\n0,1,1\n", "r.csv:1: the header has more than one rate column"},
        {"time,rate\n0,1\n", "at least two rows"},
        {"time,rate\n0,1\n60,-1\n", "r.csv:3: rate '-1' is not a number from 0"},
        {"time,rate\n0,1\n60,\"1,200\"\n", "is ambiguous"},
        {"time,rate\n0,1\n0,2\n", "r.csv:3: duplicate time; line 2"},
        {"time,rate\n0,1\n2026-03-04,2\n", "is a date, but the preceding times are in seconds"},
        {"time,rate\n46095.5,1\n46096,2\n", "set `dates: spreadsheet`"},
        {"time,rate\n0,0\n60,0\n", "every rate is 0"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_test_file("r.csv", cases[i].input);
        assert_contains(get_parse_error(RATE_FILE_SCENARIO), cases[i].message);
    }
}

static void test_invalid_services_are_rejected(void **)
{
    assert_parse_errors(
        CLUSTER "trace: ",
        (const ErrorCase[]){
            {"{service: {replicas: 2}}", "requires `span` or `until`"},
            {"{service: {replicas: {peak: 2, trough: 3}}}", "exceeds peak"},
            {"{service: {replicas: {peak: 2, trough: 1, file: r.csv}}}",
             "cannot be combined with file"},
            {"{service: {replicas: 2}, scale: 2}", "'scale' cannot be combined with 'service'"},
            {"[{service: &s {replicas: 2, span: 1h}}, {service: *s}]", "duplicate service name"},
            {"{service: {replicas: {peak: 1000000}, span: 1000d}}",
             "exceeds the maximum of 50,000,000 per trace"},
            {}});
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_daily_cosine_yields_one_replica_per_level),
        cmocka_unit_test(test_trough_defaults_to_45_percent_of_peak),
        cmocka_unit_test(test_service_duration_defaults_to_submit_range),
        cmocka_unit_test(test_rates_are_scaled_to_peak_and_rounded_up),
        cmocka_unit_test(test_dated_rates_align_with_dated_trace),
        cmocka_unit_test(test_rate_file_accepts_value_formats_of_traces),
        cmocka_unit_test(test_servegen_rate_file_spans_two_weeks),
        cmocka_unit_test(test_invalid_rate_files_are_rejected_with_line_number),
        cmocka_unit_test(test_invalid_services_are_rejected),
    };
    return cmocka_run_group_tests(tests, parser_fixture_setup, parser_fixture_teardown);
}
