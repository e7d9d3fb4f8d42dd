#include "sim/experiment/sweep/part_reader.h"

#include "sim/experiment/sweep/design_parser.h"
#include "sim/experiment/sweep/sweep_writer.h"
#include "sim/output/hdf5/columns.h"
#include "sim/output/hdf5/result_file.h"
#include "sim/util/version.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

constexpr int ROWS_PER_READ = 256;
constexpr int MAX_LISTED_MISSING_SHARDS = 10;

typedef struct {
    Sweep *sweep;
    Journal *journal;
    const char *first_path;
    int32_t shard_count;
    const char **path_by_shard; /* indexed by shard id - 1; nullptr until that part is read */
} PartMerger;

static bool root_attribute_equals(Hdf5File *file, const char *name, const char *expected_text)
{
    g_autofree char *text = hdf5_get_text(file, "/", name);
    return g_str_equal(text, expected_text);
}

static void import_run(Hdf5File *file, Journal *journal, int64_t run_index, const char *base64,
                       bool skips_failed_runs)
{
    gsize size;
    g_autofree guchar *bytes = g_base64_decode(base64, &size);
    g_auto(RunRow) row = {};
    file->has_failed |=
        run_index < 0 || run_index == INT64_MAX || !run_row_deserialize(bytes, size, &row);
    if (!file->has_failed && (row.status == RUN_OK || !skips_failed_runs))
        journal_add_run(journal, run_index, bytes, size);
}

/* Sets `file->failed` if a row is corrupt. */
static void import_runs(Hdf5File *file, Journal *journal, bool skips_failed_runs)
{
    int32_t row_count = hdf5_get_column_length(file, "packed", "row");
    journal_begin_transaction(journal);
    for (int64_t first_row_index = 0; first_row_index < row_count && !file->has_failed;
         first_row_index += ROWS_PER_READ) {
        int32_t batch_size = (int32_t)MIN(row_count - first_row_index, ROWS_PER_READ);
        int64_t run_indices[ROWS_PER_READ] = {};
        char *encoded_rows[ROWS_PER_READ] = {};
        hdf5_read_column(file, "runs", "id", H5T_NATIVE_INT64, (int32_t)first_row_index, batch_size,
                         run_indices);
        hdf5_read_column(file, "packed", "row", file->text_type, (int32_t)first_row_index,
                         batch_size, (void *)encoded_rows);
        for (int32_t i = 0; i < batch_size; i++) {
            g_autofree char *base64 = hdf5_take_string(encoded_rows[i]);
            import_run(file, journal, run_indices[i], base64, skips_failed_runs);
        }
    }
    journal_commit_transaction(journal);
}

void recover_runs_from_part(const char *path, Journal *journal)
{
    Hdf5File file;
    if (hdf5_open(&file, path) && root_attribute_equals(&file, "stamp", journal_get_key(journal)))
        import_runs(&file, journal, true);
    hdf5_close(&file);
}

static bool read_sweep_attributes(Hdf5File *file, Sweep *sweep, const char *path, Error *error)
{
    SweepProvenance *provenance = &sweep->provenance;
    provenance->name = hdf5_get_text(file, "/", "name");
    provenance->sweep_yaml = hdf5_get_text(file, "/", "sweep");
    provenance->scenario_yaml = hdf5_get_text(file, "/", "scenario");
    provenance->input_checksums = hdf5_get_text(file, "/", "input_checksums");
    provenance->fingerprint = hdf5_get_text(file, "/", "fingerprint");
    hdf5_get_scalar(file, "/", "seed", H5T_NATIVE_UINT64, &provenance->first_seed);
    ConfigNode *config = config_parse_text(provenance->sweep_yaml, path, error);
    return config && design_parse(config, &sweep->design, error);
}

static bool set_corrupt_part_error(Error *error, const char *path)
{
    return set_input_error(error, (FileLocation){path, 0},
                           "the part is corrupt; delete it and rerun its shard");
}

static bool set_not_a_part_error(Error *error, const char *path)
{
    return set_input_error(error, (FileLocation){path, 0},
                           "is not a part file written by `sweep --shard`");
}

