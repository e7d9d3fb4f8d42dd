/* A preset of the gang family: its settings, its policy and its diagnostics. */
#pragma once

#include "policies/diagnostics/preset.h"
#include "policies/gang/gang_policy.h"

/* In every function, `settings` is the struct that `preset.settings` describes. */
typedef struct {
    Preset preset;
    size_t settings_size;
    const GangPolicyOps *policy;
    GangConfig (*build_config)(const void *settings);
    /* Optional. Adds the preset's warnings; `location` is that of its key in the scenario. */
    void (*lint)(const void *settings, FileLocation location, Scenario *scenario);
    /* Optional. `context->policy` points to the settings. */
    void (*suggest_fixes)(const FixContext *context);
} GangPreset;

extern const GangPreset VOLCANO_PRESET, RUNAI_PRESET, SRTF_PRESET, TIRESIAS_PRESET;

/* The first member of the settings of a preset whose table contains QUEUES_SETTING. */
typedef struct {
    ConfigNode *by_team; /* the value of `queues`, or nullptr */
    GangQueueConfig defaults;
} GangQueueSettings;

/* `table` describes the keys of one queue, as offsets in GangQueueConfig. */
#define QUEUES_SETTING(table)                                                                      \
    {.key = "queues",                                                                              \
     .type = SETTING_TREE,                                                                         \
     .offset = offsetof(GangQueueSettings, by_team),                                               \
     .help = "per-team settings; a child team inherits from its parent",                           \
     .nesting = NESTED_BY_NAME,                                                                    \
     .keys = (table)}

#define QUEUE_PRIORITY_SETTING(help_text)                                                          \
    {FIELD_SETTING(GangQueueConfig, priority, SETTING_INTEGER), .help = (help_text), .min = -1e9,  \
     .max = 1e9}
