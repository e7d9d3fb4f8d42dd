#include "tests/support/sim_fixture.h"

#include "sim/analysis/analysis.h"

#include <math.h>

void sim_fixture_clear(SimFixture *fixture)
{
    results_clear(&fixture->results);
    record_clear(&fixture->record);
    policy_clear(&fixture->policy);
    scenario_clear(&fixture->scenario);
    g_clear_pointer(&fixture->config, config_free);
    *fixture = (SimFixture){};
}

void run_scenario(SimFixture *fixture, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *yaml = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    sim_fixture_clear(fixture);
    Error error;
    const PolicyInstance *instance = &fixture->policy.active;
    fixture->config = config_parse_text(yaml, "test.yaml", &error);
    if (!fixture->config ||
        !policy_load(&fixture->policy, fixture->config, (ScenarioOptions){}, &fixture->scenario,
                     &error) ||
        !instance->family->run(instance->self, &fixture->scenario, NONE, &fixture->record,
                               &error) ||
        !analyse_run(&fixture->scenario, &fixture->record, "test-run", fixture->policy.name,
                     &fixture->results, &error)) {
        g_printerr("%s\n", yaml);
        fail_msg("%s", error.message);
    }
}

/* Converts one entry of the `jobs` of run_jobs() to a YAML flow mapping. */
static void append_job_row(GString *rows, char *job_spec)
{
    static const char *const COLUMNS[] = {"id: ", "submit: ", "duration: ", "gpus: "};
    g_auto(GStrv) cells = g_strsplit(g_strstrip(job_spec), " ", 0);
    g_string_append(rows, "{");
    for (size_t i = 0; cells[i]; i++)
        g_string_append_printf(rows, "%s%s, ", i < G_N_ELEMENTS(COLUMNS) ? COLUMNS[i] : "",
                               cells[i]);
    g_string_append(rows, "}, ");
}

void run_jobs(SimFixture *fixture, const char *jobs, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *other_keys = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autoptr(GString) rows = g_string_new("");
    g_auto(GStrv) job_specs = g_strsplit(jobs, ";", 0);
    for (char **job_spec = job_specs; *job_spec; job_spec++)
        append_job_row(rows, *job_spec);
    g_string_replace(rows, "=", ": ", 0);
    run_scenario(fixture, "{trace: {jobs: [%s]}, %s}", rows->str, other_keys);
}

int sim_fixture_setup(void **state)
{
    *state = g_new0(SimFixture, 1);
    return 0;
}

int sim_fixture_teardown(void **state)
{
    sim_fixture_clear(*state);
    g_free(*state);
    return 0;
}

JobId find_job(const SimFixture *fixture, const char *id)
{
    IdBuffer buffer;
    for (JobId job = 0; job < fixture->scenario.trace.jobs.count; job++)
        if (g_str_equal(trace_format_job_id(&fixture->scenario.trace, job, &buffer), id))
            return job;
    fail_msg("the trace has no job with id %s", id);
    return NONE;
}

int count_team_gpus(const SimFixture *fixture, int32_t team, Millis time)
{
    int gpus = 0;
    FOR_EACH (attempt, fixture->record.attempts)
        if (fixture->scenario.trace.jobs.data[attempt->job].team == team &&
            attempt->start <= time && time < attempt->end)
            gpus += attempt->gpus;
    return gpus;
}

int count_preemptions_until(const SimFixture *fixture, Millis time)
{
    int preemption_count = 0;
    FOR_EACH (attempt, fixture->record.attempts)
        preemption_count += attempt->preemptor != NONE && attempt->notice_time <= time;
    return preemption_count;
}

int count_attempts(const SimFixture *fixture, const char *id)
{
    JobId job = find_job(fixture, id);
    int attempt_count = 0;
    FOR_EACH (attempt, fixture->record.attempts)
        attempt_count += attempt->job == job;
    return attempt_count;
}

const Attempt *get_attempt(const SimFixture *fixture, const char *id, int attempt_index)
{
    JobId job = find_job(fixture, id);
    int attempt_count = 0;
    FOR_EACH (attempt, fixture->record.attempts)
        if (attempt->job == job && attempt_count++ == attempt_index)
            return attempt;
    fail_msg("job %s has %d attempts, so index %d is out of range", id, attempt_count,
             attempt_index);
    return fixture->record.attempts.data;
}

static void assert_text_and_free(GString *actual, const char *expected)
{
    g_autofree char *text = g_string_free(actual, FALSE);
    assert_string_equal(g_strstrip(text), expected);
}

