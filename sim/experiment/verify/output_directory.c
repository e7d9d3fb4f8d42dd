#include "sim/experiment/verify/output_directory.h"

#include "sim/config/tree/config_files.h"
#include "sim/experiment/verify/input_export.h"
#include "sim/output/hdf5/result_identity.h"
#include "sim/util/pattern.h"

#include <sys/stat.h>
#include <unistd.h>

constexpr int MAX_SLUG_LENGTH = 60;
constexpr int DIGEST_LENGTH = 16;

struct OutputDirectory {
    const char *path;
    bool is_default_path;
    const Simulation *original;
    char *fingerprint; /* of `original` */
    AccessLimit access_limit;
    StringTable used_stems;
    /* Maps a stem to a GPtrArray of the paths of its files, as of output_directory_new. */
    GHashTable *existing_paths_by_stem;
};

static void index_existing_files(OutputDirectory *directory)
{
    GHashTable *paths_by_stem = directory->existing_paths_by_stem =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GDir) directory_stream = g_dir_open(directory->path, 0, nullptr);
    for (const char *name; directory_stream && (name = g_dir_read_name(directory_stream));) {
        if (!pattern_matches("^[^.]+\\.(yaml|[0-9]+\\.[a-z]+)\\z", name, 0))
            continue;
        g_autofree char *stem = g_strndup(name, strcspn(name, "."));
        if (!g_hash_table_contains(paths_by_stem, stem))
            g_hash_table_insert(paths_by_stem, g_strdup(stem),
                                g_ptr_array_new_with_free_func(g_free));
        g_ptr_array_add(g_hash_table_lookup(paths_by_stem, stem),
                        g_build_filename(directory->path, name, nullptr));
    }
}

OutputDirectory *output_directory_new(const char *path, bool is_default_path,
                                      const Simulation *original)
{
    OutputDirectory *directory = g_new(OutputDirectory, 1);
    g_autofree char *yaml = config_to_yaml(original->config);
    *directory =
        (OutputDirectory){.path = path,
                          .is_default_path = is_default_path,
                          .original = original,
                          .fingerprint = compute_run_fingerprint(&original->scenario, yaml),
                          .access_limit = config_get_access_limit(original->config)};
    index_existing_files(directory);
    return directory;
}

void output_directory_free(OutputDirectory *directory)
{
    g_free(directory->fingerprint);

    string_table_clear(&directory->used_stems);
    g_hash_table_destroy(directory->existing_paths_by_stem);
    g_free(directory);
}

/* Returns the digest of `text` and the input files, with a trailing newline, or nullptr if a file
 * is unreadable. `paths` lists the input files, followed by the scenario file. */
static char *compute_content_digest(const char *text, size_t text_length, const GPtrArray *paths)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)text, (gssize)text_length);
    for (guint i = 0; i + 1 < paths->len; i++) {
        g_autoptr(GMappedFile) file = g_mapped_file_new(paths->pdata[i], FALSE, nullptr);
        if (!file)
            return nullptr;
        g_checksum_update(checksum, (const guchar *)g_mapped_file_get_contents(file),
                          (gssize)g_mapped_file_get_length(file));
    }
    return g_strdup_printf("%.*s\n", DIGEST_LENGTH, g_checksum_get_string(checksum));
}

