#include "policies/gang/family.h"

#include "policies/diagnostics/implied_promises.h"
#include "policies/diagnostics/policy_lint.h"
#include "policies/gang/gang_preset.h"
#include "policies/gang/scheduler.h"

static const GangPreset *const PRESETS[] = {&VOLCANO_PRESET, &RUNAI_PRESET, &SRTF_PRESET,
                                            &TIRESIAS_PRESET};
static const char *const PRESET_NAMES[] = {"volcano", "runai", "srtf", "tiresias", nullptr};
static_assert(G_N_ELEMENTS(PRESET_NAMES) == G_N_ELEMENTS(PRESETS) + 1);

typedef struct {
    const GangPreset *selected_preset;
    void *settings; /* the settings struct of `selected_preset` */
    GangConfig config;
    GangQueueConfig *queue_configs; /* by team */
    Millis max_protected_runtime;   /* the maximum of the queues' minimum run times */
} GangFamilyState;

static char *format_help()
{
    GString *text = g_string_new(nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(PRESETS); i++)
        preset_append_help(&PRESETS[i]->preset, text);
    return g_string_free(text, FALSE);
}

static void list_keys(SettingList *keys)
{
    for (size_t i = 0; i < G_N_ELEMENTS(PRESETS); i++)
        ARRAY_PUSH(*keys, preset_to_setting(&PRESETS[i]->preset));
}

static const GangPreset *find_preset(const ConfigNode *policy)
{
    for (size_t i = 0; i < G_N_ELEMENTS(PRESETS); i++)
        if (preset_matches(&PRESETS[i]->preset, policy))
            return PRESETS[i];
    return nullptr;
}

static bool matches_policy(const ConfigNode *policy)
{
    return find_preset(policy) != nullptr;
}

static bool read_policy(void *self, ConfigNode *root, ScenarioOptions *, char **name, Error *error)
{
    GangFamilyState *state = self;
    state->selected_preset = find_preset(config_get(root, "policy"));
    state->settings = g_malloc0(state->selected_preset->settings_size);
    *name = g_strdup(state->selected_preset->preset.name);
    if (!preset_read(&state->selected_preset->preset, root, state->settings, error))
        return false;
    state->config = state->selected_preset->build_config(state->settings);
    return true;
}

/* Returns the keys of one entry of `queues`, or nullptr if `preset` has no such setting. */
static const Setting *find_queue_table(const Preset *preset)
{
    const Setting *setting = preset->settings;
    while (setting->key && !setting->keys)
        setting++;
    return setting->keys;
}

/* An unknown name is only a warning, because the scenario may omit a team that has no jobs. */
static bool validate_queues(const ConfigNode *queues, const Setting *queue_table,
                            Scenario *scenario, Error *error)
{
    if (queues->kind != CONFIG_MAP)
        return set_input_error(error, queues->location,
                               "queues must be a map of the form {team: {key: value}}");
    FOR_EACH (queue, queues->items) {
        if (!settings_bind(*queue, queue_table, &(GangQueueConfig){}, "a queue", error))
            return false;
        bool is_known = false;
        FOR_EACH (team, scenario->teams)
            is_known |= g_str_equal(team->name, (*queue)->key);
        if (!is_known)
            scenario_add_warning(scenario, "unknown-queue", (*queue)->location,
                                 "queue '%s' matches no team, so its settings are ignored",
                                 (*queue)->key);
    }
    return true;
}

/* Applies the validated entries of the team's ancestors to `config`, and then the team's own entry.
 */
static void apply_queue_settings(const ConfigNode *queues, const Setting *queue_table,
                                 const Scenario *scenario, int32_t team_index,
                                 GangQueueConfig *config)
{
    const Team *team = &scenario->teams.data[team_index];
    if (team->parent != NONE)
        apply_queue_settings(queues, queue_table, scenario, team->parent, config);
    ConfigNode *queue = config_get(queues, team->name);
    if (queue)
        (void)settings_bind(queue, queue_table, config, "a queue", &(Error){});
}

static bool read_queues(GangFamilyState *state, const Setting *queue_table, Scenario *scenario,
                        Error *error)
{
    const GangQueueSettings *settings = state->settings;
    if (settings->by_team && !validate_queues(settings->by_team, queue_table, scenario, error))
        return false;
    for (int32_t team = 0; team < scenario->teams.count; team++) {
        GangQueueConfig *config = &state->queue_configs[team];
        *config = settings->defaults;
        config->is_reclaimable = true;
        apply_queue_settings(settings->by_team, queue_table, scenario, team, config);
        Millis protected_runtime = MAX(config->reclaim_min_runtime, config->preempt_min_runtime);
        state->max_protected_runtime = MAX(state->max_protected_runtime, protected_runtime);
    }
    return true;
}

