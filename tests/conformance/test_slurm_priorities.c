/* Compares priorities, usage and fair-share factors with the recorded output of squeue, sshare and
 * sacct. */
#include "tests/policies/slurm/slurm_fixture.h"

#include <math.h>

#define RECORDING_DIRECTORY "tests/conformance/slurm/"

/* Returns the data rows of a CSV file of a recording. The file must have no quoted cells. */
static GPtrArray *read_rows(const char *case_name, const char *file_name)
{
    g_autofree char *path = g_strconcat(RECORDING_DIRECTORY, case_name, "/", file_name, nullptr),
                    *text = nullptr;
    assert_true(g_file_get_contents(path, &text, nullptr, nullptr));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", 0);
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (char **line = lines + 1; *line; line++)
        g_ptr_array_add(rows, g_strsplit(*line, ",", 0));
    assert_true(rows->len > 0);
    return rows;
}

static void run_case_with_events(SimFixture *fixture, const char *case_name, const char *events)
{
    run_scenario(
        fixture,
        "{policy: {slurm: {conf: " RECORDING_DIRECTORY
        "%s/slurm.conf, accounts: " RECORDING_DIRECTORY "%s/accounts.cfg, qos: " RECORDING_DIRECTORY
        "%s/qos.txt}}, trace: " RECORDING_DIRECTORY "%s/jobs.csv, checkpoint: none, events: [%s]}",
        case_name, case_name, case_name, case_name, events);
}

static void run_case(SimFixture *fixture, const char *case_name)
{
    run_case_with_events(fixture, case_name, "");
}

constexpr int MAX_ROWS = 64;
constexpr int MAX_SECONDS = 1000;

typedef struct {
    double usage[MAX_ROWS], fairshare[MAX_ROWS];
    int64_t priorities[MAX_ROWS];
} PrioritySnapshotBuffers;

static double parse_number(const char *text)
{
    return g_ascii_strtod(text, nullptr);
}

/* Slurm sometimes reallocates freed nodes one second late, or detects a job's end one second early
 * or late. This function reproduces the timing of one recording: all nodes are drained for the
 * second before each recorded start, and jobs have their recorded durations. The model still
 * decides which jobs start. */
static void run_case_with_recorded_timing(SimFixture *fixture, const char *case_name)
{
    g_autoptr(GPtrArray) attempts = read_rows(case_name, "expected.csv");
    bool has_start[MAX_SECONDS] = {}, has_preemption[MAX_SECONDS] = {};
    for (guint i = 0; i < attempts->len; i++) {
        char **row = attempts->pdata[i];
        has_start[(int)parse_number(row[1])] = true;
        has_preemption[(int)parse_number(row[2])] |= g_str_equal(row[3], "PREEMPTED");
    }
    g_autoptr(GString) events = g_string_new(nullptr);
    for (int time_seconds = 0; time_seconds + 1 < MAX_SECONDS; time_seconds++)
        if (!has_start[time_seconds] && !has_preemption[time_seconds] &&
            has_start[time_seconds + 1])
            g_string_append_printf(events, "{at: %d, drain: 8, for: 1}, ", time_seconds);
    run_case_with_events(fixture, case_name, events->str);
    for (guint i = 0; i < attempts->len; i++) {
        char **row = attempts->pdata[i];
        if (g_str_equal(row[3], "COMPLETED"))
            fixture->scenario.trace.jobs.data[find_job(fixture, row[0])].duration =
                llround(parse_number(row[2]) - parse_number(row[1])) * SECOND;
    }
}

static PrioritySnapshotBuffers capture_snapshot(SimFixture *fixture, double seconds)
{
    PrioritySnapshotBuffers snapshot;
    SlurmRunOptions options = get_slurm_run_options(fixture);
    options.priority_snapshot =
        &(PrioritySnapshot){snapshot.usage, snapshot.fairshare, snapshot.priorities};
    fixture->scenario.until = llround(seconds * SECOND);
    Record record;
    Error error;
    assert_true(slurm_schedule(&options, &fixture->scenario, &record, &error));
    record_clear(&record);
    return snapshot;
}

static int32_t find_association(const SlurmConfig *config, const char *account, const char *user)
{
    const Association *associations = config->associations.data;
    for (int32_t i = 0; i < config->associations.count; i++)
        if (*user ? associations[i].is_user && g_str_equal(associations[i].name, user) &&
                        g_str_equal(associations[associations[i].parent].name, account)
                  : !associations[i].is_user && g_str_equal(associations[i].name, account))
            return i;
    fail_msg("no association for account '%s' and user '%s'", account, user);
    return 0;
}

/* Returns the correction for the only recorded usage that differs by more than 1%. Job 35 ended at
 * 171 s and Slurm started job 4 on its nodes at 172 s, so dave's recorded usage of 12,158 lacks one
 * second of 128 CPUs, which is 1.05%. */
