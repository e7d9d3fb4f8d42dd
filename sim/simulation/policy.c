#include "sim/simulation/policy.h"

#include "policies/plugin/family.h"
#include "policies/plugin/loader.h"
#include "sim/config/shorthands.h"
#include "sim/simulation/families.h"
#include "sim/simulation/policy_file.h"

static bool is_preset_name(const char *name)
{
    g_autofree char *lowercase_name = g_ascii_strdown(name, -1);
    for (const PolicyFamily *const *family = POLICY_FAMILIES; *family; family++)
        if ((*family)->parser.names && g_strv_contains((*family)->parser.names, lowercase_name))
            return true;
    return false;
}

/* A result identifies its policy by name, so a module may not reuse a built-in name. */
static bool validate_module_names(const LoadedModules *modules, Error *error)
{
    FOR_EACH (module, *modules)
        if (is_preset_name(module->name) || DEFAULT_FAMILY->parser.has_stage_named(module->name))
            return set_module_error(module, error,
                                    "has the same name as a built-in module or preset; rename it");
    return true;
}

/* Parses the key `policy` of `root`. The caller frees the display name `*name`. */
static bool read_policy_instance(PolicyInstance *instance, ConfigNode *root,
                                 ScenarioOptions *options, char **name, Error *error)
{
    ConfigNode *policy_node = config_get(root, "policy");
    if (policy_node)
        config_expand_shorthand(policy_node, "policy", SCENARIO_SHORTHANDS);
    plugin_expand_policy(root, policy_node);
    const PolicyFamily *family = resolve_policy_family(root, name, &instance->file, error);
    if (!family)
        return false;
    instance->family = family;
    instance->self = g_malloc0(family->parser.state_size);
    /* The name of a policy file takes precedence over the name that the family sets. */
    g_autofree char *ignored_name = nullptr;
    return family->parser.read(instance->self, root, options, *name ? &ignored_name : name, error);
}

/* Parses the scenario's `site`, and copies the cluster, teams and classes that it supplies into
 * `root`. Sets `*name` only if the site is used: it is ignored if the scheduling policy is itself a
 * site. */
static bool import_site(Policy *policy, ConfigNode *root, ScenarioOptions *options, char **name,
                        Error *error)
{
    const ConfigNode *site_node = config_get(root, "site");
    if (!site_node || policy->active.family->parser.provide_site) {
        config_remove(root, "site");
        return true;
    }
    policy->site_root = config_copy(root);
    config_set(policy->site_root, "policy", config_copy(site_node));
    ScenarioOptions site_options = {.modules = options->modules};
    if (!read_policy_instance(&policy->site, policy->site_root, &site_options, name, error))
        return false;
    if (!policy->site.family->parser.provide_site)
        return set_input_error(error, site_node->location,
                               "site must be Slurm files or Kueue manifests");
    config_set(root, "site", config_copy(config_get(policy->site_root, "policy")));
    options->import_jobs = site_options.import_jobs;
    options->policy = policy->site.self;
    static const char *const SITE_SECTIONS[] = {"cluster", "teams", "classes"};
    for (size_t i = 0; i < G_N_ELEMENTS(SITE_SECTIONS); i++)
        if (config_get(policy->site_root, SITE_SECTIONS[i]))
            config_set(root, SITE_SECTIONS[i],
                       config_copy(config_get(policy->site_root, SITE_SECTIONS[i])));
    return true;
}

bool policy_load(Policy *policy, ConfigNode *root, ScenarioOptions options, Scenario *scenario,
                 Error *error)
{
    g_autoptr(ConfigNode) empty_root = config_new(CONFIG_MAP, root->location);
    g_autofree char *fifo_name = nullptr;
    options.modules = &policy->modules;
    if (!load_modules(&policy->modules, config_get(root, "modules"), error) ||
        !validate_module_names(&policy->modules, error))
        return false;
    /* The policy is parsed first, so that its errors are reported before a long trace is read. */
    if (!read_policy_instance(&policy->fifo, empty_root, &(ScenarioOptions){}, &fifo_name, error) ||
        !read_policy_instance(&policy->active, root, &options, &policy->name, error))
        return false;
    const PolicyInstance *instance = &policy->active;
    options.policy = instance->self;
    g_autofree char *site_name = nullptr;
    if (!import_site(policy, root, &options, &site_name, error) ||
        !scenario_parse(root, options, scenario, error))
        return false;
    if (site_name) {
        policy->site.family->parser.provide_site(policy->site.self, scenario);
        scenario_add_assumption(scenario, "site",
                                "Nodes, teams and limits come from the policy %s. Its other rules, "
                                "such as which jobs may use which nodes, are not enforced.",
                                site_name);
    }
    if (instance->file.path)
        ARRAY_PUSH(scenario->inputs,
                   ((InputFile){g_strdup(instance->file.path), instance->file.crc32}));
    FOR_EACH (module, policy->modules)
        ARRAY_PUSH(scenario->inputs,
                   ((InputFile){g_strdup(module->file.path), module->file.crc32}));
    return !instance->family->parser.prepare ||
           instance->family->parser.prepare(instance->self, root, scenario, error);
}

static void clear_policy_instance(PolicyInstance *instance)
{
    if (instance->family && instance->family->parser.clear)
        instance->family->parser.clear(instance->self);
    g_free(instance->self);
    g_free(instance->file.path);
}

void policy_clear(Policy *policy)
{
    clear_policy_instance(&policy->active);
    clear_policy_instance(&policy->fifo);
    clear_policy_instance(&policy->site);
    config_free(policy->site_root);
    unload_modules(&policy->modules);
    g_free(policy->name);
    *policy = (Policy){};
}
