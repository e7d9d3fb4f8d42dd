/* Tests writing and reading result files, including corrupt files and write failures. */
#include "sim/output/hdf5/columns.h"
#include "sim/output/hdf5/result_file.h"
#include "tests/support/record_builder.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <sys/resource.h>

/* LeakSanitizer suppression: HDF5 leaks the memory of a file that it fails to flush. */
[[gnu::visibility("default")]] const char *
__lsan_default_suppressions() // NOLINT(bugprone-reserved-identifier)
{
    return "leak:libhdf5";
}

static char *test_directory, *result_path;

static bool write_result_to_path(const char *path, RecordBuilder *builder, Error *error)
{
    record_builder_analyse(builder);
    return result_file_write(path, &builder->scenario, "seed: 1\n", &builder->record,
                             &builder->results, (AccessLimit){}, error);
}

static void write_result(RecordBuilder *builder)
{
    Error error;
    assert_true(write_result_to_path(result_path, builder, &error));
}

static void add_max_jobs(RecordBuilder *builder)
{
    for (int i = 0; i < RECORD_BUILDER_MAX_JOBS; i++)
        record_builder_add_completed_job(builder, i % 3, 8, i * SECOND, i * MINUTE,
                                         (i + 1) * MINUTE);
}

static void assert_metrics_equal(MetricTable metrics, const void *actual, const void *expected)
{
    FOR_EACH (metric, metrics) {
        double actual_value = metric_get(metric, actual),
               expected_value = metric_get(metric, expected);
        assert_true(actual_value == expected_value ||
                    (isnan(actual_value) && isnan(expected_value)));
    }
}

static void assert_read_rejected(const char *expected_message)
{
    Summary summary;
    Error error;
    assert_false(result_file_read(result_path, &summary, &error));
    assert_int_equal(error.kind, ERROR_INPUT);
    assert_non_null(strstr(error.message, result_path));
    assert_non_null(strstr(error.message, expected_message));
    summary_clear(&summary);
}

static void test_summary_round_trips(void **state)
{
    RecordBuilder *builder = *state;
    record_builder_add_completed_job(builder, 0, 8, 0, 0, HOUR);
    record_builder_add_completed_job(builder, 1, 2, 0, HOUR, 3 * HOUR);
    for (int i = 0; i < 7; i++)
        builder->record.job_results[record_builder_add_job(builder, 0, 16, 0, HOUR)].obstacle =
            OBSTACLE_NODES;
    trace_make_id(&builder->scenario.trace, "größer", &builder->scenario.trace.jobs.data[3].id);
    scenario_add_assumption(&builder->scenario, "quotas", "Proportional to usage.");
    builder->scenario.trace.epoch = 1743202800123;
    builder->record.stop_reason = STOP_LIVELOCK;
    write_result(builder);

    Summary actual;
    Error error;
    const Summary *expected = &builder->results.summary;
    assert_true(is_result_file(result_path));
    assert_true(result_file_read(result_path, &actual, &error));
    assert_string_equal(actual.name, "test-run");
    assert_string_equal(actual.policy, "fifo");
    assert_true(actual.node_count == 1 && actual.gpus == 8 && actual.stop_reason == STOP_LIVELOCK);
    assert_int_equal(actual.epoch, 1743202800123);
    assert_metrics_equal(RUN_METRICS, &actual.metrics, &expected->metrics);
    assert_memory_equal(actual.bin_gpu_seconds, expected->bin_gpu_seconds,
                        sizeof(double[BIN_COUNT]));
    assert_metrics_equal(TEAM_METRICS, &actual.teams.data[1], &expected->teams.data[1]);
    assert_metrics_equal(GROUP_METRICS, &actual.classes.data[0], &expected->classes.data[0]);
    assert_string_equal(actual.teams.data[2].name, "team2");
    assert_string_equal(actual.assumptions.data[0].topic, "quotas");
    assert_string_equal(actual.assumptions.data[0].text, "Proportional to usage.");

    const UnschedulableJobs *oversized_jobs = &actual.unschedulable[OBSTACLE_NODES];
    assert_int_equal(oversized_jobs->count, 7);
    assert_int_equal(oversized_jobs->first_ids.count, MAX_LISTED_JOBS);
    assert_string_equal(oversized_jobs->first_ids.data[0], "2");
    assert_string_equal(oversized_jobs->first_ids.data[1], "größer");
    summary_clear(&actual);
}

