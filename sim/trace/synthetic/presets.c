#include "sim/trace/synthetic/presets.h"

#include "sim/config/settings.h"
#include "sim/config/shorthands.h"

/* The published statistics do not cover teams or arrivals, so these values are estimates. */
#define COMMON_PRESET_SETTINGS                                                                     \
    "span: 30d\nload: 0.8\nusers: 12\n"                                                            \
    "bursts: {jobs: {1: 70, 3: 20, 10: 8, 50: 2}, gap: 20s}\n"                                     \
    "busy: {for: 4d, every: 11d, quiet: 0.4}\n"                                                    \
    "teams: {team01: {weight: 24}, team02: {weight: 18}, team03: {weight: 14},\n"                  \
    "  team04: {weight: 11}, team05: {weight: 9}, team06: {weight: 7}, team07: {weight: 6},\n"     \
    "  team08: {weight: 5}, team09: {weight: 3}, team10: {weight: 3}}\n"

/* Sizes and durations are fitted to the means, medians and maxima in cluster_summary.csv of
 * AcmeTrace (Hu et al., NSDI '24; CC BY 4.0). */
static const struct {
    const char *name, *text;
} PRESETS[] = {
    {"philly",
     "gpus: 728\n"
     "sizes: {1: 66.6, 2: 22.3, 4: 7.44, 8: 2.49, 16: 0.83, "
     "32: 0.278, 64: 0.0927, 128: 0.031}\n"
     "duration: {median: 724s, sigma: 2.482, growth: 0.549, max: 49.1d}\n" COMMON_PRESET_SETTINGS},
    {"helios",
     "gpus: 6166\n"
     "sizes: {1: 60, 2: 21.8, 4: 9.92, 8: 4.51, 16: 2.05, "
     "32: 0.931, 64: 0.423, 128: 0.192, 256: 0.0874, 512: 0.0397, "
     "1024: 0.018, 2048: 0.0082}\n"
     "duration: {median: 181s, sigma: 2.661, growth: 0.252, max: 50.0d}\n" COMMON_PRESET_SETTINGS},
    {"acme",
     "gpus: 1691\n"
     "sizes: {1: 60, 2: 18.7, 4: 9.97, 8: 5.32, 16: 2.84, "
     "32: 1.51, 64: 0.806, 128: 0.43, 256: 0.229, 512: 0.122, "
     "1024: 0.0651}\n"
     "duration: {median: 98s, sigma: 2.174, growth: 0.385, max: 14.0d}\n" COMMON_PRESET_SETTINGS},
    {"acme-kalos",
     "gpus: 419\n"
     "sizes: {1: 60, 2: 10.1, 4: 7.74, 8: 5.91, 16: 4.51, "
     "32: 3.45, 64: 2.63, 128: 2.01, 256: 1.54, 512: 1.17, "
     "1024: 0.895}\n"
     "duration: {median: 78s, sigma: 1.862, growth: 0.528, max: 7.2d}\n" COMMON_PRESET_SETTINGS},
};

ConfigNode *workload_spec_load(const ConfigNode *name, Error *error)
{
    const char *names[G_N_ELEMENTS(PRESETS) + 1] = {};
    for (size_t i = 0; i < G_N_ELEMENTS(PRESETS); i++) {
        if (g_ascii_strcasecmp(name->text, PRESETS[i].name) == 0)
            return config_parse_text(PRESETS[i].text, PRESETS[i].name, error);
        names[i] = PRESETS[i].name;
    }
    g_autofree char *path = config_resolve_path(name);
    if (strpbrk(name->text, "./") || g_file_test(path, G_FILE_TEST_EXISTS))
        return config_read_file(path, error);
    set_unknown_name_error(error, name->location, "preset", name->text, names);
    return nullptr;
}

/* Unlike config_get, this also finds a key whose value is null. */
static bool has_key(const ConfigNode *map, const char *key)
{
    for (int32_t i = 0; i < map->items.count; i++)
        if (g_str_equal(map->items.data[i]->key, key))
            return true;
    return false;
}

static bool is_overridden(const ConfigNode *spec, const char *key, bool has_cluster)
{
    static const char *const EXCLUSIVE_KEYS[][2] = {
        {"span", "jobs"}, {"jobs", "span"}, {"busy", "activity"}, {"activity", "busy"}};
    for (size_t i = 0; i < G_N_ELEMENTS(EXCLUSIVE_KEYS); i++)
        if (g_str_equal(key, EXCLUSIVE_KEYS[i][0]) && config_get(spec, EXCLUSIVE_KEYS[i][1]))
            return true;
    return has_key(spec, key) ||
           (has_cluster && g_str_equal(key, "gpus") && config_get(spec, "load"));
}

bool workload_spec_apply_preset(ConfigNode *spec, bool has_cluster, Error *error)
{
    config_expand_shorthand(spec, "generate", SCENARIO_SHORTHANDS);
    const ConfigNode *name = config_get(spec, "preset");
    if (!name)
        return true;
    if (name->kind != CONFIG_SCALAR)
        return set_input_error(
            error, name->location,
            "preset must be a preset name or the path of a workload specification");
    g_autoptr(ConfigNode) preset = workload_spec_load(name, error);
    if (!preset)
        return false;
    if (preset->kind != CONFIG_MAP || config_get(preset, "preset"))
        return set_input_error(
            error, preset->location,
            "a preset file must be a workload specification without its own `preset`");

    config_remove(spec, "preset");
    g_autoptr(ConfigNode) original_spec = config_copy(spec);
    FOR_EACH (entry, preset->items)
        if (!is_overridden(original_spec, (*entry)->key, has_cluster))
            config_set(spec, (*entry)->key, config_copy(*entry));
    return true;
}