static bool prepare_policy(void *self, const ConfigNode *root, Scenario *scenario, Error *error)
{
    GangFamilyState *state = self;
    unsigned unsupported_features =
        UNSUPPORTED_CLASS_FLOORS | UNSUPPORTED_LENDING_LIMITS | UNSUPPORTED_LOCALITY_TIMEOUT;
    if (!state->config.reserves_floors && !state->config.lends_quota)
        unsupported_features |= UNSUPPORTED_TEAM_FLOORS | UNSUPPORTED_PARENT_FLOORS;
    if (state->config.has_flat_queues)
        unsupported_features |= UNSUPPORTED_PARENT_FLOORS;
    preset_report_unsupported(&state->selected_preset->preset, unsupported_features, root,
                              scenario);
    state->queue_configs = g_new0(GangQueueConfig, scenario->teams.count);
    const Setting *queue_table = find_queue_table(&state->selected_preset->preset);
    return !queue_table || read_queues(state, queue_table, scenario, error);
}

static void clear_policy(void *self)
{
    GangFamilyState *state = self;
    g_free(state->settings);
    g_free(state->queue_configs);
}

static bool run_policy(const void *self, const Scenario *scenario, JobId traced_job, Record *record,
                       Error *error)
{
    const GangFamilyState *state = self;
    GangRunOptions options = {.policy = state->selected_preset->policy,
                              .settings = state->settings,
                              .config = &state->config,
                              .queue_configs = state->queue_configs,
                              .traced_job = traced_job};
    return engine_run(scenario, &GANG_SCHEDULER, &options, record, error);
}

static PolicyCapabilities get_capabilities(const GangFamilyState *state)
{
    const GangConfig *config = &state->config;
    const char *name = state->selected_preset->preset.name;
    return (PolicyCapabilities){.quota_enforcement = config->quota_enforcement,
                                .lends_quota = config->lends_quota,
                                .lends_floors = !config->reserves_floors,
                                .preempts_jobs = config->reclaim_scope == EVICT_GANGS ||
                                                 config->preempt_scope == EVICT_GANGS,
                                .has_notice_period = config->notice > 0,
                                .notice = config->notice,
                                .max_protected_runtime = state->max_protected_runtime,
                                .quota_key = name,
                                .preemption_key = name,
                                .order_key = name};
}

static void derive_implied_promises(const void *self, const ConfigNode *root, Scenario *scenario)
{
    PolicyCapabilities capabilities = get_capabilities(self);
    add_implied_promises(&capabilities, root, scenario);
}

static void lint_scenario(const void *self, const ConfigNode *root, Scenario *scenario)
{
    const GangFamilyState *state = self;
    PolicyCapabilities capabilities = get_capabilities(state);
    lint_policy(&capabilities, root, scenario);
    const GangPreset *selected_preset = state->selected_preset;
    if (selected_preset->lint)
        selected_preset->lint(
            state->settings,
            config_get_location(root, "policy", selected_preset->preset.name, nullptr), scenario);
}

static int32_t get_team_max_gpus(const void *self, const Scenario *scenario, int32_t team)
{
    PolicyCapabilities capabilities = get_capabilities(self);
    return compute_team_max_gpus(&capabilities, scenario, team);
}

static void suggest_fixes(const void *self, const Scenario *scenario, const Record *record,
                          const Promise *promise, const PromiseResult *promise_result,
                          FixSuggestions *suggestions)
{
    const GangFamilyState *state = self;
    const FixContext context = {.policy = state->settings,
                                .capabilities = get_capabilities(state),
                                .suggest_notice = preset_suggest_notice,
                                .scenario = scenario,
                                .record = record,
                                .promise = promise,
                                .witness = &promise_result->witness,
                                .suggestions = suggestions};
    if (state->selected_preset->suggest_fixes)
        state->selected_preset->suggest_fixes(&context);
    preset_suggest_scenario_fixes(&context);
}

const PolicyFamily GANG_FAMILY = {
    .parser = {.state_size = sizeof(GangFamilyState),
               .names = PRESET_NAMES,
               .format_help = format_help,
               .matches = matches_policy,
               .list_keys = list_keys,
               .read = read_policy,
               .prepare = prepare_policy,
               .clear = clear_policy},
    .run = run_policy,
    .supports_dedicated_cluster = true,
    .diagnostics = {.derive_implied_promises = derive_implied_promises,
                    .lint_scenario = lint_scenario,
                    .get_team_max_gpus = get_team_max_gpus,
                    .suggest_fixes = suggest_fixes},
};
