#include "policies/staged/family.h"

#include "policies/diagnostics/implied_promises.h"
#include "policies/diagnostics/policy_lint.h"
#include "policies/staged/config/policy_parser.h"
#include "policies/staged/config/stage_adapter.h"
#include "policies/staged/diagnostics/order_warnings.h"
#include "policies/staged/diagnostics/staged_fixes.h"
#include "policies/staged/modules.h"
#include "policies/staged/order/starvation_guard.h"

/* Parsing */

static bool has_module_with_name(const char *name)
{
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        if (find_builtin_module(stage, name))
            return true;
    return false;
}

static char *format_plugin_help(const LoadedModule *plugin, Error *error)
{
    StageAdapter adapter = {};
    GString *text = nullptr;
    if (stage_adapter_init(&adapter, plugin, error)) {
        text = g_string_new(nullptr);
        g_string_printf(text, "policy.%s:\n", MODULE_STAGE_NAMES[plugin->descriptor->stage]);
        append_module_help(text, &adapter.module);
    }
    stage_adapter_clear(&adapter);
    return text ? g_string_free(text, FALSE) : nullptr;
}

/* This is the default family, which is tried last. */
static bool matches_policy(const ConfigNode *)
{
    return true;
}

static void list_keys(SettingList *keys)
{
    ARRAY_PUSH(*keys,
               ((Setting){"starvation", SETTING_TREE, .help = "starvation guards for large jobs",
                          .keys = STARVATION_SETTINGS}));
}

static void list_stages(StageDescriptions *stages)
{
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        StageDescription description = {.key = STAGE_REGISTRIES[stage].key};
        for (const StageModule *const *module = STAGE_REGISTRIES[stage].modules; *module; module++)
            ARRAY_PUSH(description.modules,
                       ((Setting){(*module)->name, SETTING_TREE, .help = (*module)->help,
                                  .keys = (*module)->settings}));
        ARRAY_PUSH(*stages, description);
    }
}

static bool read_policy(void *self, ConfigNode *root, ScenarioOptions *options, char **name,
                        Error *error)
{
    return staged_policy_parse(root, options->modules, self, name, error);
}

static bool prepare_policy(void *self, const ConfigNode *root, Scenario *scenario, Error *)
{
    check_order_warm_up(self, root, scenario);
    return true;
}

static void clear_policy(void *self)
{
    staged_policy_clear(self);
}

/* Running and diagnostics */

static bool run_policy(const void *self, const Scenario *scenario, JobId traced_job, Record *record,
                       Error *error)
{
    return run_staged_policy(self, scenario, traced_job, record, error);
}

static void derive_implied_promises(const void *self, const ConfigNode *root, Scenario *scenario)
{
    PolicyCapabilities capabilities = staged_policy_get_capabilities(self);
    add_implied_promises(&capabilities, root, scenario);
}

static void lint_staged_policy(const void *self, const ConfigNode *root, Scenario *scenario)
{
    PolicyCapabilities capabilities = staged_policy_get_capabilities(self);
    lint_policy(&capabilities, root, scenario);
    check_order_weights(self, root, scenario);
}

static int32_t get_team_max_gpus(const void *self, const Scenario *scenario, int32_t team)
{
    PolicyCapabilities capabilities = staged_policy_get_capabilities(self);
    return compute_team_max_gpus(&capabilities, scenario, team);
}

const PolicyFamily STAGED_FAMILY = {
    .parser = {.state_size = sizeof(StagedPolicy),
               .names = STAGED_PRESET_NAMES,
               .format_help = format_builtin_modules_help,
               .has_stage_named = has_module_with_name,
               .format_plugin_help = format_plugin_help,
               .matches = matches_policy,
               .list_keys = list_keys,
               .list_stages = list_stages,
               .read = read_policy,
               .prepare = prepare_policy,
               .clear = clear_policy},
    .run = run_policy,
    .supports_dedicated_cluster = true,
    .diagnostics = {.derive_implied_promises = derive_implied_promises,
                    .lint_scenario = lint_staged_policy,
                    .get_team_max_gpus = get_team_max_gpus,
                    .suggest_fixes = suggest_staged_fixes},
};
