#include "sim/cli/trace_options.h"

#include "sim/config/shorthands.h"
#include "sim/trace/synthetic/presets.h"
#include "sim/trace/synthetic/workload_spec.h"

/* The key paths to which the keys of --set are relative. */
static const char *const FILE_KEY_PREFIX[] = {"trace", nullptr};
static const char *const SPEC_KEY_PREFIX[] = {"trace", "generate", nullptr};
/* Keys at the root of the tree, which take no prefix. */
static const char *const ROOT_KEYS[] = {"seed", "timezone", "skip_bad_rows", nullptr};
/* Keys that control how a trace file is read. */
static const char *const READER_KEYS[] = {"format",  "columns",       "fields", "gpu_tres", "dates",
                                          "decimal", "duration_unit", "from",   "to",       "keep",
                                          "drop",    "rules",         nullptr};

/* Selects assignments by their first key. Assignments to ROOT_KEYS are always selected. */
typedef enum : uint8_t { SELECT_ALL_KEYS, SELECT_READER_KEYS, SELECT_OTHER_KEYS } AssignmentFilter;

static bool is_key_selected(const char *key, AssignmentFilter filter)
{
    return filter == SELECT_ALL_KEYS || g_strv_contains(ROOT_KEYS, key) ||
           g_strv_contains(READER_KEYS, key) == (filter == SELECT_READER_KEYS);
}

/* Prepends the part of `prefix` that `keys` omits, so that load, generate.load and
 * trace.generate.load are equivalent. Takes ownership of `value`. */
static bool set_key_with_prefix(ConfigNode *root, const char *const *prefix, char **keys,
                                ConfigNode *value, Error *error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (!g_strv_contains(ROOT_KEYS, keys[0]))
        for (; *prefix && !g_str_equal(*prefix, keys[0]); prefix++)
            g_strv_builder_add(builder, *prefix);
    g_strv_builder_addv(builder, (const char **)keys);
    g_auto(GStrv) key_path = g_strv_builder_end(builder);
    return config_set_at_path(root, key_path, value, SCENARIO_SHORTHANDS, error);
}

static bool apply_options(ConfigNode *root, const CommandOptions *options,
                          const char *const *prefix, AssignmentFilter filter, Error *error)
{
    if (options->seed_text)
        config_set(root, "seed",
                   config_new_scalar(options->seed_text, (FileLocation){"--seed", 0}));
    for (char **assignment = options->assignments; *assignment; assignment++) {
        g_auto(GStrv) keys = nullptr;
        g_autoptr(ConfigNode) value = nullptr;
        if (!config_parse_assignment(*assignment, "--set", &keys, &value, error))
            return false;
        if (is_key_selected(keys[0], filter) &&
            !set_key_with_prefix(root, prefix, keys, g_steal_pointer(&value), error))
            return false;
    }
    return true;
}

static ConfigNode *wrap_node_in_map(const char *key, ConfigNode *value)
{
    ConfigNode *map = config_new(CONFIG_MAP, value->location);
    config_set(map, key, value);
    return map;
}

static ConfigNode *build_file_config(const CommandOptions *options, const char *path,
                                     AssignmentFilter filter, Error *error)
{
    g_autoptr(ConfigNode) root =
        wrap_node_in_map("trace", config_new_scalar(path, (FileLocation){}));
    return apply_options(root, options, FILE_KEY_PREFIX, filter, error) ? g_steal_pointer(&root)
                                                                        : nullptr;
}

ConfigNode *build_trace_file_config(const CommandOptions *options, const char *path, Error *error)
{
    return build_file_config(options, path, SELECT_ALL_KEYS, error);
}

ConfigNode *build_fitting_input_config(const CommandOptions *options, const char *path,
                                       Error *error)
{
    return build_file_config(options, path, SELECT_READER_KEYS, error);
}

/* A workload specification's `jobs` and `span` are mutually exclusive. The key from --set takes
 * precedence, and the other key is removed. */
static void resolve_length_conflict(ConfigNode *root)
{
    ConfigNode *spec = config_get(config_get(root, "trace"), "generate");
    const ConfigNode *span_node = config_get(spec, "span"), *jobs_node = config_get(spec, "jobs");
    if (span_node && jobs_node && span_node->location.file != jobs_node->location.file)
        config_remove(spec, g_strcmp0(jobs_node->location.file, "--set") == 0 ? "span" : "jobs");
}

/* Returns `root`, or frees it and returns nullptr on error. */
static ConfigNode *apply_spec_options(ConfigNode *root, const CommandOptions *options,
                                      AssignmentFilter filter, Error *error)
{
    if (!apply_options(root, options, SPEC_KEY_PREFIX, filter, error)) {
        config_free(root);
        return nullptr;
    }
    resolve_length_conflict(root);
    return root;
}

ConfigNode *build_spec_config(const CommandOptions *options, const char *spec_name, Error *error)
{
    g_autoptr(ConfigNode) name_node = config_new_scalar(spec_name, (FileLocation){});
    ConfigNode *root = workload_spec_load(name_node, error);
    if (!root)
        return nullptr;
    if (root->kind == CONFIG_SCALAR) {
        set_input_error(error, root->location,
                        "not a workload specification; to fit one to a trace, use --like");
        config_free(root);
        return nullptr;
    }
    /* The file may hold a whole scenario, a `generate` map or a bare workload specification. */
    if (!config_get(root, "trace"))
        root = wrap_node_in_map(
            "trace", config_get(root, "generate") ? root : wrap_node_in_map("generate", root));
    return apply_spec_options(root, options, SELECT_ALL_KEYS, error);
}

ConfigNode *build_fitted_spec_config(const CommandOptions *options, ConfigNode *fitted_spec,
                                     Error *error)
{
    ConfigNode *root = wrap_node_in_map("trace", wrap_node_in_map("generate", fitted_spec));
    return apply_spec_options(root, options, SELECT_OTHER_KEYS, error);
}
