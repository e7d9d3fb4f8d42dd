#include "policies/staged/config/policy_parser.h"

#include "policies/staged/config/stage_adapter.h"
#include "policies/staged/modules.h"
#include "policies/staged/order/starvation_guard.h"
#include "sim/config/shorthands.h"

/* The result of merging the layers of a policy. A later layer overrides an earlier one: first a
 * preset, then a policy file, and then the scenario. */
typedef struct {
    const StagedPolicy *policy; /* supplies the adapters of the plugins */
    const StageModule *modules[STAGE_COUNT];
    ConfigNode *settings[STAGE_COUNT]; /* each may be nullptr */
    ConfigNode *starvation;            /* or nullptr */

    /* The preset or file that the last layer extends. */
    char *base_name; /* or nullptr */
    const StageModule *base_modules[STAGE_COUNT];
} RawStagedPolicy;

/* Selecting modules */

/* Returns nullptr on error. */
static const StageModule *find_module(const RawStagedPolicy *raw_policy, Stage stage,
                                      const char *name, FileLocation location, Error *error)
{
    const StageModule *builtin_module = find_builtin_module(stage, name);
    if (builtin_module)
        return builtin_module;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH (adapter, raw_policy->policy->adapters) {
        const StageModule *module = &adapter->module;
        int32_t stage_id = get_plugin_stage_id(stage);
        if (g_ascii_strcasecmp(module->name, name) == 0)
            return module_check_stage(module->plugin, stage_id, location, error) ? module : nullptr;
        if (module->plugin->descriptor->stage == stage_id)
            g_ptr_array_add(names, (gpointer)module->name);
    }
    for (const StageModule *const *module = STAGE_REGISTRIES[stage].modules; *module; module++)
        g_ptr_array_add(names, (gpointer)(*module)->name);
    g_ptr_array_add(names, nullptr);
    set_unknown_name_error(error, location, STAGE_REGISTRIES[stage].key, name,
                           (const char *const *)names->pdata);
    return nullptr;
}

/* Copies the entries of `overrides` to `*settings`, which is created if it is nullptr. */
static bool merge_settings(ConfigNode **settings, const ConfigNode *overrides,
                           const char *module_name, Error *error)
{
    if (overrides->kind != CONFIG_MAP)
        return set_input_error(error, overrides->location,
                               "the settings of %s must be a map of the form {key: value}",
                               module_name);
    if (!*settings)
        *settings = config_new(CONFIG_MAP, overrides->location);
    FOR_EACH (setting, overrides->items)
        config_set(*settings, (*setting)->key, config_copy(*setting));
    return true;
}

/* Returns the first built-in module of `stage` that has the setting `key`, or nullptr. */
static const StageModule *find_module_with_setting(Stage stage, const char *key)
{
    for (const StageModule *const *module = STAGE_REGISTRIES[stage].modules; *module; module++)
        for (const Setting *setting = (*module)->settings; setting && setting->key; setting++)
            if (g_str_equal(setting->key, key))
                return *module;
    return nullptr;
}

/* Replaces `error` with a more specific one if `selection` has a setting where the name of a
 * module is expected. */
static void diagnose_misplaced_setting(Stage stage, const ConfigNode *selection, Error *error)
{
    if (selection->kind != CONFIG_MAP)
        return;
    FOR_EACH (map_entry, selection->items) {
        const char *key = (*map_entry)->key;
        const StageModule *module = find_module_with_setting(stage, key);
        if (!module)
            continue;
        set_input_error(error, (*map_entry)->location,
                        "'%s' belongs under its module's name, as in policy.%s.%s.%s", key,
                        STAGE_REGISTRIES[stage].key, module->name, key);
        return;
    }
}

/* `selection` is a module's name, or {name: settings}. The settings of earlier layers are retained
 * if they selected the same module. */
static bool select_module(RawStagedPolicy *raw_policy, Stage stage, const ConfigNode *selection,
                          Error *error)
{
    bool has_entry = selection->kind == CONFIG_MAP && selection->items.count == 1;
    const ConfigNode *map_entry = has_entry ? selection->items.data[0] : nullptr;
    const StageModule *module = nullptr;
    if (has_entry || selection->kind == CONFIG_SCALAR)
        module = find_module(raw_policy, stage, has_entry ? map_entry->key : selection->text,
                             selection->location, error);
    else
        set_input_error(error, selection->location,
                        "%s must be one module: a name, or {name: {settings}}",
                        STAGE_REGISTRIES[stage].key);
    if (!module) {
        diagnose_misplaced_setting(stage, selection, error);
        return false;
    }
    if (module != raw_policy->modules[stage])
        g_clear_pointer(&raw_policy->settings[stage], config_free);
    raw_policy->modules[stage] = module;
    return !map_entry || map_entry->kind == CONFIG_NULL ||
           merge_settings(&raw_policy->settings[stage], map_entry, module->name, error);
}

