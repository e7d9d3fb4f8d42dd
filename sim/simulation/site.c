#include "sim/simulation/site.h"

#include "sim/config/shorthands.h"
#include "sim/simulation/policy_file.h"
#include "sim/simulation/shorthands.h"

/* Returns the family of `policy` if that family can supply a site, and otherwise nullptr. */
static const PolicyFamily *find_site_family(const ConfigNode *policy)
{
    if (!policy)
        return nullptr;
    g_autoptr(ConfigNode) root = config_new(CONFIG_MAP, policy->location);
    config_expand_shorthand(config_set(root, "policy", config_copy(policy)), "policy",
                            SCENARIO_SHORTHANDS);
    g_autofree char *name = nullptr;
    InputFile file = {};
    const PolicyFamily *family = resolve_policy_family(root, &name, &file, &(Error){});
    g_free(file.path);
    return family && family->parser.provide_site ? family : nullptr;
}

bool is_site_path(const char *path)
{
    g_autoptr(ConfigNode) policy = config_new_scalar(path, (FileLocation){});
    return find_site_family(policy);
}

static bool specifies_nodes(const ConfigNode *cluster)
{
    return cluster && (cluster->text || config_get(cluster, "nodes") ||
                       config_get(cluster, "pools") || config_get(cluster, "names"));
}

void site_set_default(ConfigNode *root, const ConfigNode *policy)
{
    bool has_teams_and_nodes =
        config_get(root, "teams") && specifies_nodes(config_get(root, "cluster"));
    if (root->kind == CONFIG_MAP && !has_teams_and_nodes && !config_get(root, "site") &&
        find_site_family(policy))
        config_set(root, "site", config_copy(policy));
}

bool site_is_override_applicable(char *const *keys, const ConfigNode *policy)
{
    if (!policy || !g_str_equal(keys[0], "policy") || !keys[1] || g_str_equal(keys[1], "preset"))
        return false;
    g_autoptr(ConfigNode) minimal_policy = config_new(CONFIG_MAP, policy->location);
    config_set(minimal_policy, keys[1], config_new(CONFIG_MAP, policy->location));
    const PolicyFamily *family = find_site_family(minimal_policy);
    return family && family == find_site_family(policy);
}

bool site_set_at_path(ConfigNode *root, char *const *keys, ConfigNode *value, Error *error)
{
    if (g_str_equal(keys[0], "policy") && !keys[1])
        site_set_default(root, config_get(root, "policy"));
    g_autofree char **path = g_memdup2(keys, (g_strv_length((char **)keys) + 1) * sizeof *keys);
    if (site_is_override_applicable(keys, config_get(root, "site")) &&
        !site_is_override_applicable(keys, config_get(root, "policy")))
        path[0] = "site";
    return config_set_at_path(root, path, value, get_all_shorthands(), error);
}
