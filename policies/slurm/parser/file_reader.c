#include "policies/slurm/parser/file_reader.h"

#include "sim/util/file.h"
#include "sim/util/input_stream.h"
#include "sim/util/pattern.h"

constexpr int FORMAT_DETECTION_BYTES = 65536;
constexpr char UTF8_NO_BREAK_SPACE[] = "\xc2\xa0";

/* Converts line terminators to LF, replaces the no-break spaces of text copied from a web page,
 * and removes the byte order marks of concatenated files. */
static void normalize_text(char *text)
{
    if (!strchr(text, '\n'))
        g_strdelimit(text, "\r", '\n');
    char *output = text;
    while (*text) {
        if (strncmp(text, UTF8_BOM, strlen(UTF8_BOM)) == 0) {
            text += strlen(UTF8_BOM);
        } else if (strncmp(text, UTF8_NO_BREAK_SPACE, strlen(UTF8_NO_BREAK_SPACE)) == 0) {
            text += strlen(UTF8_NO_BREAK_SPACE);
            *output++ = ' ';
        } else {
            text += text[0] == '\r' && text[1] == '\n';
            *output++ = *text++;
        }
    }
    *output = '\0';
}

char *slurm_file_read(const SlurmFileReader *reader, const ConfigNode *path, FileLocation *location)
{
    g_autofree char *resolved_path = config_resolve_path(path);
    char *text = file_read_text(resolved_path, path->location, reader->error);
    if (!text)
        return nullptr;
    InputFile input_file = input_file_make(path->text, text);
    ARRAY_PUSH(reader->diagnostics->inputs, input_file);
    normalize_text(text);
    *location = (FileLocation){g_intern_string(resolved_path), 0};
    return text;
}

bool slurm_text_has_line(const char *text, const char *pattern)
{
    // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): the flags are a bit mask
    return pattern_matches(pattern, text, G_REGEX_CASELESS | G_REGEX_MULTILINE);
}

bool slurm_file_has_line(const ConfigNode *path, const char *pattern)
{
    g_autofree char *resolved_path = config_resolve_path(path);
    if (!g_file_test(resolved_path, G_FILE_TEST_IS_REGULAR))
        return false;
    Error ignored_error = {};
    g_autoptr(InputStream) stream =
        input_stream_open(resolved_path, path->location, &ignored_error);
    char text[FORMAT_DETECTION_BYTES + 1] = {};
    /* After a read error, the bytes already read can still identify the format of a corrupt
     * file. */
    return stream && input_stream_read(stream, text, FORMAT_DETECTION_BYTES, &ignored_error) != 0 &&
           slurm_text_has_line(text, pattern);
}

bool slurm_path_test(const ConfigNode *path, GFileTest test)
{
    g_autofree char *resolved_path = config_resolve_path(path);
    return g_file_test(resolved_path, test);
}

/* Joins `directory` and `file_name`. The result has the location and base directory of
 * `origin_path`. */
static ConfigNode *make_path(const ConfigNode *origin_path, const char *directory,
                             const char *file_name)
{
    g_autofree char *text =
        g_build_filename(g_str_equal(directory, ".") ? "" : directory, file_name, nullptr);
    ConfigNode *path = config_new_scalar(text, origin_path->location);
    path->directory = origin_path->directory;
    return path;
}

ConfigNode *slurm_path_make_child(const ConfigNode *directory, const char *file_name)
{
    return make_path(directory, directory->text, file_name);
}

ConfigNode *slurm_path_make_sibling(const ConfigNode *path, const char *file_name)
{
    g_autofree char *directory = g_path_get_dirname(path->text);
    return make_path(path, directory, file_name);
}
