#include "sim/cli/scenario_options.h"

#include "sim/simulation/scenario_file.h"
#include "sim/simulation/site.h"

static constexpr char COMMAND_LINE_LOCATION[] = "command line";

/* Does nothing if `text` is nullptr. */
static bool apply_scalar_option(ConfigNode *root, const char *option, char **keys, const char *text,
                                Error *error)
{
    return !text ||
           site_set_at_path(root, keys, config_new_scalar(text, (FileLocation){option, 0}), error);
}

ConfigNode *paths_to_config(char *const *paths, const char *option)
{
    FileLocation location = {option, 0};
    if (!paths[1])
        return config_new_scalar(paths[0], location);
    ConfigNode *list = config_new(CONFIG_LIST, location);
    for (; *paths; paths++)
        config_append(list, config_new_scalar(*paths, location));
    return list;
}

/* Returns whether `keys` addresses the files of another --policy but not those of this run. For
 * example, when Slurm is compared with Kueue, policy.slurm.conf must not apply to the Kueue run. */
static bool targets_other_policy(const CommandOptions *options, const ConfigNode *root,
                                 char *const *keys)
{
    if (site_is_override_applicable(keys, config_get(root, "policy")) ||
        site_is_override_applicable(keys, config_get(root, "site")))
        return false;
    for (char **policy = options->policies; *policy; policy++) {
        g_autoptr(ConfigNode) policy_node =
            config_new_scalar(*policy, (FileLocation){"--policy", 0});
        if (site_is_override_applicable(keys, policy_node))
            return true;
    }
    return false;
}

/* Applies the assignments to policy.KEY if `is_policy_pass`, and otherwise the assignments to all
 * other keys. */
static bool apply_assignments(ConfigNode *root, const CommandOptions *options, bool is_policy_pass,
                              Error *error)
{
    for (char **assignment = options->assignments; *assignment; assignment++) {
        g_auto(GStrv) keys = nullptr;
        g_autoptr(ConfigNode) value = nullptr;
        if (!config_parse_assignment(*assignment, "--set", &keys, &value, error))
            return false;
        bool is_in_pass = is_policy_pass == (g_str_equal(keys[0], "policy") && keys[1]);
        if (is_in_pass && !targets_other_policy(options, root, keys) &&
            !site_set_at_path(root, keys, g_steal_pointer(&value), error))
            return false;
    }
    return true;
}

/* A policy file can define the cluster and the teams, in which case no scenario is required. */
static bool may_name_policy_file(const CommandOptions *options)
{
    for (char **policy = options->policies; *policy; policy++)
        if (strpbrk(*policy, "./") || g_file_test(*policy, G_FILE_TEST_EXISTS))
            return true;
    for (char **assignment = options->assignments; *assignment; assignment++)
        if (g_str_has_prefix(*assignment, "policy."))
            return true;
    return false;
}

ConfigNode *build_scenario_config(const CommandOptions *options, const char *path, Error *error)
{
    g_autoptr(ConfigNode) root =
        path ? scenario_file_read(path, error)
             : config_new(CONFIG_MAP, (FileLocation){COMMAND_LINE_LOCATION, 0});
    if (root && options->trace_paths[0])
        config_set(root, "trace", paths_to_config(options->trace_paths, "--trace"));
    if (!root ||
        !apply_scalar_option(root, "--nodes", (char *[]){"cluster", "nodes", nullptr},
                             options->node_count_text, error) ||
        !apply_scalar_option(root, "--seed", (char *[]){"seed", nullptr}, options->seed_text,
                             error) ||
        !apply_assignments(root, options, false, error))
        return nullptr;
    if (path || may_name_policy_file(options) || config_get(root, "trace") ||
        config_get(root, "cluster") || config_get(root, "policy"))
        return g_steal_pointer(&root);
    set_input_error(error, (FileLocation){},
                    "no jobs to run; specify a scenario, or --trace and --nodes");
    return nullptr;
}

ConfigNode *apply_policy_options(const CommandOptions *options, const ConfigNode *scenario_config,
                                 const char *policy, Error *error)
{
    g_autoptr(ConfigNode) root = config_copy(scenario_config);
    if (!apply_scalar_option(root, "--policy", (char *[]){"policy", nullptr}, policy, error) ||
        !apply_assignments(root, options, true, error))
        return nullptr;
    config_set_trusted(root, options->allows_modules);
    return g_steal_pointer(&root);
}

ConfigNode *build_single_run_config(const CommandOptions *options, const char *command,
                                    Error *error)
{
    if (g_strv_length(options->policies) > 1) {
        set_input_error(error, (FileLocation){},
                        "%s accepts only one --policy; use compare for several", command);
        return nullptr;
    }
    g_autoptr(ConfigNode) scenario_config =
        build_scenario_config(options, options->operands[0], error);
    return scenario_config
               ? apply_policy_options(options, scenario_config, options->policies[0], error)
               : nullptr;
}

char *get_run_name(const CommandOptions *options, const char *path)
{
    return scenario_file_get_run_name(path                      ? path
                                      : options->trace_paths[0] ? options->trace_paths[0]
                                                                : options->policies[0]);
}
