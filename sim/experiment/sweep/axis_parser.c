#include "sim/experiment/sweep/axis_parser.h"

#include "sim/config/settings.h"

constexpr int MAX_PARAMETERS = 200;

static void add_axis(SweepDesign *design, AxisKind axis_kind, int64_t level_count)
{
    ARRAY_PUSH(
        design->axes,
        ((SweepAxis){.kind = axis_kind, .level_count = level_count, .baseline_level_index = NONE}));
}

/* Only cases may repeat a key of `set`, whose value then applies to the cases that omit it. */
static bool check_no_conflict(const SweepDesign *design, const SweepParameter *existing_parameter,
                              const SweepParameter *new_parameter, Error *error)
{
    if (!g_str_equal(existing_parameter->column_name, new_parameter->column_name))
        return true;
    if (!g_str_equal(existing_parameter->name, new_parameter->name))
        return set_input_error(
            error, new_parameter->location, "keys %s and %s both map to the result column %s",
            existing_parameter->name, new_parameter->name, new_parameter->column_name);
    if (design_get_axis(design, new_parameter)->kind == AXIS_CASES)
        return true;
    return set_input_error(error, new_parameter->location, "%s is already %s", new_parameter->name,
                           design_varies_parameter(design, existing_parameter)
                               ? "varied, and a key can vary in only one way"
                               : "set to one value, so it cannot also vary");
}

/* Searches only the parameters of the last axis. Returns nullptr on error. */
static SweepParameter *find_or_add_parameter(SweepDesign *design, const char *dotted_key,
                                             FileLocation location, Error *error)
{
    g_auto(GStrv) path = parse_key_path(dotted_key, location, error);
    if (!path)
        return nullptr;
    g_autofree char *name = format_key_path(path);
    int32_t axis_index = design->axes.count - 1;
    FOR_EACH (parameter, design->parameters)
        if (parameter->axis_index == axis_index && g_str_equal(parameter->name, name))
            return parameter;

    ARRAY_PUSH(design->parameters,
               ((SweepParameter){.path = g_steal_pointer(&path),
                                 .name = g_strdup(name),
                                 .column_name = g_strdelimit(g_strdup(name), "/", '_'),
                                 .location = location,
                                 .axis_index = axis_index}));
    SweepParameter *new_parameter = &design->parameters.data[design->parameters.count - 1];
    bool ok = design->parameters.count <= MAX_PARAMETERS ||
              set_input_error(error, location, "key count exceeds the maximum of %d per sweep",
                              MAX_PARAMETERS);
    for (const SweepParameter *existing_parameter = design->parameters.data;
         ok && existing_parameter < new_parameter; existing_parameter++)
        ok = check_no_conflict(design, existing_parameter, new_parameter, error);
    return ok ? new_parameter : nullptr;
}

static bool expect_map(const ConfigNode *node, const char *example, Error *error)
{
    return node->kind == CONFIG_MAP || node->kind == CONFIG_NULL ||
           set_input_error(error, node->location, "%s must be a map, such as %s", node->key,
                           example);
}

/* `overrides` maps dotted keys to their values at `level_index` of the last axis. */
static bool parse_level(SweepDesign *design, const ConfigNode *overrides, int32_t level_index,
                        Error *error)
{
    if (!expect_map(overrides, "{cluster.nodes: 24}", error))
        return false;
    FOR_EACH (override_node, overrides->items) {
        SweepParameter *parameter =
            find_or_add_parameter(design, (*override_node)->key, (*override_node)->location, error);
        if (!parameter)
            return false;
        if (parameter->values.count > level_index)
            return set_input_error(error, (*override_node)->location, "%s is set twice",
                                   parameter->name);
        while (parameter->values.count <= level_index)
            if (!ARRAY_TRY_PUSH(parameter->values, nullptr))
                return set_out_of_memory_error(error);
        parameter->values.data[level_index] = *override_node;
    }
    return true;
}

bool parse_fixed_axis(SweepDesign *design, const ConfigNode *section, Error *error)
{
    add_axis(design, AXIS_FIXED, 1);
    return !section || parse_level(design, section, 0, error);
}

bool parse_case_axis(SweepDesign *design, const ConfigNode *section, Error *error)
{
    if (!section)
        return true;
    if (!expect_map(section, "{today: {}, buy: {cluster.nodes: 24}}", error))
        return false;
    if (section->items.count == 0)
        return set_input_error(error, section->location, "cases is empty");
    design->cases = section;
    add_axis(design, AXIS_CASES, section->items.count);
    for (int32_t level_index = 0; level_index < section->items.count; level_index++)
        if (!parse_level(design, section->items.data[level_index], level_index, error))
            return false;
    return true;
}

static bool parse_value_list(SweepParameter *parameter, const ConfigNode *list, Error *error)
{
    if (list->kind != CONFIG_LIST || list->items.count == 0)
        return set_input_error(error, list->location,
                               "%s must be a list of values, such as [16, 24]%s", parameter->name,
                               list->kind == CONFIG_MAP ? "; use a dotted key to vary a nested key"
                                                        : "");
    FOR_EACH (value, list->items)
        if (!ARRAY_TRY_PUSH(parameter->values, *value))
            return set_out_of_memory_error(error);
    return true;
}