static void test_columns_continue_after_first_block(void **state)
{
    add_max_jobs(*state);
    write_result(*state);
    Hdf5File file;
    double wait_time, end_time;
    assert_true(hdf5_open(&file, result_path));
    hdf5_read_column(&file, "jobs", "wait", H5T_NATIVE_DOUBLE, 19999, 1, &wait_time);
    hdf5_read_column(&file, "attempts", "end", H5T_NATIVE_DOUBLE, 19999, 1, &end_time);
    g_autofree char *id = hdf5_read_cell_text(&file, "jobs", "id", 19999);
    hdf5_close(&file);
    assert_close(wait_time, 19999 * 59);
    assert_close(end_time, 20000 * 60);
    assert_string_equal(id, "19999");
}

static void test_non_result_file_is_rejected(void **)
{
    g_remove(result_path);
    assert_read_rejected("No such file");
    assert_true(g_file_set_contents(result_path, "cluster: {nodes: 1}\n", -1, nullptr));
    assert_false(is_result_file(result_path));
    assert_read_rejected("is not a clustersim result");
    H5Fclose(H5Fcreate(result_path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    assert_read_rejected("an HDF5 file, but not a clustersim result");
}

static void write_header_only(int version)
{
    Hdf5File file;
    Error error;
    assert_true(hdf5_create(&file, result_path, nullptr, (AccessLimit){}, &error));
    hdf5_set_text(&file, file.id, "program", "clustersim");
    hdf5_set_int(&file, file.id, "format_version", version);
    assert_true(hdf5_commit(&file, &error));
}

static void test_newer_format_version_is_rejected(void **)
{
    write_header_only(2);
    assert_read_rejected("format_version 2 exceeds");
}

static void test_corrupt_result_is_rejected(void **state)
{
    write_header_only(1);
    assert_read_rejected("incomplete or corrupt");
    write_result(*state);
    assert_int_equal(truncate(result_path, 10000), 0);
    assert_read_rejected("truncated or corrupt");
}

static void test_invalid_output_path_is_input_error(void **state)
{
    Error error;
    assert_false(write_result_to_path(test_directory, *state, &error));
    assert_int_equal(error.kind, ERROR_INPUT);
    g_autofree char *path_in_missing_directory =
        g_build_filename(test_directory, "absent", "result.h5", nullptr);
    assert_false(write_result_to_path(path_in_missing_directory, *state, &error));
    assert_int_equal(error.kind, ERROR_INPUT);
    assert_non_null(strstr(error.message, "the parent directory does not exist"));
}

static bool write_result_with_size_limit(rlim_t max_bytes, RecordBuilder *builder, Error *error)
{
    struct rlimit original_limit;
    getrlimit(RLIMIT_FSIZE, &original_limit);
    (void)signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){max_bytes, original_limit.rlim_max});
    bool is_written = write_result_to_path(result_path, builder, error);
    setrlimit(RLIMIT_FSIZE, &original_limit);
    return is_written;
}

static void test_full_disk_preserves_previous_result(void **state)
{
    add_max_jobs(*state);
    assert_true(g_file_set_contents(result_path, "old", -1, nullptr));
    for (rlim_t max_bytes = 0; max_bytes < 2500000; max_bytes = 3 * max_bytes + 1000) {
        Error error;
        assert_false(write_result_with_size_limit(max_bytes, *state, &error));
        assert_int_equal(error.kind, ERROR_SYSTEM);
        assert_non_null(strstr(error.message, "File too large"));
        g_autofree char *text = nullptr;
        assert_true(g_file_get_contents(result_path, &text, nullptr, nullptr));
        assert_string_equal(text, "old");
    }
}

int main()
{
    const struct CMUnitTest tests[] = {
        RECORD_BUILDER_TEST(test_summary_round_trips),
        RECORD_BUILDER_TEST(test_columns_continue_after_first_block),
        cmocka_unit_test(test_non_result_file_is_rejected),
        cmocka_unit_test(test_newer_format_version_is_rejected),
        RECORD_BUILDER_TEST(test_corrupt_result_is_rejected),
        RECORD_BUILDER_TEST(test_invalid_output_path_is_input_error),
        RECORD_BUILDER_TEST(test_full_disk_preserves_previous_result),
    };
    test_directory = g_dir_make_tmp(nullptr, nullptr);
    result_path = g_build_filename(test_directory, "result.h5", nullptr);
    int failure_count = cmocka_run_group_tests(tests, nullptr, nullptr);
    g_remove(result_path);
    /* g_rmdir fails if a test leaked a temporary file. */
    return failure_count || g_rmdir(test_directory) != 0;
}
