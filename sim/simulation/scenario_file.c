#include "sim/simulation/scenario_file.h"

#include "sim/output/hdf5/result_file.h"
#include "sim/simulation/site.h"
#include "sim/util/pattern.h"

/* Returns a usage hint if `root` is another kind of YAML input, or nullptr if it may be a scenario.
 */
static const char *get_usage_hint(const ConfigNode *root)
{
    if (root->kind != CONFIG_MAP)
        return "pass a trace file with --trace";
    if (config_get(root, "apiVersion"))
        return "pass Kueue manifests with --policy";
    if (config_get(root, "scenario"))
        return "run a sweep file with `clustersim sweep`";
    return nullptr;
}

ConfigNode *scenario_file_read(const char *path, Error *error)
{
    if (is_result_file(path)) {
        set_input_error(error, (FileLocation){path, 0},
                        "is a result file, not a scenario; view it with `clustersim compare`");
        return nullptr;
    }
    g_autoptr(ConfigNode) root = config_read_file(path, error);
    bool may_be_site =
        root ? root->kind == CONFIG_SCALAR
             : g_file_test(path, G_FILE_TEST_IS_DIR) || g_str_has_suffix(path, ".conf");
    if (may_be_site && g_file_test(path, G_FILE_TEST_EXISTS) && is_site_path(path)) {
        set_input_error(error, (FileLocation){path, 0},
                        "is not a scenario; pass Slurm files or Kueue manifests with --policy");
        return nullptr;
    }
    if (!root)
        return nullptr;
    if (root->kind == CONFIG_NULL)
        root->kind = CONFIG_MAP;
    const char *hint = get_usage_hint(root);
    if (!hint)
        return g_steal_pointer(&root);
    set_input_error(error, root->location,
                    "is not a scenario (a map with keys such as cluster and trace); %s", hint);
    return nullptr;
}

char *scenario_file_get_run_name(const char *path)
{
    char *name = g_path_get_basename(path ? path : "run");
    char *extension = strrchr(name, '.');
    if (extension && extension > name &&
        pattern_matches("^\\.(gz|zst|xz|bz2|zip)$", extension, G_REGEX_CASELESS)) {
        *extension = '\0';
        extension = strrchr(name, '.');
    }
    if (extension && extension > name)
        *extension = '\0';
    return name;
}
