#include "sim/config/tree/config_files.h"

#include "sim/util/string_table.h"

#include <sys/stat.h>

/* Adds every string of `node` and its descendants that may be the path of an input file. */
static void collect_candidate_paths(const ConfigNode *node, StringTable *paths)
{
    if (node->location.file)
        string_table_intern(paths, node->location.file);
    if (node->kind == CONFIG_SCALAR) {
        g_autofree char *path = config_resolve_path(node);
        string_table_intern(paths, path);
    }
    FOR_EACH (item, node->items)
        collect_candidate_paths(*item, paths);
}

bool config_has_input_file(const ConfigNode *config, const char *path)
{
    struct stat status, input_status;
    if (stat(path, &status) != 0)
        return false;
    g_auto(StringTable) input_paths = {};
    collect_candidate_paths(config, &input_paths);
    FOR_EACH (input_path, input_paths.strings)
        if (stat(*input_path, &input_status) == 0 && input_status.st_dev == status.st_dev &&
            input_status.st_ino == status.st_ino)
            return true;
    return false;
}

AccessLimit config_get_access_limit(const ConfigNode *config)
{
    g_auto(StringTable) input_paths = {};
    collect_candidate_paths(config, &input_paths);
    AccessLimit limit = {};
    FOR_EACH (input_path, input_paths.strings)
        access_limit_add_source(&limit, *input_path);
    return limit;
}