static double get_known_usage_error(const char *case_name, char **row)
{
    return g_str_equal(case_name, "random-preempt-1") && parse_number(row[0]) == 182 &&
                   g_str_equal(row[2], "dave")
               ? 128
               : 0;
}

static void assert_sshare_values_within_one_percent(SimFixture *fixture, const char *case_name)
{
    run_case(fixture, case_name);
    g_autoptr(GPtrArray) rows = read_rows(case_name, "sshare.csv");
    for (guint i = 0; i < rows->len; i++) {
        char **row = rows->pdata[i];
        PrioritySnapshotBuffers snapshot = capture_snapshot(fixture, parse_number(row[0]));
        int32_t association =
            find_association(get_slurm_run_options(fixture).config, row[1], row[2]);
        double known_error = get_known_usage_error(case_name, row);
        assert_near(floor(snapshot.usage[association]), parse_number(row[3]) + known_error,
                    known_error ? 0 : parse_number(row[3]) / 100);
        if (*row[2])
            assert_near(snapshot.fairshare[association], parse_number(row[4]), 1e-6);
    }
}

/* sshare truncates usage to an integer, and rounds factors to six decimals. sshare ran at the
 * beginning of the recorded second, before any job ended in that second. */
static void assert_exact_sshare_values(SimFixture *fixture, const char *case_name)
{
    run_case_with_recorded_timing(fixture, case_name);
    g_autoptr(GPtrArray) rows = read_rows(case_name, "sshare.csv");
    for (guint i = 0; i < rows->len; i++) {
        char **row = rows->pdata[i];
        PrioritySnapshotBuffers snapshot = capture_snapshot(fixture, parse_number(row[0]) - 0.001);
        int32_t association =
            find_association(get_slurm_run_options(fixture).config, row[1], row[2]);
        assert_near(floor(snapshot.usage[association]), parse_number(row[3]), 0);
        if (*row[2])
            assert_near(snapshot.fairshare[association], parse_number(row[4]), 1e-6);
    }
}

static void assert_squeue_priorities(SimFixture *fixture, const char *case_name)
{
    run_case_with_recorded_timing(fixture, case_name);
    g_autoptr(GPtrArray) rows = read_rows(case_name, "squeue.csv");
    for (guint i = 0; i < rows->len; i++) {
        char **row = rows->pdata[i];
        if (g_str_equal(row[3], "BeginTime"))
            continue;
        PrioritySnapshotBuffers snapshot = capture_snapshot(fixture, parse_number(row[0]));
        assert_int_equal(snapshot.priorities[find_job(fixture, row[1])], parse_number(row[2]));
    }
}

static void test_multifactor_priorities_match_sacct(void **state)
{
    run_case(*state, "multifactor-weights");
    PrioritySnapshotBuffers snapshot = capture_snapshot(*state, 1000);
    g_autoptr(GPtrArray) rows = read_rows("multifactor-weights", "sacct.csv");
    for (guint i = 0; i < rows->len; i++) {
        char **row = rows->pdata[i];
        assert_int_equal(snapshot.priorities[find_job(*state, row[0])], parse_number(row[1]));
    }
}

static void test_random_workload_usage_matches_sshare_within_one_percent(void **state)
{
    assert_sshare_values_within_one_percent(*state, "random-fairtree-1");
    assert_sshare_values_within_one_percent(*state, "random-multifactor-1");
    assert_sshare_values_within_one_percent(*state, "random-preempt-1");
}

static void test_usage_and_factors_match_sshare_with_recorded_timing(void **state)
{
    assert_exact_sshare_values(*state, "fairtree-basic");
    assert_exact_sshare_values(*state, "classic-fairshare");
    assert_exact_sshare_values(*state, "random-fairtree-1");
    assert_exact_sshare_values(*state, "random-multifactor-1");
    assert_exact_sshare_values(*state, "random-preempt-1");
    assert_exact_sshare_values(*state, "budget-safe");
    assert_exact_sshare_values(*state, "budget-unsafe");
    assert_exact_sshare_values(*state, "multifactor-age");
    assert_exact_sshare_values(*state, "multifactor-weights");
    assert_exact_sshare_values(*state, "preempt-exempt");
    assert_exact_sshare_values(*state, "preempt-grace");
    assert_exact_sshare_values(*state, "preempt-requeue");
}

static void test_pending_priorities_match_squeue(void **state)
{
    assert_squeue_priorities(*state, "multifactor-weights");
    assert_squeue_priorities(*state, "fairtree-basic");
    assert_squeue_priorities(*state, "classic-fairshare");
    assert_squeue_priorities(*state, "random-fairtree-1");
    assert_squeue_priorities(*state, "random-preempt-1");
    assert_squeue_priorities(*state, "multifactor-age");
    assert_squeue_priorities(*state, "random-multifactor-1");
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_multifactor_priorities_match_sacct),
        SIM_TEST(test_random_workload_usage_matches_sshare_within_one_percent),
        SIM_TEST(test_usage_and_factors_match_sshare_with_recorded_timing),
        SIM_TEST(test_pending_priorities_match_squeue),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
