/* Locates and reads Slurm's files. A `path` is a scalar node, which config_resolve_path resolves
 * relative to the scenario file that contains it. */
#pragma once

#include "sim/config/tree/config_tree.h"
#include "sim/model/scenario.h"

typedef struct {
    Scenario *diagnostics; /* receives the input files and the unmodelled settings */
    Error *error;
} SlurmFileReader;

/* Returns the file's text, or nullptr on error; free it with g_free. Records the file as an input,
 * and sets `*location` to its line 0. */
[[nodiscard]] char *slurm_file_read(const SlurmFileReader *reader, const ConfigNode *path,
                                    FileLocation *location);

/* Returns whether the regular expression `pattern` matches a line of `text`, ignoring case. */
bool slurm_text_has_line(const char *text, const char *pattern);
/* Returns whether `pattern` matches a line in the first 64 KiB of the file, ignoring case. Returns
 * false unless `path` is a regular file, because reading a pipe would consume its data. */
bool slurm_file_has_line(const ConfigNode *path, const char *pattern);

bool slurm_path_test(const ConfigNode *path, GFileTest test);
/* Both functions return a new path to `file_name`: in `directory`, or in the parent directory of
 * `path`. */
ConfigNode *slurm_path_make_child(const ConfigNode *directory, const char *file_name);
ConfigNode *slurm_path_make_sibling(const ConfigNode *path, const char *file_name);