static int compare_paths(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

/* `paths` lists the existing files of one stem. */
static bool can_replace_scenario(const OutputDirectory *directory, GPtrArray *paths)
{
    struct stat status;
    for (guint i = 0; i < paths->len; i++)
        if (lstat(paths->pdata[i], &status) != 0 || !S_ISREG(status.st_mode) ||
            config_has_input_file(directory->original->config, paths->pdata[i]))
            return false;
    g_ptr_array_sort(paths, compare_paths);
    g_autofree char *text = nullptr;
    size_t file_size;
    if (!g_file_get_contents(paths->pdata[paths->len - 1], &text, &file_size, nullptr) ||
        file_size <= DIGEST_LENGTH)
        return false;
    size_t digest_offset = file_size - DIGEST_LENGTH - 1;
    g_autofree char *expected_digest = compute_content_digest(text, digest_offset, paths);
    return g_strcmp0(text + digest_offset, expected_digest) == 0 &&
           (!directory->is_default_path || strstr(text, directory->fingerprint));
}

/* Lower-case ASCII words joined by hyphens, which are safe in any file system and shell. */
static char *make_slug(const char *title)
{
    GString *slug = g_string_new(nullptr);
    for (; *title && slug->len < MAX_SLUG_LENGTH; title++)
        if (g_ascii_isalnum(*title))
            g_string_append_c(slug, g_ascii_tolower(*title));
        else if (slug->len > 0 && slug->str[slug->len - 1] != '-')
            g_string_append_c(slug, '-');
    if (slug->str[slug->len - 1] == '-')
        g_string_truncate(slug, slug->len - 1);
    return g_string_free(slug, FALSE);
}

/* Appends -2, -3, ... to the slug until the stem is unused, and its files can be replaced. */
static char *reserve_stem(OutputDirectory *directory, const char *title)
{
    g_autofree char *slug = make_slug(title);
    for (int suffix = 1;; suffix++) {
        g_autofree char *stem =
            suffix == 1 ? g_strdup(slug) : g_strdup_printf("%s-%d", slug, suffix);
        GPtrArray *existing_paths = g_hash_table_lookup(directory->existing_paths_by_stem, stem);
        if (string_table_find(&directory->used_stems, stem) == NONE &&
            (!existing_paths || can_replace_scenario(directory, existing_paths))) {
            string_table_intern(&directory->used_stems, stem);
            return g_steal_pointer(&stem);
        }
    }
}

/* Appends the path of each written file to the initially empty `paths`, even on failure. */
static bool write_scenario_files(const OutputDirectory *directory, const char *path_prefix,
                                 const char *description, ConfigNode *config, GPtrArray *paths,
                                 Error *error)
{
    if (!export_input_files(directory->original, config, path_prefix, directory->access_limit,
                            paths, error))
        return false;
    char *scenario_path = g_strconcat(path_prefix, ".yaml", nullptr);
    g_ptr_array_add(paths, scenario_path);
    g_autofree char *yaml = config_to_yaml(config);
    g_autoptr(GString) text = g_string_new(nullptr);
    g_string_printf(text,
                    "# Written by clustersim verify: %s.\n%s# verify does not replace this file "
                    "once it is edited: %s ",
                    description, yaml, directory->fingerprint);
    g_autofree char *digest = compute_content_digest(text->str, text->len, paths);
    if (!digest)
        return set_write_error(error, scenario_path, "an exported input file is unreadable");
    g_string_append(text, digest);
    return file_replace_with_limit(scenario_path, text->str, text->len, directory->access_limit,
                                   error);
}

/* Deletes the files in `paths` that are not in `retained_paths`. Either may be nullptr. */
static void delete_files(const GPtrArray *paths, GPtrArray *retained_paths)
{
    for (guint i = 0; paths && i < paths->len; i++)
        if (!retained_paths || !g_ptr_array_find_with_equal_func(retained_paths, paths->pdata[i],
                                                                 g_str_equal, nullptr))
            unlink(paths->pdata[i]);
}

char *output_directory_write_scenario(OutputDirectory *directory, const char *title,
                                      const char *description, ConfigNode *config, Error *error)
{
    if (!create_directory(directory->path, error))
        return nullptr;
    g_autofree char *stem = reserve_stem(directory, title);
    g_autofree char *path_prefix = g_build_filename(directory->path, stem, nullptr);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    GPtrArray *previous_paths = g_hash_table_lookup(directory->existing_paths_by_stem, stem);
    if (!write_scenario_files(directory, path_prefix, description, config, paths, error)) {
        delete_files(paths, previous_paths);
        return nullptr;
    }
    delete_files(previous_paths, paths);
    return g_strdup(paths->pdata[paths->len - 1]);
}
