#include "sim/cli/output_path.h"

#include "sim/cli/console.h"
#include "sim/config/tree/config_files.h"

#include <errno.h>
#include <unistd.h>

constexpr int FINGERPRINT_SUFFIX_LENGTH = 10;

static bool check_output_name(const char *path, const ConfigNode *inputs, Error *error)
{
    if (!*path)
        return set_input_error(error, (FileLocation){"-o", 0}, "the file name is empty");
    if (g_str_equal(path, "-"))
        return set_input_error(error, (FileLocation){"-o", 0},
                               "expected a file name; standard output is not supported");
    return !g_file_test(path, G_FILE_TEST_IS_REGULAR) || !config_has_input_file(inputs, path) ||
           set_input_error(error, (FileLocation){path, 0},
                           "is an input file; specify a different output file");
}

/* Begins a replacement and discards it, because permission bits do not reveal a full or read-only
 * file system. */
static bool check_output_writable(const char *path, Error *error)
{
    g_autofree char *directory = g_path_get_dirname(path);
    if (g_str_equal(directory, RESULTS_DIRECTORY) && g_mkdir_with_parents(directory, 0777) != 0)
        return set_output_error(error, path, errno);
    g_auto(FileReplacement) replacement = {};
    return file_replacement_begin(&replacement, path, nullptr, (AccessLimit){}, error) &&
           (access(path, W_OK) == 0 || errno == ENOENT || set_output_error(error, path, errno));
}

char *prepare_output_path(const char *path, const ConfigNode *inputs, Error *error)
{
    return check_output_name(path, inputs, error) && check_output_writable(path, error)
               ? resolve_symbolic_links(path)
               : nullptr;
}

char *prepare_output_of_kind(const char *path, OutputKind output_kind, const ConfigNode *inputs,
                             Error *error)
{
    g_autofree char *target_path = prepare_output_path(path, inputs, error);
    return target_path && check_output_kind(path, output_kind, error)
               ? g_steal_pointer(&target_path)
               : nullptr;
}

static bool is_default_path_available(const char *path, const ResultPathRequest *request)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return result_file_has_fingerprint(path, request->result_kind, request->fingerprint);
    /* A journal reserves `path` for an unfinished sweep. */
    g_autofree char *journal_path = g_strconcat(path, ".journal", nullptr);
    return request->result_kind != RESULT_KIND_RUN ||
           !g_file_test(journal_path, G_FILE_TEST_EXISTS);
}

static char *choose_default_path(const ResultPathRequest *request)
{
    g_autofree char *path = g_strdup_printf(RESULTS_DIRECTORY "/%s.h5", request->default_stem);
    if (is_default_path_available(path, request))
        return g_steal_pointer(&path);
    char *unique_path = g_strdup_printf(RESULTS_DIRECTORY "/%s-%.*s.h5", request->default_stem,
                                        FINGERPRINT_SUFFIX_LENGTH, request->fingerprint);
    g_autofree char *message = g_strdup_printf(
        "is not a result of the same inputs, so the output is %s; use -o to choose the file",
        unique_path);
    console_print_warning((FileLocation){path, 0}, message);
    return unique_path;
}

char *prepare_result_path(const ResultPathRequest *request, Error *error)
{
    g_autofree char *path =
        request->specified_path ? g_strdup(request->specified_path) : choose_default_path(request);
    return prepare_output_of_kind(path, (OutputKind)request->result_kind, request->inputs, error);
}
