#include "sim/experiment/sweep/design.h"

#include "sim/config/shorthands.h"
#include "sim/experiment/evaluator.h"
#include "sim/simulation/site.h"

void design_clear(SweepDesign *design)
{
    FOR_EACH (parameter, design->parameters) {
        g_strfreev(parameter->path);
        g_free(parameter->name);
        g_free(parameter->column_name);
        ARRAY_FREE(parameter->values);
        g_free(parameter->sample_fractions);
        config_free(parameter->default_value);
    }
    ARRAY_FREE(design->parameters);
    ARRAY_FREE(design->axes);
    config_free(design->config);
    *design = (SweepDesign){};
}

char **parse_key_path(const char *dotted_key, FileLocation location, Error *error)
{
    g_autofree char *assignment = g_strconcat(dotted_key, "=", nullptr);
    g_auto(GStrv) path = nullptr;
    g_autoptr(ConfigNode) value = nullptr;
    if (config_parse_assignment(assignment, "", &path, &value, error) && value->kind == CONFIG_NULL)
        return g_steal_pointer(&path);
    set_input_error(error, location, "'%s' is not a dotted key, such as cluster.nodes", dotted_key);
    return nullptr;
}

char *format_key_path(char *const *path)
{
    GString *dotted_key = g_string_new(nullptr);
    for (char *const *key = path; *key; key++) {
        bool needs_quotes = !**key || strpbrk(*key, ".=") || g_ascii_isspace(**key) ||
                            g_ascii_isspace((*key)[strlen(*key) - 1]);
        const char *quote = needs_quotes ? "\"" : "";
        g_string_append_printf(dotted_key, "%s%s%s%s", key > path ? "." : "", quote, *key, quote);
    }
    return g_string_free(dotted_key, FALSE);
}

static int64_t get_level_index(const SweepAxis *axis, int64_t point_index)
{
    return point_index / axis->stride % axis->level_count;
}

/* Returns nullptr if the case of `point_index` omits the parameter. */
static ConfigNode *get_override_value(const SweepDesign *design, const SweepParameter *parameter,
                                      int64_t point_index)
{
    const SweepAxis *axis = design_get_axis(design, parameter);
    int64_t level_index = get_level_index(axis, point_index);
    int32_t value_count = parameter->values.count;
    if (axis->kind == AXIS_FIND)
        return value_range_get_value(&parameter->range, design->is_maximizing
                                                            ? axis->level_count - 1 - level_index
                                                            : level_index);
    if (axis->kind != AXIS_SAMPLE)
        return level_index < value_count ? config_copy(parameter->values.data[level_index])
                                         : nullptr;
    double fraction = parameter->sample_fractions[level_index];
    return value_count > 0 ? config_copy(parameter->values.data[(int32_t)(fraction * value_count)])
                           : value_range_interpolate(&parameter->range, fraction);
}

ConfigNode *design_get_value(const SweepDesign *design, const SweepParameter *parameter,
                             int64_t point_index)
{
    ConfigNode *value = get_override_value(design, parameter, point_index);
    return value ? value : config_copy(parameter->default_value);
}

const char *design_get_case_name(const SweepDesign *design, int64_t point_index)
{
    /* The fixed axis always exists, so the axis of cases has the index AXIS_CASES. */
    return design->cases->items.data[get_level_index(&design->axes.data[AXIS_CASES], point_index)]
        ->key;
}

int64_t design_get_baseline_point_index(const SweepDesign *design, int64_t point_index)
{
    int64_t baseline_index = 0;
    FOR_EACH (axis, design->axes)
        baseline_index +=
            axis->stride * (axis->baseline_level_index == NONE ? get_level_index(axis, point_index)
                                                               : axis->baseline_level_index);
    return baseline_index;
}

