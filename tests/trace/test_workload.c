/* Tests workload_read: defaults, merging of sources, transformations and synthetic workloads. */
#include "sim/trace/workload.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

constexpr int CLUSTER_GPUS = 100;
#define ONE_JOB "jobs: [{submit: 0, duration: 1, gpus: 1}]"

/* The tests share one scenario, which try_read_trace resets. */
static int setup_scenario(void **state)
{
    *state = g_new0(Scenario, 1);
    return 0;
}

static int teardown_scenario(void **state)
{
    scenario_clear(*state);
    g_free(*state);
    return 0;
}

static bool try_read_trace(Scenario *scenario, const char *yaml, Error *error)
{
    scenario_clear(scenario);
    *scenario =
        (Scenario){.cluster.gpus = CLUSTER_GPUS, .seed = 1, .timezone = g_time_zone_new_utc()};
    trace_init(&scenario->trace);
    g_autoptr(ConfigNode) node = config_parse_text(yaml, "test", error);
    return node && workload_read(node, nullptr, scenario, error);
}

static const Trace *read_trace(void **state, const char *yaml)
{
    Scenario *scenario = *state;
    Error error;
    if (!try_read_trace(scenario, yaml, &error))
        fail_msg("%s", error.message);
    return &scenario->trace;
}

/* `expected_arrivals` lists each job as id@submit, in seconds. */
static void assert_arrivals(const Trace *trace, const char *expected_arrivals)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    IdBuffer buffer;
    for (JobId job = 0; job < trace->jobs.count; job++)
        g_string_append_printf(text, "%s%s@%g", job ? " " : "",
                               trace_format_job_id(trace, job, &buffer),
                               to_seconds(trace->jobs.data[job].submit_time));
    assert_string_equal(text->str, expected_arrivals);
}

static void assert_near(double value, double expected, double tolerance)
{
    if (!(fabs(value - expected) <= tolerance))
        fail_msg("%g is not within %g of %g", value, tolerance, expected);
}

/* Sums over the jobs of `team`, or over all jobs if `team` is nullptr. */
static double sum_gpu_hours(const Trace *trace, const char *team)
{
    double gpu_hours = 0;
    FOR_EACH (job, trace->jobs)
        if (!team || job->team == string_table_find(&trace->teams, team))
            gpu_hours += (double)job->duration * job->gpus / HOUR;
    return gpu_hours;
}

static double compute_offered_load(const Trace *trace)
{
    Millis span =
        trace->jobs.data[trace->jobs.count - 1].submit_time - trace->jobs.data[0].submit_time;
    return sum_gpu_hours(trace, nullptr) / (CLUSTER_GPUS * (double)span / HOUR);
}

/* Returns the fraction of jobs whose submit time modulo `period` is in
 * [start_offset, end_offset). */
static double compute_arrival_fraction(const Trace *trace, Millis period, Millis start_offset,
                                       Millis end_offset)
{
    double job_count = 0;
    FOR_EACH (job, trace->jobs)
        job_count +=
            job->submit_time % period >= start_offset && job->submit_time % period < end_offset;
    return job_count / trace->jobs.count;
}

static void test_unspecified_fields_get_defaults_and_assumptions(void **state)
{
    const Trace *trace = read_trace(state, "jobs: [{submit: 90, duration: 5m, gpus: 2}]");
    const Job *job = trace->jobs.data;
    assert_arrivals(trace, "1@90");
    assert_true(job->duration == 300000 && job->time_limit == NEVER && trace->epoch == UNSET);
    assert_string_equal(trace->teams.strings.data[job->team], "default");
    assert_string_equal(trace->users.strings.data[job->user], "unknown");
    assert_string_equal(trace->classes.strings.data[job->job_class], "batch");

    const Scenario *scenario = *state;
    assert_int_equal(scenario->assumptions.count, 3);
    assert_string_equal(scenario->assumptions.data[0].topic, "time limits");
}

