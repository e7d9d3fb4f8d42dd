#include "sim/output/output_kind.h"

#include "sim/trace/trace_column.h"
#include "sim/util/file.h"
#include "sim/util/input_stream.h"

#include <sys/stat.h>

#define WORKLOAD_SPEC_SIGNATURE "# Written by clustersim trace generate; checksum "

/* The start of the output of format_verification_junit. */
constexpr char JUNIT_SIGNATURE[] =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=";

static const char *const OUTPUT_DESCRIPTIONS[] = {
    [OUTPUT_RUN_RESULT] = "a run result",
    [OUTPUT_SWEEP_RESULT] = "a sweep result",
    [OUTPUT_SWEEP_PART] = "a sweep part",
    [OUTPUT_TRACE] = "a trace as written by `clustersim trace`",
    [OUTPUT_WORKLOAD_SPEC] = "an unedited workload specification from `clustersim trace generate`",
    [OUTPUT_JUNIT_REPORT] = "a JUnit report from `clustersim verify`",
};

char *sign_workload_spec(const char *yaml)
{
    g_autofree char *checksum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, yaml, -1);
    return g_strdup_printf(WORKLOAD_SPEC_SIGNATURE "%.8s\n%s", checksum, yaml);
}

static bool is_unedited_workload_spec(const char *path)
{
    g_autofree char *text = file_read_text(path, (FileLocation){}, &(Error){});
    const char *signature_end = text ? strchr(text, '\n') : nullptr;
    g_autofree char *expected_text =
        signature_end ? sign_workload_spec(signature_end + 1) : nullptr;
    return expected_text && g_str_equal(text, expected_text);
}

/* Returns whether `text` starts with a header that native_write_trace can produce: the columns id,
 * submit and duration, and then only native columns, in their declared order. */
static bool has_native_trace_header(const char *text)
{
    g_autofree char *header = g_strndup(text, strcspn(text, "\n"));
    g_auto(GStrv) names = g_strsplit(header, ",", -1);
    char **name = names;
    for (TraceColumn column = 0; column < NATIVE_COLUMN_COUNT && *name; column++)
        name += g_str_equal(*name, COLUMN_NAMES[column]);
    return !*name && g_str_has_prefix(header, "id,submit,duration");
}

static OutputKind detect_output_kind(const char *path)
{
    ResultKind result_kind = result_file_read_kind(path);
    if (result_kind != RESULT_KIND_NONE)
        return (OutputKind)result_kind;
    char prefix[4096] = {};
    g_autoptr(InputStream) stream = input_stream_open(path, (FileLocation){}, &(Error){});
    if (!stream || input_stream_read(stream, prefix, sizeof prefix - 1, &(Error){}) < 0)
        return OUTPUT_UNKNOWN;
    if (has_native_trace_header(prefix))
        return OUTPUT_TRACE;
    if (g_str_has_prefix(prefix, WORKLOAD_SPEC_SIGNATURE) && is_unedited_workload_spec(path))
        return OUTPUT_WORKLOAD_SPEC;
    return g_str_has_prefix(prefix, JUNIT_SIGNATURE) ? OUTPUT_JUNIT_REPORT : OUTPUT_UNKNOWN;
}

bool check_output_kind(const char *path, OutputKind output_kind, Error *error)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return true;
    OutputKind existing_kind = detect_output_kind(path);
    if (existing_kind == output_kind)
        return true;
    bool is_known = existing_kind != OUTPUT_UNKNOWN;
    return set_input_error(
        error, (FileLocation){path, 0},
        "exists and is %s%snot %s; delete it, or specify a different output file",
        is_known ? OUTPUT_DESCRIPTIONS[existing_kind] : "", is_known ? ", " : "",
        OUTPUT_DESCRIPTIONS[output_kind]);
}