static char *format_label(const SweepDesign *design, int64_t point_index, AxisKind last_axis_kind)
{
    GString *label =
        g_string_new(design->cases ? design_get_case_name(design, point_index) : nullptr);
    FOR_EACH (parameter, design->parameters) {
        AxisKind axis_kind = design_get_axis(design, parameter)->kind;
        if (axis_kind <= AXIS_CASES || axis_kind > last_axis_kind)
            continue;
        g_autoptr(ConfigNode) value = design_get_value(design, parameter, point_index);
        g_autofree char *value_text = config_to_inline_text(value);
        g_string_append_printf(label, "%s%s=%s", label->len ? ", " : "", parameter->name,
                               value_text);
    }
    if (!label->len)
        g_string_append(label, "the scenario");
    return g_string_free(label, FALSE);
}

char *design_format_point_label(const SweepDesign *design, int64_t point_index)
{
    return format_label(design, point_index, AXIS_FIND);
}

char *design_format_search_label(const SweepDesign *design, int64_t point_index)
{
    return format_label(design, point_index, AXIS_SAMPLE);
}

void design_annotate_error(const SweepDesign *design, int64_t point_index, Error *error)
{
    g_autofree char *label = design_format_point_label(design, point_index);
    g_autofree char *suffix = g_strdup_printf(" (at the point %s)", label);
    if (design->search_count * design->candidate_count > 1)
        g_strlcat(error->message, suffix, sizeof error->message);
}

/* Overrides are sorted by ascending path length, so that overriding `policy` does not discard
 * `policy.backfill`. */
static ScenarioOverrides list_overrides(const SweepDesign *design, int64_t point_index)
{
    ScenarioOverrides overrides = {};
    int32_t remaining_count = design->parameters.count;
    for (guint depth = 1; remaining_count > 0; depth++)
        FOR_EACH (parameter, design->parameters) {
            if (g_strv_length(parameter->path) != depth)
                continue;
            remaining_count--;
            ConfigNode *value = get_override_value(design, parameter, point_index);
            if (value)
                overrides_add(&overrides, parameter->path, value);
        }
    return overrides;
}

/* If one of the swept policies supplies the teams or the cluster, that policy becomes the `site` of
 * every point, so that all policies are compared on the same teams and cluster. */
static void set_default_site(const SweepDesign *design, ConfigNode *scenario)
{
    FOR_EACH (parameter, design->parameters) {
        if (!g_str_equal(parameter->name, "policy"))
            continue;
        site_set_default(scenario, config_get(scenario, "policy"));
        FOR_EACH (value, parameter->values)
            site_set_default(scenario, *value);
    }
}

/* Sets `resample` on each source of `trace` that is a file or a list of jobs. */
static void enable_resampling(ConfigNode *trace, const ConfigNode *unit)
{
    config_expand_shorthand(trace, "trace", SCENARIO_SHORTHANDS);
    if (config_get(trace, "file") || config_get(trace, "jobs"))
        config_set(trace, "resample", config_copy(unit));
    if (trace->kind == CONFIG_LIST)
        FOR_EACH (source, trace->items)
            enable_resampling(*source, unit);
}

ConfigNode *design_build_scenario(const SweepDesign *design, int64_t run_index, Error *error)
{
    g_auto(ScenarioOverrides) overrides = list_overrides(design, run_index / design->seed_count);
    if (design->overrides_seed) {
        g_autofree char *seed_text =
            g_strdup_printf("%d", (int)(run_index % design->seed_count) + 1);
        overrides_add(&overrides, (char *[]){"seed", nullptr},
                      config_new_scalar(seed_text, design->config->location));
    }
    g_autoptr(ConfigNode) scenario = config_copy(design->scenario);
    set_default_site(design, scenario);
    if (!overrides_apply(&overrides, scenario, error))
        return nullptr;
    if (design->resample && config_get(scenario, "trace"))
        enable_resampling(config_get(scenario, "trace"), design->resample);
    return g_steal_pointer(&scenario);
}
