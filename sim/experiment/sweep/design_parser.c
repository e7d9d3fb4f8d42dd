#include "sim/experiment/sweep/design_parser.h"

#include "sim/config/settings.h"
#include "sim/experiment/sweep/axis_parser.h"
#include "sim/experiment/sweep/run_planner.h"
#include "sim/simulation/scenario_file.h"
#include "sim/simulation/shorthands.h"
#include "sim/util/units.h"

#include <gsl/gsl_qrng.h>

/* Field names are the top-level keys of a sweep file. */
typedef struct {
    ConfigNode *scenario, *set, *cases, *grid, *sample, *find, *baseline;
    int32_t seeds;
    int resample;
} SweepSections;

static const char *const RESAMPLE_UNITS[] = {"weeks", nullptr};

#define FIELD(name, type) #name, type, offsetof(SweepSections, name)
static const Setting SWEEP_SETTINGS[] = {
    {FIELD(scenario, SETTING_TREE), "{}", .help = "Base scenario of every point"},
    {FIELD(set, SETTING_TREE), .help = "Overrides for every point"},
    {FIELD(cases, SETTING_TREE), .help = "Named maps of overrides"},
    {FIELD(grid, SETTING_TREE), .help = "Values for each key, in every combination"},
    {FIELD(sample, SETTING_TREE), .help = "Quasi-random points"},
    {FIELD(find, SETTING_TREE),
     .help = "Search for the smallest or largest value at which the promises hold"},
    {FIELD(baseline, SETTING_TREE), .help = "Reference point for differences"},
    {FIELD(seeds, SETTING_INTEGER), .help = "Number of seeds per point", .min = 1},
    {FIELD(resample, SETTING_CHOICE), .help = "Resamples a fixed trace for each seed",
     .choices = RESAMPLE_UNITS},
    {},
};

ConfigNode *read_sweep_config(const char *path, Error *error)
{
    g_autoptr(ConfigNode) config = config_read_file(path, error);
    if (!config)
        return nullptr;
    if (config->kind != CONFIG_MAP || config_get(config, "cluster")) {
        set_input_error(error, config->location,
                        "is not a sweep file; expected a scenario and the keys to vary, such as "
                        "{scenario: FILE, grid: {cluster.nodes: [8, 16]}}");
        return nullptr;
    }
    const ConfigNode *scenario_node = config_get(config, "scenario");
    if (scenario_node && scenario_node->kind == CONFIG_SCALAR) {
        g_autofree char *scenario_path = config_resolve_path(scenario_node);
        ConfigNode *scenario = scenario_file_read(scenario_path, error);
        if (!scenario)
            return nullptr;
        config_set(config, "scenario", scenario);
    }
    return g_steal_pointer(&config);
}

static bool validate_seed_parameter(const SweepDesign *design, Error *error)
{
    FOR_EACH (parameter, design->parameters)
        if (g_str_equal(parameter->name, "seed") &&
            (design->overrides_seed || design_varies_parameter(design, parameter)))
            return set_input_error(error, parameter->location,
                                   "seed cannot be varied as a key; use `seeds: N` to run seeds 1 "
                                   "to N at every point");
    return true;
}

/* Sets `search_count` and the strides. Counts are doubles until validated, to avoid overflow. */
static bool compute_point_indexing(SweepDesign *design, Error *error)
{
    double search_count = 1;
    FOR_EACH (axis, design->axes)
        search_count *= axis->kind == AXIS_FIND ? 1 : (double)axis->level_count;
    double run_count = search_count * (double)count_max_probes(design) * design->seed_count;
    if (run_count > MAX_SWEEP_RUNS)
        return set_input_error(
            error, (FileLocation){design->config->location.file, 0},
            "run count %s%s exceeds the maximum of %s per sweep", run_count > 1e18 ? "over " : "",
            format_count((int64_t)MIN(run_count, 1e18)).text, format_count(MAX_SWEEP_RUNS).text);
    design->search_count = (int64_t)search_count;
    int64_t stride = 1;
    for (int32_t i = design->axes.count - 1; i >= 0; i--) {
        design->axes.data[i].stride = stride;
        stride *= design->axes.data[i].level_count;
    }
    return true;
}

