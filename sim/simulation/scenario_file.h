/* Reads a scenario file, for both the command line and the library. */
#pragma once

#include "sim/config/tree/config_tree.h"

/* Returns the file's tree, which is a map, or nullptr on error. If `path` is another kind of input,
 * the error message names the option or command that accepts it. */
[[nodiscard]] ConfigNode *scenario_file_read(const char *path, Error *error);
/* Returns the base name of `path` without a compression extension and one more extension, or "run"
 * if `path` is nullptr. Free it with g_free. */
char *scenario_file_get_run_name(const char *path);
