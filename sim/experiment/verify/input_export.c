#include "sim/experiment/verify/input_export.h"

#include "sim/config/scenario/failure_log.h"
#include "sim/config/scenario/rate_file.h"
#include "sim/config/scenario_reader.h"
#include "sim/experiment/verify/input_files.h"
#include "sim/experiment/verify/trace_redaction.h"
#include "sim/trace/formats/native_writer.h"
#include "sim/trace/one_or_many.h"
#include "sim/trace/workload.h"

#include "sim/util/hostlist.h"
#include "sim/util/units.h"

#include <inttypes.h>

/* The keys of a section that describe the syntax of its file. */
static const char *const SYNTAX_KEYS[] = {"format",  "columns",       "fields",   "dates",
                                          "decimal", "duration_unit", "gpu_tres", "ignore"};

typedef struct {
    const Simulation *original;
    ConfigNode *config;
    ConfigNode *unedited_config; /* a copy of `config` from before the first export */
    AccessLimit access_limit;
    /* A job without an id has its row number, which is counted across all sources. */
    TraceReadStats read_stats;
    int32_t next_source_index;
    Error *error;
} InputExporter;

static bool write_text(const InputExporter *exporter, const char *path, const GString *text)
{
    return file_replace_with_limit(path, text->str, text->len, exporter->access_limit,
                                   exporter->error);
}

static bool export_module(const InputExporter *exporter, const ConfigNode *path_node,
                          const char *path)
{
    g_autofree char *source_path = config_resolve_path(path_node);
    g_autoptr(GError) read_error = nullptr;
    g_autoptr(GMappedFile) source = g_mapped_file_new(source_path, FALSE, &read_error);
    if (!source)
        return set_system_error(exporter->error, "%s", read_error->message);
    return file_replace_with_limit(path, g_mapped_file_get_contents(source),
                                   g_mapped_file_get_length(source), exporter->access_limit,
                                   exporter->error);
}

/* Appends a topology.conf line for each switch at `level`. */
static void append_switches(GString *text, const Cluster *cluster, int level)
{
    g_autoptr(GArray) children_by_switch = g_array_new(false, true, sizeof(StringTable));
    FOR_EACH (node, cluster->nodes) {
        g_array_set_size(children_by_switch,
                         MAX(children_by_switch->len, (guint)node->switches[level] + 1));
        g_autofree char *child_name =
            level == 0 ? g_strdup(node->name)
                       : g_strdup_printf("level%d-%d", level - 1, node->switches[level - 1]);
        string_table_intern(&g_array_index(children_by_switch, StringTable, node->switches[level]),
                            child_name);
    }
    for (guint i = 0; i < children_by_switch->len; i++) {
        g_auto(StringTable) children = g_array_index(children_by_switch, StringTable, i);
        g_autofree char *hostlist =
            hostlist_compress(children.strings.data, children.strings.count);
        g_string_append_printf(text, "SwitchName=level%d-%u %s=%s\n", level, i,
                               level == 0 ? "Nodes" : "Switches", hostlist);
    }
}

/* The export lists nodes by leaf, so `names` preserves the order of nodes that the file defined. */
static void set_node_names(ConfigNode *cluster_config, const Cluster *cluster)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH (node, cluster->nodes)
        g_ptr_array_add(names, node->name);
    g_autofree char *hostlist = hostlist_compress((char **)names->pdata, cluster->nodes.count);
    config_set_text(cluster_config, "names", hostlist);
}

static bool export_topology(const InputExporter *exporter, const char *path)
{
    /* The cluster is parsed alone, because events can add nodes that are not in the file. */
    g_autoptr(ConfigNode) root = config_new(CONFIG_MAP, exporter->config->location);
    ConfigNode *loaded_cluster =
        config_set(root, "cluster", config_copy(config_get(exporter->original->config, "cluster")));
    config_remove(loaded_cluster, "failures");
    g_auto(Scenario) scenario = {};
    if (!scenario_parse(root, (ScenarioOptions){.allows_empty_trace = true}, &scenario,
                        exporter->error))
        return false;
    if (!config_get(loaded_cluster, "nodes") && !config_get(loaded_cluster, "names") &&
        !config_get(loaded_cluster, "pools"))
        set_node_names(config_get(exporter->config, "cluster"), &scenario.cluster);
    g_autoptr(GString) text = g_string_new(nullptr);
    for (int level = 0; level < MAX_SWITCH_LEVELS; level++)
        append_switches(text, &scenario.cluster, level);
    return write_text(exporter, path, text);
}

/* Appends `time` after `epoch` as a date or, if `epoch` is UNSET, in seconds. */
static void append_time(GString *text, Millis epoch, Millis time)
{
    if (epoch != UNSET)
        g_string_append(text, format_date(epoch + time).text);
    else
        g_string_append_printf(text, "%" PRId64 ".%03ds", time / SECOND, (int)(time % SECOND));
}