static void test_input_file_is_recorded_with_checksum(void **state)
{
    g_autofree char *path = nullptr;
    close(g_file_open_tmp(nullptr, &path, nullptr));
    assert_true(g_file_set_contents(path, "submit,duration,gpus\n0,1,1\n", -1, nullptr));
    read_trace(state, path);
    unlink(path);
    const Scenario *scenario = *state;
    assert_string_equal(scenario->inputs.data[0].path, path);
    assert_int_equal(scenario->inputs.data[0].crc32,
                     0xc8f49996); /* computed with Python's zlib.crc32 */
}

static void test_merged_sources_are_aligned_to_earliest_date(void **state)
{
    const Trace *trace =
        read_trace(state, "- jobs: [{submit: 1970-01-02 00:01:00, duration: 1, gpus: 1}]\n"
                          "- jobs: [{submit: 60, duration: 1, gpus: 1}]\n"
                          "- jobs: [{submit: 1970-01-02, start: 1970-01-02 00:00:07,\n"
                          "          duration: 1, gpus: 1}]\n");
    assert_arrivals(trace, "3@0 1@60 2@60");
    assert_int_equal(trace->epoch, DAY);
    assert_int_equal(trace->jobs.data[0].recorded_start, 7 * SECOND);
}

static void test_repeats_interleave_and_time_range_is_half_open(void **state)
{
    assert_arrivals(read_trace(state, "jobs: [{id: a, submit: 0, duration: 1, gpus: 1},\n"
                                      "       {id: b, submit: 15, duration: 1, gpus: 1}]\n"
                                      "repeat: {every: 10, times: 3}\nfrom: 10\nto: 35"),
                    "a#2@10 b@15 a#3@20 b#2@25");
}

static void test_team_without_remaining_jobs_is_removed(void **state)
{
    const Trace *trace =
        read_trace(state, "jobs: [{submit: 2026-01-01, duration: 1, gpus: 1, team: early},\n"
                          "       {submit: 2026-01-02, duration: 1, gpus: 1, account: late}]\n"
                          "from: 2026-01-01 12:00");
    assert_arrivals(trace, "2@86400");
    assert_int_equal(trace->teams.strings.count, 1);
    assert_string_equal(trace->teams.strings.data[0], "late");
}

static void test_scale_and_load_reach_targets_with_heavy_tails(void **state)
{
    assert_arrivals(read_trace(state, "{" ONE_JOB ", scale: 3}"), "1@0 1#2@0 1#3@0");
    double unscaled_gpu_hours = sum_gpu_hours(read_trace(state, "generate: {jobs: 5000}"), nullptr);
    const Trace *trace = read_trace(state, "{generate: {jobs: 5000}, scale: 0.3}");
    assert_near(sum_gpu_hours(trace, nullptr) / unscaled_gpu_hours, 0.3, 0.001);
    assert_in_range(trace->jobs.count, 1400, 1600);
    trace = read_trace(state, "{generate: {jobs: 5000}, load: 1.3}");
    assert_near(compute_offered_load(trace), 1.3, 0.002);
}

static void test_generator_matches_job_count_and_load(void **state)
{
    const Trace *trace = read_trace(state, "generate: {jobs: 20001, teams: 20, load: 1.5}");
    assert_int_equal(trace->jobs.count, 20001);
    assert_int_equal(trace->teams.strings.count, 20);
    assert_int_not_equal(string_table_find(&trace->teams, "team01"), NONE);
    assert_near(compute_offered_load(trace), 1.5, 0.005);
}

static void test_teams_get_weighted_gpu_hours_and_inherit_settings(void **state)
{
    const Trace *trace = read_trace(
        state, "generate: {span: 100h, load: 0.5, gpus: 200, sizes: 4, classes: training,\n"
               "           teams: {a: {weight: 3}, b: [{}, {sizes: 2, classes: serving}]}}");
    assert_near(sum_gpu_hours(trace, "a"), 6000, 0.01);
    assert_near(sum_gpu_hours(trace, "b"), 4000, 0.01);
    FOR_EACH (job, trace->jobs) {
        assert_int_equal(job->gpus,
                         job->job_class == string_table_find(&trace->classes, "serving") ? 2 : 4);
        assert_in_range(job->submit_time, 0, 100 * HOUR);
    }
}