/* Merging layers */

static bool apply_layer(RawStagedPolicy *raw_policy, ConfigNode *node, bool allows_file,
                        Error *error);

static bool apply_file(RawStagedPolicy *raw_policy, const char *path, Error *error)
{
    g_autoptr(ConfigNode) file = config_read_file(path, error);
    if (!file)
        return false;
    FileLocation location = {g_intern_string(path), 0};
    if (file->kind == CONFIG_NULL)
        return set_input_error(error, location, "the policy file is empty");
    if (file->text && strpbrk(file->text, " \n"))
        return set_input_error(error, location,
                               "unrecognized policy format; expected a YAML policy, Kueue "
                               "manifests, a slurm.conf, or a directory of Slurm files");
    /* The file may also be a whole scenario. */
    ConfigNode *nested_policy = config_get(file, "policy");
    if (!apply_layer(raw_policy, nested_policy ? nested_policy : file, false, error))
        return false;
    g_free(raw_policy->base_name);
    raw_policy->base_name = g_path_get_basename(path);
    char *extension = strrchr(raw_policy->base_name, '.');
    if (extension && extension != raw_policy->base_name)
        *extension = '\0';
    return true;
}

/* `base_node` is the value of the key `preset`. It may name a file only if `allows_file` is true.
 */
static bool apply_base(RawStagedPolicy *raw_policy, const ConfigNode *base_node, bool allows_file,
                       Error *error)
{
    if (base_node->kind != CONFIG_SCALAR)
        return set_input_error(error, base_node->location,
                               "preset must be a preset name or a file path");
    for (int preset_index = 0; STAGED_PRESET_NAMES[preset_index]; preset_index++) {
        if (g_ascii_strcasecmp(STAGED_PRESET_NAMES[preset_index], base_node->text) == 0) {
            memcpy(raw_policy->modules, STAGED_PRESET_MODULES[preset_index],
                   sizeof raw_policy->modules);
            raw_policy->base_name = g_strdup(STAGED_PRESET_NAMES[preset_index]);
            return true;
        }
    }
    g_autofree char *path = config_resolve_path(base_node);
    if (allows_file &&
        (strpbrk(base_node->text, "./") || g_file_test(path, G_FILE_TEST_IS_REGULAR)))
        return apply_file(raw_policy, path, error);
    return set_unknown_name_error(error, base_node->location, "policy", base_node->text,
                                  STAGED_PRESET_NAMES);
}

/* The values of the keys of one layer. A field is nullptr if its key is absent. */
typedef struct {
    ConfigNode *stages[STAGE_COUNT];
    ConfigNode *preset, *starvation;
} PolicyLayer;

static bool bind_layer(ConfigNode *node, PolicyLayer *layer, Error *error)
{
    Setting table[] = {
        [STAGE_COUNT] = {FIELD_SETTING(PolicyLayer, preset, SETTING_TREE)},
        {FIELD_SETTING(PolicyLayer, starvation, SETTING_TREE)},
        {},
    };
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        table[stage] =
            (Setting){.key = STAGE_REGISTRIES[stage].key,
                      .type = SETTING_TREE,
                      .offset = offsetof(PolicyLayer, stages) + stage * sizeof(ConfigNode *)};
    config_expand_shorthand(node, "policy", SCENARIO_SHORTHANDS);
    return settings_bind(node, table, layer, "a policy", error);
}

static bool apply_layer(RawStagedPolicy *raw_policy, ConfigNode *node, bool allows_file,
                        Error *error)
{
    PolicyLayer layer = {};
    if (!bind_layer(node, &layer, error) ||
        (layer.preset && !apply_base(raw_policy, layer.preset, allows_file, error)))
        return false;
    memcpy(raw_policy->base_modules, raw_policy->modules, sizeof raw_policy->modules);
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        if (layer.stages[stage] && !select_module(raw_policy, stage, layer.stages[stage], error))
            return false;
    return !layer.starvation ||
           merge_settings(&raw_policy->starvation, layer.starvation, "starvation", error);
}

/* Binding */