static void append_failure(GString *text, const FailureLog *log, Millis epoch, NodeFailure failure)
{
    g_autoptr(GString) node_name = g_string_new(log->nodes.strings.data[failure.node]);
    g_string_replace(node_name, "\"", "\"\"", 0);
    g_string_append_printf(text, "\"%s\",", node_name->str);
    append_time(text, epoch, failure.start_time);
    g_string_append_c(text, ',');
    if (failure.end_time != NEVER)
        append_time(text, epoch, failure.end_time);
    g_string_append_c(text, '\n');
}

/* Initializes `scenario` with the settings of `original` that the file readers use. */
static void init_reader_scenario(Scenario *scenario, const Scenario *original)
{
    *scenario = (Scenario){.cluster.gpus = original->cluster.gpus,
                           .skips_invalid_rows = original->skips_invalid_rows,
                           .timezone = g_time_zone_ref(original->timezone)};
    trace_init(&scenario->trace);
    scenario->trace.keeps_cpu_jobs = original->trace.keeps_cpu_jobs;
}

/* Parses the keys `dates` and `decimal` of `section`. */
static bool parse_cell_format(const ConfigNode *section, CellFormat *cell_format, Error *error)
{
    typedef struct {
        CellFormat cell_format;
    } FormatSection;
    static const Setting SETTINGS[] = {CELL_FORMAT_SETTINGS(FormatSection)};
    *cell_format = UNSPECIFIED_CELL_FORMAT;
    for (size_t i = 0; i < G_N_ELEMENTS(SETTINGS); i++) {
        ConfigNode *value = config_get(section, SETTINGS[i].key);
        if (value && !setting_bind(value, &SETTINGS[i], cell_format, error))
            return false;
    }
    return true;
}

static bool format_failure_log(ScenarioParser *parser, const ConfigNode *path_node,
                               CellFormat cell_format, GString *text)
{
    g_auto(FailureLog) log = {};
    if (!failure_log_read(parser, path_node, cell_format, &log))
        return false;
    Millis epoch = parser->scenario->trace.epoch;
    g_string_append(text, "node,start,end\n");
    /* The reader drops failures that end before a dated trace starts, but their nodes affect the
     * random mapping onto the cluster. One dropped row per node preserves the nodes and their
     * order. */
    for (int32_t node = 0; epoch != UNSET && node < log.nodes.strings.count; node++)
        append_failure(text, &log, epoch, (NodeFailure){node, -DAY, -DAY});
    FOR_EACH (failure, log.failures)
        append_failure(text, &log, epoch, *failure);
    return true;
}

static bool format_rates(ScenarioParser *parser, const ConfigNode *path_node,
                         CellFormat cell_format, GString *text)
{
    RateFile rates;
    bool ok = rate_file_read(parser, path_node, cell_format, &rates);
    g_string_append(text, "time,rate\n");
    for (int32_t i = 0; ok && i < rates.steps.count; i++) {
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        append_time(text, rates.epoch, rates.steps.data[i].time);
        g_string_append_printf(text, ",%s\n",
                               g_ascii_dtostr(digits, sizeof digits, rates.steps.data[i].rate));
    }
    ARRAY_FREE(rates.steps);
    return ok;
}

/* Exports a failure log or a rate file. */
static bool export_table(const InputExporter *exporter, const InputReference *reference,
                         const char *path)
{
    g_auto(Scenario) scenario;
    init_reader_scenario(&scenario, &exporter->original->scenario);
    scenario.trace.epoch = exporter->original->scenario.trace.epoch;
    ScenarioParser parser = {.scenario = &scenario, .error = exporter->error};
    g_autoptr(GString) text = g_string_new(nullptr);
    CellFormat cell_format;
    return parse_cell_format(reference->section, &cell_format, exporter->error) &&
           (reference->kind == INPUT_RATES ? format_rates : format_failure_log)(
               &parser, reference->path_node, cell_format, text) &&
           write_text(exporter, path, text);
}

static void remove_syntax_keys(ConfigNode *section)
{
    for (size_t i = 0; i < G_N_ELEMENTS(SYNTAX_KEYS); i++)
        config_remove(section, SYNTAX_KEYS[i]);
}

/* Loads the jobs of `source` into the uninitialized `scenario`, with no transformation. The row
 * numbers continue from the preceding sources, which are loaded first if necessary. */
