/* Reads a run's Summary from its result file, which may be corrupt or from another version. */
#include "sim/output/hdf5/columns.h"
#include "sim/output/hdf5/result_file.h"
#include "sim/output/hdf5/team_waits.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

/* Just under 2^53, up to which a double represents every integer. */
constexpr double MAX_EXACT_INTEGER = 9e15;

bool is_result_file(const char *path)
{
    return is_hdf5_file(path);
}

/* Returns `value` if it can be converted to an integer. Otherwise marks `file` as failed and
 * returns 0. */
static double check_integer_range(Hdf5File *file, double value)
{
    bool is_in_range = fabs(value) <= MAX_EXACT_INTEGER;
    file->has_failed |= !is_in_range;
    return is_in_range ? value : 0;
}

static void set_metric(Hdf5File *file, const MetricDescriptor *metric, void *object, double value)
{
    metric_set(metric, object, metric->is_count ? check_integer_range(file, value) : value);
}

static StopReason read_stop_reason(Hdf5File *file)
{
    g_autofree char *name = hdf5_get_text(file, "/", "stop");
    for (int stop_reason = 0; stop_reason < STOP_REASON_COUNT; stop_reason++)
        if (g_str_equal(name, STOP_REASON_NAMES[stop_reason]))
            return stop_reason;
    file->has_failed = true;
    return STOP_DRAINED;
}

static void read_run_summary(Hdf5File *file, Summary *summary)
{
    summary->name = hdf5_get_text(file, "/", "name");
    summary->policy = hdf5_get_text(file, "/", "policy");
    summary->node_count =
        (int64_t)check_integer_range(file, hdf5_get_double(file, "/", "cluster_nodes"));
    summary->gpus = (int64_t)check_integer_range(file, hdf5_get_double(file, "/", "cluster_gpus"));
    summary->stop_reason = read_stop_reason(file);
    summary->epoch = UNSET;
    if (H5Aexists(file->id, "epoch") > 0)
        summary->epoch =
            llround(check_integer_range(file, hdf5_get_double(file, "/", "epoch") * SECOND));
    FOR_EACH (metric, RUN_METRICS)
        if (!metric->is_optional ||
            H5Aexists_by_name(file->id, "summary", metric->name, H5P_DEFAULT) > 0)
            set_metric(file, metric, &summary->metrics,
                       hdf5_get_double(file, "summary", metric->name));
    hdf5_read_column(file, "bins", "gpu_seconds", H5T_NATIVE_DOUBLE, 0, BIN_COUNT,
                     summary->bin_gpu_seconds);

    int32_t assumption_count = hdf5_get_column_length(file, "assumptions", "text");
    for (int32_t row_index = 0; row_index < assumption_count && !file->has_failed; row_index++) {
        g_autofree char *topic = hdf5_read_cell_text(file, "assumptions", "topic", row_index);
        Assumption assumption = {g_intern_string(topic),
                                 hdf5_read_cell_text(file, "assumptions", "text", row_index)};
        ARRAY_PUSH(summary->assumptions, assumption);
    }
}

/* Returns false only if out of memory. */
static bool read_group_table(Hdf5File *file, const char *table_name, MetricTable metrics,
                             GroupMetricsArray *groups)
{
    int32_t row_count = hdf5_get_column_length(file, table_name, "name");
    g_autofree char **names = TRY_NEW(char *, row_count);
    g_autofree double *values = TRY_NEW(double, row_count);
    if (!names || !values || !ARRAY_TRY_RESERVE(*groups, row_count))
        return false;
    hdf5_read_column(file, table_name, "name", file->text_type, 0, row_count, (void *)names);
    for (int32_t row_index = 0; row_index < row_count; row_index++)
        groups->data[groups->count++] = (GroupMetrics){.name = hdf5_take_string(names[row_index])};
    FOR_EACH (metric, metrics) {
        hdf5_read_column(file, table_name, metric->name, H5T_NATIVE_DOUBLE, 0, row_count, values);
        for (int32_t row_index = 0; row_index < row_count; row_index++)
            set_metric(file, metric, &groups->data[row_index], values[row_index]);
    }
    return true;
}

/* Marks `file` as failed if a value is `enum_count` or more. Returns nullptr if out of memory. */
static uint8_t *read_enum_column(Hdf5File *file, const char *table_name, const char *column_name,
                                 int enum_count, int32_t *row_count)
{
    *row_count = hdf5_get_column_length(file, table_name, column_name);
    uint8_t *values = TRY_NEW(uint8_t, *row_count);
    if (values)
        hdf5_read_column(file, table_name, column_name, H5T_NATIVE_UINT8, 0, *row_count, values);
    for (int32_t row_index = 0; values && row_index < *row_count; row_index++)
        file->has_failed |= values[row_index] >= enum_count;
    return values;
}

