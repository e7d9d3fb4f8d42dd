#include "sim/experiment/sweep/sweep.h"

#include "sim/config/tree/config_files.h"
#include "sim/experiment/sweep/design_parser.h"
#include "sim/trace/trace_cache.h"

constexpr int FINGERPRINT_LENGTH = 16;

typedef struct {
    Sweep *sweep;
    GChecksum *fingerprint;
    StringTable checksum_lines;
} InputScanner;

bool sweep_load_run(const Sweep *sweep, int64_t run_index, Evaluation *evaluation, Error *error)
{
    ConfigNode *config = design_build_scenario(&sweep->design, run_index, error);
    return config && evaluation_load(evaluation, config, sweep->trace_cache, error);
}

bool sweep_validate_point(const Sweep *sweep, int64_t point_index, Evaluation *evaluation,
                          Error *error)
{
    const SweepDesign *design = &sweep->design;
    if (!sweep_load_run(sweep, point_index * design->seed_count, evaluation, error)) {
        design_annotate_error(design, point_index, error);
        return false;
    }
    return !design->search_parameter || evaluation->simulation.scenario.promises.count > 0 ||
           set_input_error(error, design->search_parameter->location,
                           "find requires at least one promise, but the scenario specifies none");
}

bool sweep_evaluate_run(const Sweep *sweep, int64_t run_index, Evaluation *evaluation, Error *error)
{
    g_autofree char *label =
        design_format_point_label(&sweep->design, run_index / sweep->design.seed_count);
    return sweep_load_run(sweep, run_index, evaluation, error) &&
           evaluation_run(evaluation, label, error);
}

int64_t sweep_get_seed(const Sweep *sweep, int64_t run_index)
{
    return (int64_t)sweep->provenance.first_seed + run_index % sweep->design.seed_count;
}

/* The terminating NUL is hashed too, as a separator. */
static void hash_text(GChecksum *checksum, const char *text)
{
    g_checksum_update(checksum, (const guchar *)text, (gssize)strlen(text) + 1);
}

/* Restricts `limit` to the users that `other_limit` also allows. */
static void intersect_access_limit(AccessLimit *limit, AccessLimit other_limit)
{
    if (!other_limit.is_private)
        return;
    other_limit.denies_group |=
        limit->is_private && (limit->denies_group || limit->group_id != other_limit.group_id);
    *limit = other_limit;
}

static bool scan_point_inputs(InputScanner *scanner, int64_t point_index, Error *error)
{
    g_auto(Evaluation) evaluation = {};
    if (!sweep_validate_point(scanner->sweep, point_index, &evaluation, error))
        return false;
    const Simulation *simulation = &evaluation.simulation;
    intersect_access_limit(&scanner->sweep->access_limit,
                           config_get_access_limit(simulation->config));
    FOR_EACH (input, simulation->scenario.inputs) {
        g_autofree char *basename = g_path_get_basename(input->path);
        g_autofree char *line = g_strdup_printf("%08x  %s", input->crc32, basename);
        hash_text(scanner->fingerprint, line);
        string_table_intern(&scanner->checksum_lines, line);
    }
    SweepProvenance *provenance = &scanner->sweep->provenance;
    if (!provenance->scenario_yaml) {
        provenance->scenario_yaml = config_to_yaml(simulation->config);
        provenance->first_seed = simulation->scenario.seed;
    }
    return true;
}

/* Adds the text-valued assignments at `level_index` of `axis` to `assignments`, and returns whether
 * any was new. Only a text value can be a file path. */
static bool add_text_assignments(const SweepDesign *design, const SweepAxis *axis,
                                 int64_t level_index, StringTable *assignments)
{
    int32_t previous_count = assignments->strings.count;
    FOR_EACH (parameter, design->parameters) {
        if (design_get_axis(design, parameter) != axis || parameter->type != SWEEP_VALUE_TEXT)
            continue;
        g_autoptr(ConfigNode) value =
            design_get_value(design, parameter, level_index * axis->stride);
        g_autofree char *text = value ? config_to_inline_text(value) : nullptr;
        g_autofree char *assignment = g_strconcat(parameter->name, "=", text, nullptr);
        string_table_intern(assignments, assignment);
    }
    return assignments->strings.count > previous_count;
}

/* Loads one point for each distinct text value. Together the loaded points read every input file,
 * so workers inherit parsed traces, and a shard can hash all inputs without loading all points. */
static bool scan_inputs(InputScanner *scanner, Error *error)
{
    const SweepDesign *design = &scanner->sweep->design;
    g_auto(StringTable) assignments = {};
    if (!scan_point_inputs(scanner, 0, error))
        return false;
    FOR_EACH (axis, design->axes)
        for (int64_t level_index = 0; axis->kind != AXIS_FIND && level_index < axis->level_count;
             level_index++)
            if (add_text_assignments(design, axis, level_index, &assignments) && level_index > 0 &&
                !scan_point_inputs(scanner, level_index * axis->stride, error))
                return false;
    return true;
}

bool sweep_load(Sweep *sweep, ConfigNode *config, const char *name, Error *error)
{
    *sweep = (Sweep){.provenance.name = g_strdup(name),
                     .trace_cache = trace_cache_new(),
                     .access_limit = config_get_access_limit(config)};
    if (!design_parse(config, &sweep->design, error))
        return false;
    SweepProvenance *provenance = &sweep->provenance;
    provenance->sweep_yaml = config_to_yaml(config);

    /* The fingerprint excludes scenario defaults, so that a later release computes the same value
     * and can resume the sweep. The hashed strings and their order are part of the file format. */
    g_autoptr(GChecksum) fingerprint = g_checksum_new(G_CHECKSUM_SHA256);
    hash_text(fingerprint, provenance->sweep_yaml);
    InputScanner scanner = {.sweep = sweep, .fingerprint = fingerprint};
    bool ok = scan_inputs(&scanner, error);
    GString *lines = g_string_new(nullptr);
    FOR_EACH (line, scanner.checksum_lines.strings)
        g_string_append_printf(lines, "%s%s", lines->len ? "\n" : "", *line);
    string_table_clear(&scanner.checksum_lines);
    provenance->input_checksums = g_string_free(lines, FALSE);
    provenance->fingerprint = g_strndup(g_checksum_get_string(fingerprint), FINGERPRINT_LENGTH);
    return ok;
}

void sweep_clear(Sweep *sweep)
{
    design_clear(&sweep->design);
    g_free(sweep->provenance.name);
    g_free(sweep->provenance.sweep_yaml);
    g_free(sweep->provenance.scenario_yaml);
    g_free(sweep->provenance.input_checksums);
    g_free(sweep->provenance.fingerprint);
    g_clear_pointer(&sweep->trace_cache, trace_cache_free);
    FOR_EACH (warning, sweep->warnings) {
        g_free(warning->code);
        g_free(warning->message);
    }
    ARRAY_FREE(sweep->warnings);
    *sweep = (Sweep){};
}