static bool load_source_jobs(InputExporter *exporter, ConfigNode *source, Scenario *scenario)
{
    const Scenario *original = &exporter->original->scenario;
    for (;;) {
        init_reader_scenario(scenario, original);
        int32_t source_index = exporter->next_source_index++;
        ConfigNode *next_source =
            one_or_many_get_item(config_get(exporter->config, "trace"), source_index);
        SourceConfig source_config;
        bool ok = source_is_service(next_source) ||
                  (source_config_parse(next_source, &source_config, exporter->error) &&
                   source_load_jobs(&source_config, get_source_seed(original->seed, source_index),
                                    nullptr, scenario, &exporter->read_stats,
                                    &scenario->trace.epoch, exporter->error));
        if (!ok || next_source == source)
            return ok;
        scenario_clear(scenario);
    }
}

/* References with equal keys have the same values. Such references share one export, because equal
 * jobs in different files would be removed as duplicates. */
static char *format_reference_key(const InputReference *reference)
{
    g_autofree char *source_path = config_resolve_path(reference->path_node);
    GString *key = g_string_new(source_path);
    for (size_t i = 0; i < G_N_ELEMENTS(SYNTAX_KEYS); i++) {
        const ConfigNode *value = config_get(reference->section, SYNTAX_KEYS[i]);
        g_autofree char *value_text = value ? config_to_inline_text(value) : g_strdup("");
        g_string_append_printf(key, "\n%s", value_text);
    }
    return g_string_free(key, FALSE);
}

/* Returns the unedited trace sources that share the export of `reference`. */
static GPtrArray *list_file_sources(const InputExporter *exporter, const InputReference *reference)
{
    GPtrArray *file_sources = g_ptr_array_new();
    g_autofree char *key = format_reference_key(reference);
    InputReferences candidates = list_input_files(exporter->unedited_config);
    FOR_EACH (candidate, candidates) {
        g_autofree char *candidate_key = format_reference_key(candidate);
        if (candidate->kind == INPUT_TRACE && g_str_equal(candidate_key, key))
            g_ptr_array_add(file_sources, candidate->section);
    }
    ARRAY_FREE(candidates);
    return file_sources;
}

/* The export omits the jobs that `keep` and `drop` exclude. The other transformations remain in
 * the scenario, and apply to the export. */
static bool export_trace(InputExporter *exporter, const InputReference *reference, const char *path)
{
    ConfigNode *source = reference->section;
    g_autoptr(GPtrArray) file_sources = list_file_sources(exporter, reference);
    g_auto(Scenario) scenario;
    if (!load_source_jobs(exporter, source, &scenario) ||
        !redact_trace(exporter->original, file_sources, source, &scenario, exporter->error))
        return false;
    remove_syntax_keys(source);
    if (scenario.trace.epoch == UNSET)
        config_set_text(source, "dates", "seconds");
    config_set_text(source, "duration_unit", "seconds");
    if (scenario.trace.jobs.count > 0)
        return native_write_trace(&scenario.trace, path, exporter->access_limit, exporter->error);
    g_autoptr(GString) header = g_string_new("submit,duration,gpus\n");
    return write_text(exporter, path, header);
}

static bool export_input_file(InputExporter *exporter, const InputReference *reference,
                              const char *path)
{
    if (reference->kind == INPUT_MODULE)
        return export_module(exporter, reference->path_node, path);
    if (reference->kind == INPUT_TRACE)
        return export_trace(exporter, reference, path);
    bool ok = reference->kind == INPUT_TOPOLOGY ? export_topology(exporter, path)
                                                : export_table(exporter, reference, path);
    remove_syntax_keys(reference->section);
    return ok;
}

bool export_input_files(const Simulation *original, ConfigNode *config, const char *path_prefix,
                        AccessLimit access_limit, GPtrArray *paths, Error *error)
{
    g_autoptr(ConfigNode) unedited_config = config_copy(config);
    InputExporter exporter = {.original = original,
                              .config = config,
                              .unedited_config = unedited_config,
                              .access_limit = access_limit,
                              .error = error};
    g_auto(StringTable) reference_keys = {}; /* parallel to `paths` */
    InputReferences references = list_input_files(config);
    bool ok = true;
    for (int32_t i = 0; ok && i < references.count; i++) {
        const InputReference *reference = &references.data[i];
        g_autofree char *key = format_reference_key(reference);
        guint path_index = string_table_intern(&reference_keys, key);
        const char *extension = reference->kind == INPUT_MODULE     ? "so"
                                : reference->kind == INPUT_TOPOLOGY ? "conf"
                                                                    : "csv";
        if (path_index == paths->len)
            g_ptr_array_add(paths,
                            g_strdup_printf("%s.%u.%s", path_prefix, path_index + 1, extension));
        ok = export_input_file(&exporter, reference, paths->pdata[path_index]);
        g_free(reference->path_node->text);
        reference->path_node->text = g_path_get_basename(paths->pdata[path_index]);
    }
    ARRAY_FREE(references);
    return ok;
}
