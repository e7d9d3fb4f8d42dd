#include "sim/simulation/policy_help.h"

#include "policies/plugin/loader.h"
#include "sim/simulation/families.h"
#include "sim/simulation/scenario_file.h"

const char *const *simulation_list_presets()
{
    return DEFAULT_FAMILY->parser.names;
}

char *simulation_format_policy_help()
{
    GString *text = g_string_new(nullptr);
    for (const PolicyFamily *const *family = POLICY_FAMILIES; *family; family++) {
        g_autofree char *help = (*family)->parser.format_help();
        if (*family == DEFAULT_FAMILY)
            g_string_prepend(text, help);
        else
            g_string_append_printf(text, "\n%s", help);
    }
    return g_string_free(text, false);
}

char *simulation_format_module_help(const char *path, Error *error)
{
    g_autofree char *name = scenario_file_get_run_name(path);
    g_autoptr(ConfigNode) path_node = config_new_scalar(path, (FileLocation){});
    LoadedModule module;
    char *text = load_module(&module, name, path_node, error)
                     ? DEFAULT_FAMILY->parser.format_plugin_help(&module, error)
                     : nullptr;
    unload_module(&module);
    return text;
}