static bool generate_sobol_sample(SweepDesign *design, Error *error)
{
    SweepParameter *sampled_parameters[MAX_SAMPLED_PARAMETERS];
    unsigned dimension_count = 0;
    int64_t level_count = 0;
    FOR_EACH (parameter, design->parameters) {
        const SweepAxis *axis = design_get_axis(design, parameter);
        if (axis->kind != AXIS_SAMPLE)
            continue;
        level_count = axis->level_count;
        sampled_parameters[dimension_count++] = parameter;
        parameter->sample_fractions = TRY_NEW(double, level_count);
        if (!parameter->sample_fractions)
            return set_out_of_memory_error(error);
    }
    if (dimension_count == 0)
        return true;
    gsl_qrng *sobol_generator = gsl_qrng_alloc(gsl_qrng_sobol, dimension_count);
    double fractions[MAX_SAMPLED_PARAMETERS];
    for (int64_t level_index = 0; level_index < level_count; level_index++) {
        gsl_qrng_get(sobol_generator, fractions);
        for (unsigned i = 0; i < dimension_count; i++)
            sampled_parameters[i]->sample_fractions[level_index] = fractions[i];
    }
    gsl_qrng_free(sobol_generator);
    return true;
}

static bool path_has_prefix(char *const *path, char *const *prefix)
{
    while (*prefix && g_strcmp0(*path, *prefix) == 0)
        path++, prefix++;
    return !*prefix;
}

/* Returns the value of `parameter` in the scenario with `set` applied. Returns nullptr if the value
 * is unspecified, or if another axis can override it. */
static ConfigNode *find_default_value(const SweepDesign *design, const SweepParameter *parameter)
{
    g_autoptr(ConfigNode) scenario = config_copy(design->scenario);
    FOR_EACH (parent_parameter, design->parameters) {
        if (parent_parameter == parameter ||
            !path_has_prefix(parameter->path, parent_parameter->path))
            continue;
        /* An invalid path is reported when the first point is loaded. */
        if (design_varies_parameter(design, parent_parameter) ||
            !config_set_at_path(scenario, parent_parameter->path,
                                config_copy(parent_parameter->values.data[0]), get_all_shorthands(),
                                &(Error){}))
            return nullptr;
    }
    return config_copy(config_get_at_path(scenario, parameter->path, get_all_shorthands()));
}

static SweepValueType infer_parameter_type(const SweepParameter *parameter, const SweepAxis *axis)
{
    int32_t value_count = parameter->values.count;
    if (value_count == 0)
        return parameter->range.step > 0 ? parameter->range.type
                                         : MAX(parameter->range.type, SWEEP_VALUE_NUMBER);
    double number;
    bool has_missing_values = axis->kind == AXIS_CASES && value_count < axis->level_count;
    SweepValueType type = classify_value(parameter->values.data[value_count - 1], &number);
    FOR_EACH (value, parameter->values) {
        has_missing_values |= !*value;
        type = *value ? unify_value_types(type, classify_value(*value, &number)) : type;
    }
    if (has_missing_values && parameter->default_value)
        return unify_value_types(type, classify_value(parameter->default_value, &number));
    /* A missing value is stored as NaN, which an integer column cannot hold. */
    return has_missing_values ? MAX(type, SWEEP_VALUE_NUMBER) : type;
}

static void resolve_defaults_and_types(SweepDesign *design)
{
    FOR_EACH (parameter, design->parameters) {
        const SweepAxis *axis = design_get_axis(design, parameter);
        if (axis->kind == AXIS_CASES)
            parameter->default_value = find_default_value(design, parameter);
        parameter->type = infer_parameter_type(parameter, axis);
    }
}

/* Selects the level whose name is `value`. `description` is the noun for `value` in the error
 * message. */
