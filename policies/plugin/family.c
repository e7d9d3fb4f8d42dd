#include "policies/plugin/family.h"

#include "policies/plugin/scheduler_adapter.h"

#define SCHEDULER_KEY "scheduler"

void plugin_expand_policy(const ConfigNode *root, ConfigNode *policy)
{
    const ConfigNode *name_node = config_get(policy, "preset");
    if (!name_node || !name_node->text || !config_get(config_get(root, "modules"), name_node->text))
        return;
    if (!config_get(policy, SCHEDULER_KEY))
        config_set(policy, SCHEDULER_KEY, config_copy(name_node));
    config_remove(policy, "preset");
}

static char *format_help()
{
    return g_strdup("A scenario's `modules` lists shared objects, each a stage module or a "
                    "policy." SCHEDULER_KEY ".\n"
                    "`clustersim help FILE.so` loads a module and lists its settings.\n");
}

static bool matches_policy(const ConfigNode *policy)
{
    return config_get(policy, SCHEDULER_KEY);
}

static bool set_unknown_scheduler_error(const LoadedModules *modules, const char *name,
                                        FileLocation location, Error *error)
{
    if (!modules->count)
        return set_input_error(error, location,
                               "scheduler '%s' is not defined in the scenario's `modules`", name);
    g_autofree const char **names = g_new0(const char *, modules->count + 1);
    for (int32_t i = 0; i < modules->count; i++)
        names[i] = modules->data[i].name;
    return set_unknown_name_error(error, location, SCHEDULER_KEY, name, names);
}

static const Setting POLICY_SETTINGS[] = {
    {SCHEDULER_KEY, SETTING_TREE,
     .help = "a name from the scenario's `modules`, or {name: {settings}}"},
    {},
};

static bool read_policy(void *self, ConfigNode *root, ScenarioOptions *options, char **display_name,
                        Error *error)
{
    PluginPolicy *plugin_policy = self;
    ConfigNode *policy = config_get(root, "policy"), *scheduler_node = nullptr;
    if (!settings_bind(policy, POLICY_SETTINGS, (void *)&scheduler_node,
                       "a policy with a scheduler", error))
        return false;
    if (scheduler_node->kind == CONFIG_SCALAR) {
        ConfigNode *scheduler_map = config_new(CONFIG_MAP, scheduler_node->location);
        config_set(scheduler_map, scheduler_node->text,
                   config_new(CONFIG_MAP, scheduler_node->location));
        scheduler_node = config_set(policy, SCHEDULER_KEY, scheduler_map);
    }
    if (scheduler_node->kind != CONFIG_MAP || scheduler_node->items.count != 1)
        return set_input_error(error, scheduler_node->location,
                               SCHEDULER_KEY " must be one module: a name, or {name: {settings}}");
    ConfigNode *settings_node = scheduler_node->items.data[0];
    const LoadedModule *module = loaded_modules_find(options->modules, settings_node->key);
    if (!module)
        return set_unknown_scheduler_error(options->modules, settings_node->key,
                                           scheduler_node->location, error);
    *plugin_policy = (PluginPolicy){module, g_new0(SettingValue, module->setting_count + 1)};
    *display_name = g_strdup(module->name);
    options->keeps_cpu_jobs = module->descriptor->duties & CSIM_TAKES_CPU_JOBS;
    return module_check_stage(module, CSIM_SCHEDULER, scheduler_node->location, error) &&
           settings_bind(settings_node, module->settings, plugin_policy->setting_values,
                         module->name, error);
}

static void clear_policy(void *self)
{
    g_free(((PluginPolicy *)self)->setting_values);
}

static bool run_policy(const void *self, const Scenario *scenario, JobId traced_job, Record *record,
                       Error *error)
{
    return scheduler_adapter_run(self, scenario, traced_job, record, error);
}

static void list_keys(SettingList *keys)
{
    ARRAY_PUSH(*keys, POLICY_SETTINGS[0]);
}

const PolicyFamily PLUGIN_FAMILY = {
    .parser = {.state_size = sizeof(PluginPolicy),
               .format_help = format_help,
               .matches = matches_policy,
               .list_keys = list_keys,
               .read = read_policy,
               .clear = clear_policy},
    .run = run_policy,
};