static void assert_times(const SimFixture *fixture, const char *expected,
                         Millis (*get_time)(const SimFixture *, const char *))
{
    GString *actual = g_string_new("");
    g_auto(GStrv) assignments = g_strsplit(expected, " ", 0);
    for (char **assignment = assignments; *assignment; assignment++) {
        const char *id = g_strdelimit(*assignment, "=", '\0');
        Millis time = get_time(fixture, id);
        if (time == UNSET)
            g_string_append_printf(actual, "%s=never ", id);
        else
            g_string_append_printf(actual, "%s=%.12g ", id, to_seconds(time));
    }
    assert_text_and_free(actual, expected);
}

static Millis get_first_start_time(const SimFixture *fixture, const char *id)
{
    return count_attempts(fixture, id) ? get_attempt(fixture, id, 0)->start : UNSET;
}

static Millis get_job_end_time(const SimFixture *fixture, const char *id)
{
    return fixture->record.job_results[find_job(fixture, id)].end;
}

void assert_starts(const SimFixture *fixture, const char *expected)
{
    assert_times(fixture, expected, get_first_start_time);
}

void assert_ends(const SimFixture *fixture, const char *expected)
{
    assert_times(fixture, expected, get_job_end_time);
}

void assert_preemptions(const SimFixture *fixture, const char *expected)
{
    const Trace *trace = &fixture->scenario.trace;
    GString *actual = g_string_new("");
    IdBuffer victim_id, preemptor_id;
    FOR_EACH (attempt, fixture->record.attempts)
        if (attempt->preemptor != NONE)
            g_string_append_printf(actual, "%s<%s@%.12g ",
                                   trace_format_job_id(trace, attempt->job, &victim_id),
                                   trace_format_job_id(trace, attempt->preemptor, &preemptor_id),
                                   to_seconds(attempt->notice_time));
    assert_text_and_free(actual, expected);
}

void assert_placement(const SimFixture *fixture, const char *id, const char *expected)
{
    int64_t attempt_index = get_attempt(fixture, id, 0) - fixture->record.attempts.data;
    GString *actual = g_string_new("");
    FOR_EACH (placement, fixture->record.placements)
        if (placement->attempt == attempt_index)
            g_string_append_printf(actual, "%d:%d ", placement->node, placement->gpus);
    assert_text_and_free(actual, expected);
}

void assert_attempts(const SimFixture *fixture, const char *id, const char *expected)
{
    JobId job = find_job(fixture, id);
    GString *actual = g_string_new("");
    FOR_EACH (attempt, fixture->record.attempts)
        if (attempt->job == job)
            g_string_append_printf(actual, "%.12g-%.12g:%d ", to_seconds(attempt->start),
                                   to_seconds(attempt->end), attempt->gpus);
    assert_text_and_free(actual, expected);
}

void assert_conflicts(const SimFixture *fixture, const char *expected)
{
    const Trace *trace = &fixture->scenario.trace;
    GString *actual = g_string_new("");
    IdBuffer id;
    FOR_EACH (conflict, fixture->record.conflicts) {
        g_string_append_printf(actual, "%s:%s", CONFLICT_NAMES[conflict->kind],
                               trace_format_job_id(trace, conflict->job, &id));
        if (conflict->blocking_job != NONE)
            g_string_append_printf(actual, "<%s",
                                   trace_format_job_id(trace, conflict->blocking_job, &id));
        g_string_append_printf(actual, "@%.12g ", to_seconds(conflict->time));
    }
    assert_text_and_free(actual, expected);
}

void assert_team_gpus(const SimFixture *fixture, Millis time, const char *expected)
{
    g_auto(GStrv) expected_counts = g_strsplit(expected, " ", 0);
    g_autoptr(GString) actual = g_string_new("");
    for (int32_t team = 0; expected_counts[team]; team++)
        g_string_append_printf(actual, "%s%d", team ? " " : "",
                               count_team_gpus(fixture, team, time));
    assert_string_equal(actual->str, expected);
}

void assert_bin(const SimFixture *fixture, Bin bin, double expected)
{
    assert_near(fixture->results.summary.bin_gpu_seconds[bin], expected, 1e-6);
}

void assert_near(double actual, double expected, double tolerance)
{
    if (!(fabs(actual - expected) <= tolerance))
        fail_msg("%.12g is not within %g of %.12g", actual, tolerance, expected);
}