/* The first part defines the sweep. Each later part must be another shard of the same sweep. */
static bool register_shard(PartMerger *merger, Hdf5File *file, const char *path, Error *error)
{
    FileLocation location = {path, 0};
    Shard shard = {};
    hdf5_get_scalar(file, "/", "shard", H5T_NATIVE_INT32, &shard.id);
    hdf5_get_scalar(file, "/", "shards", H5T_NATIVE_INT32, &shard.count);
    if (shard.id < 1 || shard.id > shard.count || shard.count > MAX_SHARDS)
        return set_corrupt_part_error(error, path);
    if (!merger->path_by_shard) {
        merger->first_path = path;
        merger->shard_count = shard.count;
        merger->path_by_shard = g_new0(const char *, shard.count);
        if (!read_sweep_attributes(file, merger->sweep, path, error))
            return false;
    }
    const SweepProvenance *provenance = &merger->sweep->provenance;
    if (!root_attribute_equals(file, "fingerprint", provenance->fingerprint))
        return set_input_error(error, location, "is from a different sweep than %s: %s differs",
                               merger->first_path,
                               root_attribute_equals(file, "sweep", provenance->sweep_yaml)
                                   ? "an input file"
                                   : "the sweep or its scenario");
    if (shard.count != merger->shard_count)
        return set_input_error(error, location, "is one of %d parts, but %s is one of %d",
                               shard.count, merger->first_path, merger->shard_count);
    const char **registered_path = &merger->path_by_shard[shard.id - 1];
    if (*registered_path)
        return set_input_error(error, location, "part %d of %d is a duplicate of %s", shard.id,
                               shard.count, *registered_path);
    *registered_path = path;
    return true;
}

static bool merge_open_part(PartMerger *merger, Hdf5File *file, const char *path, Error *error)
{
    FileLocation location = {path, 0};
    if (!root_attribute_equals(file, "kind", FILE_KIND_SWEEP_PART))
        return set_not_a_part_error(error, path);
    if (hdf5_get_double(file, "/", "format_version") > RESULT_FORMAT_VERSION)
        return set_input_error(error, location, "was written by a newer version of clustersim");
    if (!root_attribute_equals(file, "version", CLUSTERSIM_VERSION)) {
        Warning warning = {
            g_strdup("other-version"),
            g_strdup("was written by another version of clustersim, whose metrics may differ"),
            location};
        ARRAY_PUSH(merger->sweep->warnings, warning);
    }
    if (!register_shard(merger, file, path, error))
        return false;
    import_runs(file, merger->journal, false);
    return journal_check(merger->journal, error) &&
           (!file->has_failed || set_corrupt_part_error(error, path));
}

static bool merge_part(PartMerger *merger, const char *path, Error *error)
{
    if (access(path, R_OK) != 0)
        return set_input_error(error, (FileLocation){path, 0}, "cannot read the part: %s",
                               strerror(errno));
    if (!is_hdf5_file(path))
        return set_not_a_part_error(error, path);
    access_limit_add_source(&merger->sweep->access_limit, path);
    Hdf5File file;
    bool ok = hdf5_open(&file, path) ? merge_open_part(merger, &file, path, error)
                                     : set_corrupt_part_error(error, path);
    hdf5_close(&file);
    return ok;
}

static bool check_no_missing_shards(const PartMerger *merger, Error *error)
{
    g_autoptr(GString) missing_ids = g_string_new(nullptr);
    int missing_count = 0;
    for (int32_t i = 0; i < merger->shard_count; i++)
        if (!merger->path_by_shard[i] && ++missing_count <= MAX_LISTED_MISSING_SHARDS)
            g_string_append_printf(missing_ids, "%s%d", missing_count > 1 ? ", " : "", i + 1);
    return missing_count == 0 ||
           set_input_error(error, (FileLocation){}, "%d of the %d parts %s missing: %s%s",
                           missing_count, merger->shard_count, missing_count == 1 ? "is" : "are",
                           missing_ids->str,
                           missing_count > MAX_LISTED_MISSING_SHARDS ? " and others" : "");
}

static bool check_no_missing_runs(const SweepDesign *design, Journal *journal, Error *error)
{
    SweepIndices missing_runs = {};
    bool ok =
        plan_next_runs(design, SINGLE_SHARD, journal, &missing_runs, error) &&
        (missing_runs.count == 0 ||
         set_input_error(error, (FileLocation){}, "a part is corrupt: %d of the runs are missing",
                         missing_runs.count));
    ARRAY_FREE(missing_runs);
    return ok;
}

bool merge_sweep_parts(char *const *paths, Sweep *sweep, Journal *journal, Error *error)
{
    *sweep = (Sweep){};
    PartMerger merger = {.sweep = sweep, .journal = journal};
    bool ok = true;
    for (; ok && *paths; paths++)
        ok = merge_part(&merger, *paths, error);
    ok = ok && check_no_missing_shards(&merger, error) &&
         check_no_missing_runs(&sweep->design, journal, error);
    g_free((void *)merger.path_by_shard);
    return ok;
}
