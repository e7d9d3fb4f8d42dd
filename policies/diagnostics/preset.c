#include "policies/diagnostics/preset.h"

bool preset_matches(const Preset *preset, const ConfigNode *policy)
{
    const ConfigNode *name_node = config_get(policy, "preset");
    if (name_node)
        return name_node->kind == CONFIG_SCALAR &&
               g_ascii_strcasecmp(name_node->text, preset->name) == 0;
    for (int32_t i = 0; policy && i < policy->items.count; i++)
        if (g_str_equal(policy->items.data[i]->key, preset->name))
            return true;
    return false;
}

bool preset_read(const Preset *preset, ConfigNode *root, void *settings, Error *error)
{
    const ConfigNode *policy = config_get(root, "policy");
    FOR_EACH (item, policy->items)
        if (!g_str_equal((*item)->key, "preset") && !g_str_equal((*item)->key, preset->name))
            return set_input_error(error, (*item)->location,
                                   "%s has no stages, so key '%s' is not valid here; its settings "
                                   "belong under policy.%s",
                                   preset->name, (*item)->key, preset->name);
    const ConfigNode *specified_settings = config_get(policy, preset->name);
    ConfigNode *resolved_policy = config_new(CONFIG_MAP, policy->location);
    ConfigNode *settings_node =
        config_set(resolved_policy, preset->name,
                   specified_settings ? config_copy(specified_settings)
                                      : config_new(CONFIG_MAP, policy->location));
    config_set(root, "policy", resolved_policy);
    return settings_bind(settings_node, preset->settings, settings, preset->name, error);
}

static void append_settings_help(const Setting *setting, int indent_width, GString *text)
{
    for (; setting && setting->key; setting++) {
        g_string_append_printf(text, "%*s%s (%s): %s\n", indent_width, "", setting->key,
                               setting->default_value ? setting->default_value : "none",
                               setting->help);
        append_settings_help(setting->keys, indent_width + 2, text);
    }
}

void preset_append_help(const Preset *preset, GString *text)
{
    g_string_append_printf(text, "%spolicy.%s: %s\n", text->len ? "\n" : "", preset->name,
                           preset->help);
    append_settings_help(preset->settings, 4, text);
}

/* Indexed by the bit number of each UnsupportedFeatures flag. */
static const char *const UNSUPPORTED_FEATURE_TEXTS[] = {
    "team floors are not enforced",
    "floors of parent teams are not enforced",
    "class floors are not enforced",
    "`lend` is ignored",
    "only priority prevents preemption: `protected`, `evicted_by` and `preemptible` are ignored",
    "pod placement ignores `locality`",
    "`locality_wait` is ignored",
    "elastic jobs run at their minimum size",
};

/* The features that a scenario uses. */
typedef struct {
    const ConfigNode *root;
    unsigned used_features;
    /* The source location of the first use of each feature. */
    FileLocation locations[G_N_ELEMENTS(UNSUPPORTED_FEATURE_TEXTS)];
} FeatureUsage;

static void record_feature_use(FeatureUsage *feature_usage, bool is_used,
                               UnsupportedFeatures feature, const char *section, const char *name)
{
    if (!is_used || (feature_usage->used_features & feature))
        return;
    feature_usage->used_features |= feature;
    feature_usage->locations[g_bit_nth_lsf(feature, -1)] =
        config_get_location(feature_usage->root, section, name, nullptr);
}

static void record_limit_features(FeatureUsage *feature_usage, const Scenario *scenario)
{
    for (int32_t team_index = 0; team_index < scenario->teams.count; team_index++) {
        const Team *team = &scenario->teams.data[team_index];
        bool has_floor = team_get_max_limit(scenario, team_index, LIMIT_FLOOR) > 0;
        record_feature_use(feature_usage, has_floor,
                           team->has_children ? UNSUPPORTED_PARENT_FLOORS : UNSUPPORTED_TEAM_FLOORS,
                           "teams", team->name);
        record_feature_use(feature_usage,
                           team->lend < UNLIMITED || team->limit_schedules[LIMIT_LEND],
                           UNSUPPORTED_LENDING_LIMITS, "teams", team->name);
    }
    for (int32_t job_class = 0; job_class < scenario->classes.count; job_class++)
        record_feature_use(feature_usage, class_get_max_limit(scenario, job_class, LIMIT_FLOOR) > 0,
                           UNSUPPORTED_CLASS_FLOORS, "classes",
                           scenario->classes.data[job_class].name);
}

static void record_job_features(FeatureUsage *feature_usage, const Scenario *scenario)
{
    int32_t max_priority = INT32_MIN;
    FOR_EACH (job, scenario->trace.jobs)
        max_priority = MAX(max_priority, job->priority);
    FOR_EACH (job, scenario->trace.jobs) {
        const JobClass *job_class = &scenario->classes.data[job->job_class];
        Millis locality_timeout = job_get_locality_timeout(scenario, job);
        bool is_protected = !job_class->preemptible || job_class->preemptible_by ||
                            job_get_protected_runtime(scenario, job) > 0;
        record_feature_use(feature_usage, is_protected && job->priority < max_priority,
                           UNSUPPORTED_PREEMPTION_PROTECTION, "classes", job_class->name);
        record_feature_use(feature_usage, job_get_locality_level(scenario, job) != NONE,
                           UNSUPPORTED_LOCALITY, "trace", nullptr);
        record_feature_use(feature_usage, locality_timeout > 0 && locality_timeout != NEVER,
                           UNSUPPORTED_LOCALITY_TIMEOUT, "trace", nullptr);
        record_feature_use(feature_usage, job_get_min_gpus(scenario, job) < job->gpus,
                           UNSUPPORTED_ELASTIC_JOBS, "trace", nullptr);
    }
}

void preset_report_unsupported(const Preset *preset, unsigned unsupported_features,
                               const ConfigNode *root, Scenario *scenario)
{
    FeatureUsage feature_usage = {.root = root};
    record_limit_features(&feature_usage, scenario);
    record_job_features(&feature_usage, scenario);
    for (size_t i = 0; i < G_N_ELEMENTS(UNSUPPORTED_FEATURE_TEXTS); i++)
        if (feature_usage.used_features & unsupported_features & (1U << i))
            scenario_add_unmodelled_setting(scenario, feature_usage.locations[i], "Under %s, %s.",
                                            preset->name, UNSUPPORTED_FEATURE_TEXTS[i]);
}

void preset_suggest_setting(const FixContext *context, const char *setting, const char *value,
                            const char *reason)
{
    add_fix_suggestion(context,
                       format_setting_key("policy", context->capabilities.preemption_key, setting),
                       value, reason);
}

void preset_suggest_notice(const FixContext *context, Millis notice, const char *reason)
{
    preset_suggest_setting(context, "notice", serialize_duration(notice).text, reason);
}

void preset_suggest_scenario_fixes(const FixContext *context)
{
    switch (context->promise->kind) {
    case PROMISE_FLOOR:
        if (context->capabilities.preempts_jobs)
            suggest_blocking_job_fixes(context);
        suggest_limit_fixes(context, get_promised_floor(context));
        suggest_dedicated_nodes(context, get_promised_floor(context));
        break;
    case PROMISE_SERVED:
        suggest_service_limit_fixes(context);
        break;
    case PROMISE_CEILING:
        suggest_ceiling_fixes(context);
        break;
    case PROMISE_NOTICE:
        suggest_notice_fixes(context);
        break;
    case PROMISE_RESUME:
        suggest_resume_fixes(context);
        break;
    default:
        suggest_hard_budget(context);
    }
}
