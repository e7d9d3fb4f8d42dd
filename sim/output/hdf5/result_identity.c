#include "sim/output/hdf5/result_identity.h"

#include "sim/output/hdf5/hdf5_file.h"

static bool has_root_attribute(const Hdf5File *file, const char *name)
{
    return H5Aexists(file->id, name) > 0;
}

/* Uses only the names of attributes, so that a result with corrupt data is still identified. */
static ResultKind identify_result_kind(const Hdf5File *file)
{
    if (!has_root_attribute(file, "program") || !has_root_attribute(file, "format_version") ||
        !has_root_attribute(file, "input_checksums"))
        return RESULT_KIND_NONE;
    if (has_root_attribute(file, "shard"))
        return RESULT_KIND_SWEEP_PART;
    return has_root_attribute(file, "kind") ? RESULT_KIND_SWEEP : RESULT_KIND_RUN;
}

ResultKind result_file_read_kind(const char *path)
{
    if (!is_hdf5_file(path))
        return RESULT_KIND_NONE;
    Hdf5File file;
    ResultKind result_kind =
        hdf5_open_unverified(&file, path) ? identify_result_kind(&file) : RESULT_KIND_NONE;
    hdf5_close(&file);
    return result_kind;
}

char *format_input_checksums(const Scenario *scenario)
{
    GString *lines = g_string_new(nullptr);
    FOR_EACH (input, scenario->inputs) {
        g_autofree char *name = g_path_get_basename(input->path);
        g_string_append_printf(lines, "%s%08x  %s", lines->len ? "\n" : "", input->crc32, name);
    }
    return g_string_free(lines, false);
}

static char *hash_run_inputs(const char *scenario_yaml, const char *input_checksums)
{
    g_autofree char *text = g_strjoin("\n", scenario_yaml, input_checksums, nullptr);
    /* Attributes are stored as valid UTF-8. */
    g_autofree char *valid_text = g_utf8_make_valid(text, -1);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, valid_text, -1);
}

char *compute_run_fingerprint(const Scenario *scenario, const char *scenario_yaml)
{
    g_autofree char *input_checksums = format_input_checksums(scenario);
    return hash_run_inputs(scenario_yaml, input_checksums);
}

static char *read_fingerprint(Hdf5File *file, ResultKind result_kind)
{
    if (result_kind != RESULT_KIND_RUN)
        return hdf5_get_text(file, "/", "fingerprint");
    g_autofree char *scenario_yaml = hdf5_get_text(file, "/", "scenario");
    g_autofree char *input_checksums = hdf5_get_text(file, "/", "input_checksums");
    return hash_run_inputs(scenario_yaml, input_checksums);
}

bool result_file_has_fingerprint(const char *path, ResultKind result_kind, const char *fingerprint)
{
    if (result_file_read_kind(path) != result_kind)
        return false;
    Hdf5File file;
    g_autofree char *stored_fingerprint =
        hdf5_open(&file, path) ? read_fingerprint(&file, result_kind) : nullptr;
    hdf5_close(&file);
    return g_strcmp0(stored_fingerprint, fingerprint) == 0;
}