static void test_durations_are_lognormal_and_within_time_limits(void **state)
{
    const Trace *trace = read_trace(state, "generate: {jobs: 20000, overestimate: 2,\n"
                                           "  duration: {median: 1h, sigma: 1, max: 10h}}");
    double below_median_count = 0, below_one_sigma_count = 0;
    FOR_EACH (job, trace->jobs) {
        below_median_count += job->duration < HOUR;
        below_one_sigma_count += (double)job->duration < HOUR * G_E;
        assert_in_range(job->duration, SECOND, 10 * HOUR);
        assert_in_range(job->time_limit, job->duration, 2 * job->duration + 15 * MINUTE);
    }
    assert_near(below_median_count / 20000, 0.5, 0.015);
    assert_near(below_one_sigma_count / 20000, 0.8413, 0.01);
}

static void test_arrivals_follow_daily_weekly_and_busy_cycles(void **state)
{
    const Trace *trace = read_trace(state, "generate: {span: 4w, sizes: 1, duration: 2h, load: 1,\n"
                                           "           night: 0.5, weekend: 0.5}");
    assert_near(compute_arrival_fraction(trace, WEEK, 5 * DAY, WEEK), 1.0 / 6, 0.01);
    /* The rate is 0.75 + 0.25 cos, and the cosine's mean over its upper half is 2 / pi. */
    assert_near(compute_arrival_fraction(trace, DAY, 9 * HOUR, 21 * HOUR), 0.5 + 1 / (3 * G_PI),
                0.01);

    trace = read_trace(state, "generate: {span: 30d, sizes: 1, duration: 2h, weekend: 1,\n"
                              "           busy: {for: 2d, every: 10d, from: 3d, quiet: 0.25}}");
    assert_near(compute_arrival_fraction(trace, 10 * DAY, 3 * DAY, 5 * DAY), 0.5, 0.01);
}

