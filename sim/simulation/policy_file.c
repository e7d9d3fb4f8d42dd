#include "sim/simulation/policy_file.h"

#include "policies/plugin/family.h"
#include "sim/config/settings.h"
#include "sim/config/shorthands.h"
#include "sim/simulation/families.h"
#include "sim/simulation/shorthands.h"
#include "sim/util/file.h"

static const PolicyFamily *find_matching_family(const ConfigNode *policy)
{
    const PolicyFamily *const *family = POLICY_FAMILIES;
    while (!(*family)->parser.matches(policy && policy->kind == CONFIG_MAP ? policy : nullptr))
        family++;
    return *family;
}

/* Sets each leaf of `overrides` in `root`, except policy.preset. `keys` is the key path from `root`
 * to the node that `overrides` applies to. */
static bool apply_overrides(ConfigNode *root, GPtrArray *keys, const ConfigNode *overrides,
                            Error *error)
{
    if (overrides->kind != CONFIG_MAP)
        return config_set_at_path(root, (char **)keys->pdata, config_copy(overrides),
                                  get_all_shorthands(), error);
    FOR_EACH (item, overrides->items) {
        if (keys->len == 1 && g_str_equal((*item)->key, "preset"))
            continue;
        g_ptr_array_add(keys, (*item)->key);
        if (!apply_overrides(root, keys, *item, error))
            return false;
        g_ptr_array_remove_index(keys, keys->len - 1);
    }
    return true;
}

/* Leaves `root` unchanged if DEFAULT_FAMILY matches the file. That family reads policy files
 * itself, and reports the error if the file is not a policy. */
static bool import_policy_file(ConfigNode *root, const char *path, char **name, Error *error)
{
    g_autoptr(ConfigNode) file_root = config_read_file(path, &(Error){});
    ConfigNode *policy =
        config_get(file_root, "policy") ? config_get(file_root, "policy") : file_root;
    if (policy)
        config_expand_shorthand(policy, "policy", SCENARIO_SHORTHANDS);
    plugin_expand_policy(root, policy);
    if (find_matching_family(policy) == DEFAULT_FAMILY)
        return true;
    g_autoptr(ConfigNode) overrides = config_copy(config_get(root, "policy"));
    g_autoptr(GPtrArray) keys = g_ptr_array_new_null_terminated(0, nullptr, true);
    g_ptr_array_add(keys, "policy");
    config_set(root, "policy", config_copy(policy));
    *name = g_path_get_basename(path);
    char *extension = strrchr(*name, '.');
    if (extension && extension != *name)
        *extension = '\0';
    return apply_overrides(root, keys, overrides, error);
}

static bool validate_preset_name(const ConfigNode *preset, Error *error)
{
    g_autofree char *lowercase_name = g_ascii_strdown(preset->text, -1);
    if (g_strv_contains(DEFAULT_FAMILY->parser.names, lowercase_name))
        return true;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)DEFAULT_FAMILY->parser.names);
    for (const PolicyFamily *const *family = POLICY_FAMILIES; *family != DEFAULT_FAMILY; family++)
        if ((*family)->parser.names)
            g_strv_builder_addv(builder, (const char **)(*family)->parser.names);
    g_strv_builder_add(builder, "or a path to a policy file, Slurm files or Kueue manifests");
    g_auto(GStrv) names = g_strv_builder_end(builder);
    return set_unknown_name_error(error, preset->location, "policy", preset->text,
                                  (const char *const *)names);
}

const PolicyFamily *resolve_policy_family(ConfigNode *root, char **name, InputFile *file,
                                          Error *error)
{
    const PolicyFamily *family = find_matching_family(config_get(root, "policy"));
    const ConfigNode *preset = config_get(config_get(root, "policy"), "preset");
    if (family != DEFAULT_FAMILY || !preset || preset->kind != CONFIG_SCALAR)
        return family;
    g_autofree char *path = config_resolve_path(preset);
    bool is_file =
        strpbrk(preset->text, "./") || (g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
                                        !g_strv_contains(family->parser.names, preset->text));
    /* A pipe can be read only once, so it is left for DEFAULT_FAMILY to read. */
    g_autofree char *text = is_file && g_file_test(path, G_FILE_TEST_IS_REGULAR)
                                ? file_read_text(path, preset->location, &(Error){})
                                : nullptr;
    if (text)
        *file = input_file_make(preset->text, text);
    bool ok = !is_file ? validate_preset_name(preset, error)
                       : !text || import_policy_file(root, path, name, error);
    return ok ? find_matching_family(config_get(root, "policy")) : nullptr;
}