/* Allocates and fills `*bound_settings`, and adds the stage with all of its settings to
 * `resolved_node`. */
static bool bind_stage(const RawStagedPolicy *raw_policy, Stage stage, ConfigNode *resolved_node,
                       void **bound_settings, Error *error)
{
    static const Setting NO_SETTINGS[] = {{}};
    const char *key = STAGE_REGISTRIES[stage].key;
    const StageModule *module = raw_policy->modules[stage];
    ConfigNode *selection =
        config_set(resolved_node, key, config_new(CONFIG_MAP, resolved_node->location));
    ConfigNode *settings =
        config_set(selection, module->name,
                   raw_policy->settings[stage] ? config_copy(raw_policy->settings[stage])
                                               : config_new(CONFIG_MAP, resolved_node->location));
    *bound_settings = g_malloc0(module->settings_size);
    if (!settings_bind(settings, module->settings ? module->settings : NO_SETTINGS, *bound_settings,
                       module->name, error))
        return false;
    if (!settings->items.count)
        config_set(resolved_node, key, config_new_scalar(module->name, resolved_node->location));
    return true;
}

/* Returns the base's name, followed by the modules that differ from the base or, if there is no
 * base, from the defaults. */
static char *format_policy_name(const RawStagedPolicy *raw_policy)
{
    GString *name = g_string_new(raw_policy->base_name);
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        const StageModule *module = raw_policy->modules[stage];
        if (module == raw_policy->base_modules[stage])
            continue;
        g_string_append(name, name->len ? "+" : "");
        if (g_str_equal(module->name, "none"))
            g_string_append_printf(name, "no-%s", STAGE_REGISTRIES[stage].key);
        else
            g_string_append(name, module->name);
    }
    if (!name->len)
        g_string_append(name, ORDER_FIFO.module.name);
    return g_string_free(name, FALSE);
}

static bool create_adapters(StagedPolicy *policy, const LoadedModules *plugins, Error *error)
{
    for (int32_t i = 0; plugins && i < plugins->count; i++) {
        ARRAY_PUSH(policy->adapters, (StageAdapter){});
        if (!stage_adapter_init(&policy->adapters.data[i], &plugins->data[i], error))
            return false;
    }
    return true;
}

bool staged_policy_parse(ConfigNode *root, const LoadedModules *plugins, StagedPolicy *policy,
                         char **name, Error *error)
{
    if (!create_adapters(policy, plugins, error))
        return false;
    RawStagedPolicy raw_policy = {.policy = policy};
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        raw_policy.modules[stage] = raw_policy.base_modules[stage] =
            STAGE_REGISTRIES[stage].modules[0];
    ConfigNode *policy_node = config_get(root, "policy");
    bool ok = !policy_node || apply_layer(&raw_policy, policy_node, true, error);

    ConfigNode *resolved_node =
        config_set(root, "policy",
                   config_new(CONFIG_MAP, policy_node ? policy_node->location : root->location));
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        ok = ok && bind_stage(&raw_policy, stage, resolved_node, &policy->settings[stage], error);
        g_clear_pointer(&raw_policy.settings[stage], config_free);
    }
    if (raw_policy.starvation) {
        config_set(resolved_node, "starvation", raw_policy.starvation);
        ok = ok && starvation_settings_parse(raw_policy.starvation, &policy->starvation, error);
    }
    policy->admission = (const AdmissionStage *)raw_policy.modules[STAGE_ADMISSION];
    policy->order = (const OrderStage *)raw_policy.modules[STAGE_ORDER];
    policy->backfill = (const BackfillStage *)raw_policy.modules[STAGE_BACKFILL];
    policy->preemption = (const PreemptionStage *)raw_policy.modules[STAGE_PREEMPTION];
    policy->placement = (const PlacementStage *)raw_policy.modules[STAGE_PLACEMENT];
    if (ok && staged_policy_get_preemption_settings(policy)->warn_only) {
        policy->warn_only_preemption = policy->preemption;
        policy->preemption = &PREEMPT_NONE;
    }
    *name = format_policy_name(&raw_policy);
    g_free(raw_policy.base_name);
    return ok;
}

void staged_policy_clear(StagedPolicy *policy)
{
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        g_clear_pointer(&policy->settings[stage], g_free);
    FOR_EACH (adapter, policy->adapters)
        stage_adapter_clear(adapter);
    ARRAY_FREE(policy->adapters);
    g_clear_pointer(&policy->starvation.drain, value_schedule_free);
}
