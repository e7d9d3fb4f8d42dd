/* Locates the executable and the files installed with it. Free each result with g_free. */
#pragma once

/* Returns nullptr if /proc is not mounted. */
char *get_executable_path();
/* Searches for the file or directory `name` in the executable's directory, and then in
 * PREFIX/share/clustersim. Returns nullptr if `name` is not found. */
char *find_installed_file(const char *name);
