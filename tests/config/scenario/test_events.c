/* Tests of outage, `add` and `burst` events. */
#include "tests/support/parser_fixture.h"

#define TWO_POOLS ONE_JOB "cluster: {pools: {a: {nodes: 2}, b: {nodes: 3}}}\n"

static void assert_arrivals(const Scenario *scenario, const char *expected_arrivals)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    IdBuffer buffer;
    for (JobId job = 0; job < scenario->trace.jobs.count; job++)
        g_string_append_printf(text, "%s%s@%g", job ? " " : "",
                               trace_format_job_id(&scenario->trace, job, &buffer),
                               to_seconds(scenario->trace.jobs.data[job].submit_time));
    assert_string_equal(text->str, expected_arrivals);
}

static void test_outage_selects_last_or_named_nodes(void **)
{
    const OutageEvent *outages =
        parse_test_scenario(TWO_POOLS "events:\n"
                                      "- {at: 3d, evict: 2, for: 12h, every: 1w, notice: 90s}\n"
                                      "- {at: 1h, drain: 1, pool: a}\n"
                                      "- {at: 0, fail: [a0, 'b[1-2]'], for: 1m}")
            ->outages.data;
    assert_true(outages[0].kind == OUTAGE_EVICT && outages[0].start == 3 * DAY &&
                outages[0].duration == 12 * HOUR);
    assert_true(outages[0].repeat_period == WEEK && outages[0].notice == 90 * SECOND);
    assert_string_equal(format_indices(&outages[0].nodes), "3 4");
    assert_true(outages[1].kind == OUTAGE_DRAIN && outages[1].duration == NEVER &&
                outages[1].notice == UNSET);
    assert_string_equal(format_indices(&outages[1].nodes), "1");
    assert_int_equal(outages[2].kind, OUTAGE_FAIL);
    assert_string_equal(format_indices(&outages[2].nodes), "0 3 4");
}

static void test_added_nodes_join_pool_without_changing_quotas(void **)
{
    const Scenario *scenario = parse_test_scenario(
        TWO_POOLS "teams: {t: {quota: 50%}}\n"
                  "events: [{at: 1d, fail: 1}, {at: 3d, fail: 1}, {at: 2d, add: 2, pool: a}]");
    const Cluster *cluster = &scenario->cluster;
    assert_int_equal(cluster->gpus, 56);
    assert_string_equal(cluster->nodes.data[6].name, "a3");
    assert_int_equal(cluster->nodes.data[6].join_time, 2 * DAY);
    assert_string_equal(format_indices(&cluster->zones.data[0].nodes), "0 1 5 6");
    assert_true(scenario->teams.data[0].quota == 20 && scenario->teams.data[1].quota == 20);
    assert_string_equal(format_indices(&scenario->outages.data[0].nodes), "4");
    assert_string_equal(format_indices(&scenario->outages.data[1].nodes), "6");
}

static void test_bursts_sort_after_trace_jobs_and_repeat_until_last_submit(void **)
{
    const Scenario *scenario = parse_test_scenario(
        "cluster: {nodes: 1}\n"
        "trace: {jobs: [{id: x, submit: 0, duration: 1, gpus: 1},\n"
        "               {id: y, submit: 120, duration: 1, gpus: 1}]}\n"
        "events:\n"
        "- {at: 0, every: 2m, burst: {team: t, class: serving, jobs: 2, gpus: 4, duration: 1h}}\n"
        "- {at: 60, burst: {gpus: 1, duration: 5}}");
    assert_arrivals(scenario,
                    "x@0 burst1-1@0 burst1-2@0 burst2-1@60 y@120 burst1-3@120 burst1-4@120");
    const Job *job = &scenario->trace.jobs.data[1];
    assert_true(job->gpus == 4 && job->duration == HOUR && job->priority == 100);
    assert_string_equal(scenario->teams.data[job->team].name, "t");
}

static void test_bursts_without_trace_repeat_until_run_ends(void **)
{
    assert_arrivals(
        parse_test_scenario("cluster: {nodes: 1}\nuntil: 3m\n"
                            "events: [{at: 0, every: 1m, burst: {gpus: 1, duration: 5}}]"),
        "burst1-1@0 burst1-2@60 burst1-3@120");
    assert_contains(
        get_parse_error(
            "cluster: {nodes: 1}\nevents: [{at: 0, every: 1m, burst: {gpus: 1, duration: 5}}]"),
        "requires `until`");
}

static void test_invalid_events_are_rejected(void **)
{
    assert_parse_errors(
        TWO_POOLS "until: 5000w\nevents:\n- ",
        (ErrorCase[]){
            {"{drain: 1}", "s.yaml:5: an event requires 'at'"},
            {"{at: 1}", "requires one of drain, evict"},
            {"{at: invalid, drain: 1}", "at must be a duration"},
            {"{at: 1, drain: 1, fail: 1}", "'fail' cannot be combined with 'drain'"},
            {"{at: 1, fail: 1, notice: 5}", "'notice' cannot be combined with 'fail'"},
            {"{at: 1, fail: 6}", "fail specifies 6 nodes, but only 5 are present"},
            {"{at: 1, fail: b7}", "unknown node 'b7'"},
            {"{at: 1, fail: []}", "fail specifies an empty host list"},
            {"{at: 1, fail: 1, for: 1, every: 59}", "every must be at least 60 s"},
            {"{at: 1, fail: 1, every: 1d}", "'every' requires a shorter 'for'"},
            {"{at: 1, add: 1}", "'add' requires 'pool'"},
            {"{at: 1, add: 1000000, pool: a}", "node count exceeds the maximum of 1,000,000"},
            {"{at: 1, burst: {gpus: 1}}", "a burst requires 'duration'"},
            {"{at: 1, every: 1m, burst: {gpus: 1, duration: 1}}",
             "exceeds the maximum of 50,000,000"},
            {}});
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_outage_selects_last_or_named_nodes),
        cmocka_unit_test(test_added_nodes_join_pool_without_changing_quotas),
        cmocka_unit_test(test_bursts_sort_after_trace_jobs_and_repeat_until_last_submit),
        cmocka_unit_test(test_bursts_without_trace_repeat_until_run_ends),
        cmocka_unit_test(test_invalid_events_are_rejected),
    };
    return cmocka_run_group_tests(tests, parser_fixture_setup, parser_fixture_teardown);
}
