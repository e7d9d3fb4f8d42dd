/* The names and help text of the policies, for the command line. */
#pragma once

#include "sim/util/error.h"

/* Returns the preset names, null-terminated. `compare` runs the first four by default. */
const char *const *simulation_list_presets();
/* Returns the --help text for the presets, the stages and their settings. Free it with g_free. */
char *simulation_format_policy_help();
/* Loads the module at `path` and returns its help text, or nullptr on error. Free it with g_free.
 */
[[nodiscard]] char *simulation_format_module_help(const char *path, Error *error);