bool parse_grid_axes(SweepDesign *design, const ConfigNode *section, Error *error)
{
    if (!section)
        return true;
    if (!expect_map(section, "{policy: [cohort, preempt]}", error))
        return false;
    FOR_EACH (value_list, section->items) {
        add_axis(design, AXIS_GRID, (*value_list)->items.count);
        SweepParameter *parameter =
            find_or_add_parameter(design, (*value_list)->key, (*value_list)->location, error);
        if (!parameter || !parse_value_list(parameter, *value_list, error))
            return false;
    }
    return true;
}

/* The field's name is the key in the sweep file. */
#define TREE_FIELD(Struct, field) #field, SETTING_TREE, offsetof(Struct, field)

typedef struct {
    ConfigNode *uniform, *log, *choice, *step;
} SampleDistribution;

static const Setting DISTRIBUTION_SETTINGS[] = {
    {TREE_FIELD(SampleDistribution, uniform), .help = "Bounds of a uniform distribution"},
    {TREE_FIELD(SampleDistribution, log), .help = "Bounds of a log-uniform distribution"},
    {TREE_FIELD(SampleDistribution, choice), .help = "Equally likely values"},
    {TREE_FIELD(SampleDistribution, step),
     .help = "Restricts values to the lower bound plus a multiple of this step"},
    {},
};

static bool parse_distribution(SweepDesign *design, ConfigNode *distribution_node, Error *error)
{
    SampleDistribution distribution = {};
    SweepParameter *parameter =
        find_or_add_parameter(design, distribution_node->key, distribution_node->location, error);
    if (!parameter ||
        !expect_map(distribution_node, "{uniform: [0.5, 1]} or {log: [5m, 4h]}", error) ||
        !settings_bind(distribution_node, DISTRIBUTION_SETTINGS, &distribution,
                       distribution_node->key, error))
        return false;
    if (!!distribution.uniform + !!distribution.log + !!distribution.choice != 1 ||
        (distribution.choice && distribution.step))
        return set_input_error(error, distribution_node->location,
                               "%s requires exactly one of uniform, log and choice; step is valid "
                               "only with uniform or log",
                               parameter->name);
    if (distribution.choice)
        return parse_value_list(parameter, distribution.choice, error);
    return value_range_parse(distribution.log ? distribution.log : distribution.uniform,
                             distribution.step, distribution.log, &parameter->range, error);
}

typedef struct {
    int32_t point_count;
    ConfigNode *distributions;
} SampleSection;

static const Setting SAMPLE_SETTINGS[] = {
    {"points", SETTING_INTEGER, offsetof(SampleSection, point_count),
     .help = "Number of points to sample", .min = 1, .required = true},
    {"of", SETTING_TREE, offsetof(SampleSection, distributions), .help = "Distribution of each key",
     .required = true},
    {},
};

bool parse_sample_axis(SweepDesign *design, ConfigNode *section, Error *error)
{
    if (!section)
        return true;
    SampleSection sample_section;
    if (!settings_bind(section, SAMPLE_SETTINGS, &sample_section, "sample", error) ||
        !expect_map(sample_section.distributions, "{checkpoint.interval: {log: [5m, 4h]}}", error))
        return false;
    int32_t parameter_count = sample_section.distributions->items.count;
    if (parameter_count < 1 || parameter_count > MAX_SAMPLED_PARAMETERS)
        return set_input_error(error, sample_section.distributions->location,
                               "sample.of must have 1 to %d keys, not %d", MAX_SAMPLED_PARAMETERS,
                               parameter_count);
    add_axis(design, AXIS_SAMPLE, sample_section.point_count);
    FOR_EACH (distribution_node, sample_section.distributions->items)
        if (!parse_distribution(design, *distribution_node, error))
            return false;
    return true;
}

typedef struct {
    const char *minimized_key, *maximized_key;
    ConfigNode *bounds, *step;
    int32_t probe_count;
} FindSection;

static const Setting FIND_SETTINGS[] = {
    {"smallest", SETTING_TEXT, offsetof(FindSection, minimized_key), .help = "Key to minimize"},
    {"largest", SETTING_TEXT, offsetof(FindSection, maximized_key), .help = "Key to maximize"},
    {"between", SETTING_TREE, offsetof(FindSection, bounds),
     .help = "Inclusive bounds of the search", .required = true},
    {TREE_FIELD(FindSection, step), .help = "Resolution of the search"},
    {"tries", SETTING_INTEGER, offsetof(FindSection, probe_count), "65",
     "Number of evenly spaced values in the first round", .min = 2, .max = MAX_SWEEP_RUNS},
    {},
};

bool parse_find_axis(SweepDesign *design, ConfigNode *section, Error *error)
{
    if (!section)
        return true;
    FindSection find_section = {};
    if (!settings_bind(section, FIND_SETTINGS, &find_section, "find", error))
        return false;
    if (!find_section.minimized_key == !find_section.maximized_key)
        return set_input_error(
            error, section->location,
            "find requires exactly one of smallest and largest, set to the key to search");
    ValueRange range;
    if (!value_range_parse(find_section.bounds, find_section.step, false, &range, error) ||
        !value_range_set_default_step(&range, error))
        return false;
    design->candidate_count = value_range_count_values(&range);
    design->initial_probe_count = (int32_t)MIN(find_section.probe_count, design->candidate_count);
    design->is_maximizing = find_section.maximized_key;
    add_axis(design, AXIS_FIND, design->candidate_count);
    SweepParameter *parameter = find_or_add_parameter(
        design, design->is_maximizing ? find_section.maximized_key : find_section.minimized_key,
        section->location, error);
    if (!parameter)
        return false;
    parameter->range = range;
    design->search_parameter = parameter;
    return true;
}
