#include "sim/cli/installation.h"

#include <glib.h>

/* Relative to the path of the executable, so ".." is its directory. */
static const char *const DATA_DIRECTORIES[] = {"..", "../../share/clustersim"};

char *get_executable_path()
{
    return g_file_read_link("/proc/self/exe", nullptr);
}

char *find_installed_file(const char *name)
{
    g_autofree char *executable_path = get_executable_path();
    for (size_t i = 0; executable_path && i < G_N_ELEMENTS(DATA_DIRECTORIES); i++) {
        g_autofree char *directory = g_canonicalize_filename(DATA_DIRECTORIES[i], executable_path);
        g_autofree char *path = g_build_filename(directory, name, nullptr);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    return nullptr;
}