/* Returns false only if out of memory. */
static bool read_unschedulable_jobs(Hdf5File *file, Summary *summary)
{
    int32_t job_count;
    g_autofree uint8_t *obstacles =
        read_enum_column(file, "jobs", "obstacle", OBSTACLE_COUNT, &job_count);
    for (JobId job = 0; obstacles && !file->has_failed && job < job_count; job++) {
        UnschedulableJobs *unschedulable_jobs = &summary->unschedulable[obstacles[job]];
        if (obstacles[job] != OBSTACLE_NONE && unschedulable_jobs->count++ < MAX_LISTED_JOBS)
            ARRAY_PUSH(unschedulable_jobs->first_ids, hdf5_read_cell_text(file, "jobs", "id", job));
    }
    return obstacles;
}

/* Returns false only if out of memory. */
static bool read_obstacle_causes(Hdf5File *file, Summary *summary)
{
    if (H5Lexists(file->id, "obstacles", H5P_DEFAULT) <= 0)
        return true;
    int32_t row_count;
    g_autofree uint8_t *obstacles =
        read_enum_column(file, "obstacles", "obstacle", OBSTACLE_COUNT, &row_count);
    for (int32_t i = 0; obstacles && !file->has_failed && i < row_count; i++)
        ARRAY_PUSH(summary->unschedulable[obstacles[i]].causes,
                   hdf5_read_cell_text(file, "obstacles", "text", i));
    return obstacles;
}

static void read_stuck_jobs(Hdf5File *file, UnschedulableJobs *stuck_jobs)
{
    if (H5Lexists(file->id, "stuck", H5P_DEFAULT) <= 0)
        return;
    stuck_jobs->count = hdf5_get_column_length(file, "stuck", "job");
    for (int32_t row_index = 0;
         row_index < MIN(stuck_jobs->count, MAX_LISTED_JOBS) && !file->has_failed; row_index++) {
        JobId job = 0;
        hdf5_read_column(file, "stuck", "job", H5T_NATIVE_INT32, row_index, 1, &job);
        ARRAY_PUSH(stuck_jobs->first_ids, hdf5_read_cell_text(file, "jobs", "id", job));
    }
}

/* Returns false only if out of memory. */
static bool read_conflicts(Hdf5File *file, Summary *summary)
{
    summary->arbiter = hdf5_get_text(file, "conflicts", "arbiter");
    int32_t row_count;
    g_autofree uint8_t *kinds =
        read_enum_column(file, "conflicts", "kind", CONFLICT_KIND_COUNT, &row_count);
    for (int32_t row_index = 0; kinds && !file->has_failed && row_index < row_count; row_index++)
        summary->conflict_counts[kinds[row_index]]++;
    return kinds;
}

static bool read_result(Hdf5File *file, FileLocation location, Summary *summary, Error *error)
{
    double version = hdf5_get_double(file, "/", "format_version");
    g_autofree char *program = hdf5_get_text(file, "/", "program");
    if (file->has_failed || !g_str_equal(program, "clustersim"))
        return set_input_error(error, location, "is an HDF5 file, but not a clustersim result");
    if (version > RESULT_FORMAT_VERSION)
        return set_input_error(error, location,
                               "was written by a newer version of clustersim: format_version %g "
                               "exceeds the supported maximum of %d",
                               version, RESULT_FORMAT_VERSION);

    if (H5Aexists(file->id, "kind") > 0)
        return set_input_error(
            error, location,
            "is a sweep result, not a run result; use `sweep --records` to save each run's result");
    read_run_summary(file, summary);
    read_stuck_jobs(file, &summary->stuck);
    if (!read_group_table(file, "teams", TEAM_METRICS, &summary->teams) ||
        !read_group_table(file, "classes", GROUP_METRICS, &summary->classes) ||
        !read_group_table(file, "services", SERVICE_METRICS, &summary->services) ||
        !team_waits_read(file, &summary->teams) || !read_conflicts(file, summary) ||
        !read_unschedulable_jobs(file, summary) || !read_obstacle_causes(file, summary))
        return set_out_of_memory_error(error);
    return !file->has_failed ||
           set_input_error(error, location,
                           "the result is incomplete or corrupt; rerun its scenario");
}

bool result_file_read(const char *path, Summary *summary, Error *error)
{
    *summary = (Summary){};
    FileLocation location = {.file = g_intern_string(path)};
    if (access(path, R_OK) != 0)
        return set_input_error(error, location, "%s", strerror(errno));
    if (!is_hdf5_file(path))
        return set_input_error(error, location,
                               "is not a clustersim result: expected an HDF5 file");

    Hdf5File file;
    bool is_successful =
        hdf5_open(&file, path)
            ? read_result(&file, location, summary, error)
            : set_input_error(error, location, "the HDF5 file is truncated or corrupt");
    hdf5_close(&file);
    return is_successful;
}
