/* Parsing and diagnostics for a policy that is a name with one table of settings, written as
 * `policy: runai` or `policy: {runai: {SETTINGS}}`. */
#pragma once

#include "policies/diagnostics/fix_suggestions.h"
#include "sim/config/settings.h"

typedef struct {
    const char *name, *help;
    const Setting *settings;
} Preset;

/* The Setting for the field `notice` of `Type`. */
#define NOTICE_SETTING(Type, default_notice)                                                       \
    {.key = "notice",                                                                              \
     .type = SETTING_DURATION,                                                                     \
     .offset = offsetof(Type, notice),                                                             \
     .default_value = (default_notice),                                                            \
     .help = "grace period of a victim, unless the job or its class specifies one"}

/* Implements PolicyParser.matches. */
bool preset_matches(const Preset *preset, const ConfigNode *policy);
/* Rewrites `policy` in the scenario tree `root` as `{NAME: {SETTINGS}}`, and binds SETTINGS to the
 * struct `settings`. */
[[nodiscard]] bool preset_read(const Preset *preset, ConfigNode *root, void *settings,
                               Error *error);
/* Appends the preset's section of --help to `text`. */
void preset_append_help(const Preset *preset, GString *text);

/* Returns the preset's key under `policy`, for PolicyParser.list_keys. */
static inline Setting preset_to_setting(const Preset *preset)
{
    return (Setting){preset->name, SETTING_TREE, .help = preset->help, .keys = preset->settings};
}

/* Flags for the features of a scenario that a policy ignores. */
typedef enum {
    UNSUPPORTED_TEAM_FLOORS = 1 << 0,
    UNSUPPORTED_PARENT_FLOORS = 1 << 1,
    UNSUPPORTED_CLASS_FLOORS = 1 << 2,
    UNSUPPORTED_LENDING_LIMITS = 1 << 3,
    /* `protected`, `evicted_by` and `preemptible: false` */
    UNSUPPORTED_PREEMPTION_PROTECTION = 1 << 4,
    UNSUPPORTED_LOCALITY = 1 << 5,
    UNSUPPORTED_LOCALITY_TIMEOUT = 1 << 6,
    UNSUPPORTED_ELASTIC_JOBS = 1 << 7,
} UnsupportedFeatures;

/* Adds an unmodelled setting to `scenario` for each of `unsupported_features` that it uses. */
void preset_report_unsupported(const Preset *preset, unsigned unsupported_features,
                               const ConfigNode *root, Scenario *scenario);

/* Suggests `value` for one of the preset's settings. `context->capabilities.preemption_key` must be
 * the preset's name. */
void preset_suggest_setting(const FixContext *context, const char *setting, const char *value,
                            const char *reason);
/* Implements FixContext.suggest_notice by calling preset_suggest_setting for `notice`. */
void preset_suggest_notice(const FixContext *context, Millis notice, const char *reason);
/* Adds the suggestions of fix_suggestions.h that apply to the kind of `context->promise`. */
void preset_suggest_scenario_fixes(const FixContext *context);