static bool set_baseline_level(SweepAxis *axis, const ConfigNode *value, const char *description,
                               GPtrArray *level_names, Error *error)
{
    g_autofree char *name = config_to_inline_text(value);
    guint level_index;
    if (!g_ptr_array_find_with_equal_func(level_names, name, g_str_equal, &level_index))
        return set_unknown_name_error(error, value->location, description, name,
                                      (const char *const *)level_names->pdata);
    axis->baseline_level_index = level_index;
    return true;
}

static bool parse_baseline_case(SweepDesign *design, const ConfigNode *value, Error *error)
{
    if (!design->cases)
        return set_input_error(error, value->location,
                               "baseline names a case, but the sweep has no cases; for a grid "
                               "value, use a map such as {policy: cohort}");
    g_autoptr(GPtrArray) level_names = g_ptr_array_new_null_terminated(0, nullptr, true);
    FOR_EACH (case_node, design->cases->items)
        g_ptr_array_add(level_names, (*case_node)->key);
    return set_baseline_level(&design->axes.data[AXIS_CASES], value, "case", level_names, error);
}

static bool parse_baseline_grid_value(SweepDesign *design, const ConfigNode *value_node,
                                      Error *error)
{
    g_auto(GStrv) path = parse_key_path(value_node->key, value_node->location, error);
    if (!path)
        return false;
    FOR_EACH (parameter, design->parameters) {
        if (design_get_axis(design, parameter)->kind != AXIS_GRID ||
            !g_strv_equal((const char *const *)parameter->path, (const char *const *)path))
            continue;
        g_autoptr(GPtrArray) level_names = g_ptr_array_new_null_terminated(0, g_free, true);
        FOR_EACH (value, parameter->values)
            g_ptr_array_add(level_names, config_to_inline_text(*value));
        return set_baseline_level(&design->axes.data[parameter->axis_index], value_node,
                                  "baseline value", level_names, error);
    }
    return set_input_error(error, value_node->location,
                           "a baseline key must be `case` or a grid key, not '%s'",
                           value_node->key);
}

static bool parse_baseline(SweepDesign *design, const ConfigNode *section, Error *error)
{
    if (!section) {
        FOR_EACH (axis, design->axes)
            axis->baseline_level_index = axis->kind == AXIS_FIND ? NONE : 0;
        return true;
    }
    if (section->kind != CONFIG_MAP || section->items.count == 0)
        return parse_baseline_case(design, section, error);
    FOR_EACH (value_node, section->items) {
        bool ok = g_str_equal((*value_node)->key, "case")
                      ? parse_baseline_case(design, *value_node, error)
                      : parse_baseline_grid_value(design, *value_node, error);
        if (!ok)
            return false;
    }
    return true;
}

bool design_parse(ConfigNode *config, SweepDesign *design, Error *error)
{
    *design = (SweepDesign){.config = config, .candidate_count = 1, .initial_probe_count = 1};
    SweepSections sections = {};
    if (!settings_bind(config, SWEEP_SETTINGS, &sections, "a sweep", error))
        return false;
    if (sections.scenario->kind != CONFIG_MAP)
        return set_input_error(error, sections.scenario->location,
                               "scenario must be a file name or an inline scenario");
    design->scenario = sections.scenario;
    design->resample = config_get(config, "resample");
    design->overrides_seed = sections.seeds > 0;
    design->seed_count = MAX(sections.seeds, 1);
    if (!parse_fixed_axis(design, sections.set, error) ||
        !parse_case_axis(design, sections.cases, error) ||
        !parse_grid_axes(design, sections.grid, error) ||
        !parse_sample_axis(design, sections.sample, error) ||
        !parse_find_axis(design, sections.find, error) || !validate_seed_parameter(design, error) ||
        !compute_point_indexing(design, error))
        return false;
    resolve_defaults_and_types(design);
    return parse_baseline(design, sections.baseline, error) && generate_sobol_sample(design, error);
}