static void test_invalid_settings_are_rejected_with_cause(void **state)
{
    static const struct {
        const char *yaml, *expected_message;
    } CASES[] = {
        {"[]", "the trace has no jobs"},
        {"{from: 1d}", "exactly one of file, jobs, generate or service"},
        {"absent.csv", "cannot open"},
        {"{file: a.csv, format: swff}", "did you mean 'swf'?"},
        {"{file: a.csv, columns: {gpu: N}}", "did you mean 'gpus'?"},
        {"jobs:\n- {submit: 0, gpus: 1}", "test:2: a job requires 'duration'"},
        {"jobs: [{submit: 0, duration: soon, gpus: 1}]", "duration 'soon' is not"},
        {"jobs: [{submit: [0]}]", "submit must be a single value"},
        {"{" ONE_JOB ", from: 1d}", "no jobs remain after applying"},
        {"{" ONE_JOB ", from: 2026-01-01}", "from is a date, but the trace has no dates"},
        {"{" ONE_JOB ", load: 1}",
         "load requires a cluster with GPUs and jobs with different submit times"},
        {"{" ONE_JOB ", scale: 1e300}", "exceeds the maximum of 50,000,000 per trace"},
        {"{" ONE_JOB ", repeat: {every: 0, times: 2e9}}",
         "exceeds the maximum of 50,000,000 per trace"},
        {"{" ONE_JOB ", repeat: {every: 1w, times: 9999}}", "more than 100 years"},
        {"generate: {span: 1d, jobs: 5}", "span cannot be combined with jobs"},
        {"generate: {load: 1e6}", "exceeds the maximum of 50,000,000 per trace"},
        {"generate: {jobs: 1000, load: 1e-6}", "more than 100 years"},
        {"generate: {sizes: {big: 1}}", "a size must be an integer"},
        {"generate: {sizes: {1: 0}}", "sizes requires at least one positive weight"},
        {"generate: {teams: {a: {load: 1}}}", "unknown key 'load'"},
        {"generate: {span: 1d, busy: {for: 1d, every: 1w, from: 2d, quiet: 0}}",
         "has no busy period"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        Error error = {};
        if (try_read_trace(*state, CASES[i].yaml, &error) ||
            !strstr(error.message, CASES[i].expected_message))
            fail_msg("input %s: unexpected error message '%s'", CASES[i].yaml, error.message);
        assert_int_equal(error.kind, ERROR_INPUT);
    }
}

/* User ann submits on day 0 of all three weeks and on day 3 of the first two; the trace ends before
 * day 3 of the third. The GPU count of each of those jobs is its week number. User bob submits only
 * in the second week. */
static void test_resampling_draws_complete_weeks_per_user(void **state)
{
    g_autoptr(ConfigNode) node = config_parse_text(
        "{resample: weeks, jobs: [{user: ann, submit: 0, duration: 1, gpus: 1},"
        "{user: ann, submit: 3d, duration: 1, gpus: 1}, {user: ann, submit: 7d, "
        "duration: 1, gpus: 2},"
        "{user: ann, submit: 10d, duration: 1, gpus: 2}, {user: ann, submit: 14d, "
        "duration: 1, gpus: 3},"
        "{user: bob, submit: 11d, duration: 1, gpus: 9}]}",
        "test", &(Error){});
    const Millis expected_submits[] = {0, 3 * DAY, 7 * DAY, 10 * DAY, 11 * DAY, 14 * DAY};
    constexpr int SEED_COUNT = 600;
    double total_gpus = 0;
    Scenario *scenario = *state;
    for (int seed = 0; seed < SEED_COUNT; seed++) {
        scenario_clear(scenario);
        *scenario = (Scenario){.seed = seed, .timezone = g_time_zone_new_utc()};
        trace_init(&scenario->trace);
        assert_true(workload_read(node, nullptr, scenario, &(Error){}));
        const Job *jobs = scenario->trace.jobs.data;
        assert_int_equal(scenario->trace.jobs.count, 6);
        for (int i = 0; i < 6; i++) {
            assert_int_equal(jobs[i].submit_time, expected_submits[i]);
            total_gpus += jobs[i].gpus;
        }
        assert_int_equal(jobs[4].gpus, 9);
        assert_true(jobs[0].gpus == jobs[1].gpus || jobs[0].gpus == 3);
    }
    /* The variance of a trace's total GPU count is below 5, so the tolerance exceeds three standard
     * errors. */
    assert_near(total_gpus / SEED_COUNT, 1 + 1 + 2 + 2 + 3 + 9, 0.3);
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_unspecified_fields_get_defaults_and_assumptions),
        cmocka_unit_test(test_input_file_is_recorded_with_checksum),
        cmocka_unit_test(test_merged_sources_are_aligned_to_earliest_date),
        cmocka_unit_test(test_repeats_interleave_and_time_range_is_half_open),
        cmocka_unit_test(test_team_without_remaining_jobs_is_removed),
        cmocka_unit_test(test_scale_and_load_reach_targets_with_heavy_tails),
        cmocka_unit_test(test_generator_matches_job_count_and_load),
        cmocka_unit_test(test_teams_get_weighted_gpu_hours_and_inherit_settings),
        cmocka_unit_test(test_durations_are_lognormal_and_within_time_limits),
        cmocka_unit_test(test_arrivals_follow_daily_weekly_and_busy_cycles),
        cmocka_unit_test(test_resampling_draws_complete_weeks_per_user),
        cmocka_unit_test(test_invalid_settings_are_rejected_with_cause),
    };
    return cmocka_run_group_tests(tests, setup_scenario, teardown_scenario);
}
