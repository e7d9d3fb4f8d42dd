/* `clustersim trace`: describes, converts or generates a trace. */
#include "sim/cli/commands.h"
#include "sim/cli/console.h"
#include "sim/cli/output_path.h"
#include "sim/cli/trace_options.h"
#include "sim/config/scenario_reader.h"
#include "sim/config/settings.h"
#include "sim/config/tree/config_files.h"
#include "sim/output/json/trace_summary.h"
#include "sim/output/text/metric_format.h"
#include "sim/output/text/trace_summary.h"
#include "sim/trace/formats/native_writer.h"
#include "sim/trace/synthetic/fitting.h"
#include "sim/trace/synthetic/presets.h"
#include "sim/trace/synthetic/workload_spec.h"
#include "sim/trace/transform/anonymize.h"
#include "sim/util/pattern.h"

constexpr unsigned TRACE_OPTIONS = OPTION_TRACE_SET | OPTION_SEED | OPTION_SKIP_BAD_ROWS;

typedef struct {
    CommandOptions options;
    gboolean should_anonymize; /* convert --anonymous */
    char *like_path;           /* generate --like */
} TraceArguments;

typedef struct {
    const char *name;
    bool (*execute)(const TraceArguments *arguments, Error *error);
    CommandSpec spec;
} TraceAction;

/* Reads the scenario-level settings on which loading a trace depends. */
static bool read_root_settings(ConfigNode *root, Scenario *scenario, Error *error)
{
    const ConfigNode *seed_node = config_get(root, "seed"),
                     *timezone_node = config_get(root, "timezone");
    ConfigNode *skip_bad_rows_node = config_get(root, "skip_bad_rows");
    Setting setting = {.key = "skip_bad_rows", .type = SETTING_BOOL};
    if (skip_bad_rows_node &&
        !setting_bind(skip_bad_rows_node, &setting, &scenario->skips_invalid_rows, error))
        return false;
    scenario->seed = 1;
    return (!seed_node || scenario_parse_seed(seed_node, scenario, error)) &&
           (!timezone_node || scenario_parse_timezone(timezone_node, scenario, error));
}

static bool load_trace(ConfigNode *root, Scenario *scenario, TraceReadStats *read_stats,
                       Error *error)
{
    ConfigNode *trace_node = config_get(root, "trace");
    if (!trace_node)
        return set_input_error(error, (FileLocation){"--set", 0}, "trace is empty");
    trace_init(&scenario->trace);
    if (!read_root_settings(root, scenario, error) ||
        !workload_read_with_stats(trace_node, nullptr, scenario, read_stats, error))
        return false;
    console_print_scenario_warnings(scenario, 0);
    return true;
}

static bool describe_trace(const TraceArguments *arguments, Error *error)
{
    const CommandOptions *options = &arguments->options;
    g_autoptr(ConfigNode) root = build_trace_file_config(options, options->operands[0], error);
    g_auto(Scenario) scenario = {};
    TraceReadStats read_stats;
    g_auto(TraceSummary) summary = {};
    if (!root || !load_trace(root, &scenario, &read_stats, error) ||
        !trace_summary_compute(&scenario.trace, &summary, error))
        return false;
    if (options->prints_json)
        return console_print_json(trace_summary_to_json(&scenario, &summary, &read_stats), error);
    TextBuffer buffer = console_new_buffer();
    render_trace_summary(&buffer, &scenario, &summary, &read_stats);
    return console_print_text(&buffer, error);
}

static char *require_output_path(const CommandOptions *options, OutputKind output_kind,
                                 const ConfigNode *inputs, Error *error)
{
    if (options->output_path)
        return prepare_output_of_kind(options->output_path, output_kind, inputs, error);
    set_input_error(error, (FileLocation){},
                    "missing -o; specify the output file, such as -o jobs.csv");
    return nullptr;
}

static bool print_confirmation(const char *description, const char *path, Error *error)
{
    TextBuffer buffer = console_new_buffer();
    text_append_line(&buffer, STYLE_PLAIN, "Wrote %s to %s", description, path);
    return console_print_text(&buffer, error);
}

static bool write_trace(ConfigNode *root, bool should_anonymize, const char *path, Error *error)
{
    g_auto(Scenario) scenario = {};
    TraceReadStats read_stats;
    if (!load_trace(root, &scenario, &read_stats, error))
        return false;
    if (should_anonymize && !trace_anonymize(&scenario.trace))
        return set_out_of_memory_error(error);
    g_autofree char *jobs_text = format_counted_noun(scenario.trace.jobs.count, "job");
    return native_write_trace(&scenario.trace, path, config_get_access_limit(root), error) &&
           print_confirmation(jobs_text, path, error);
}

static bool convert_trace(const TraceArguments *arguments, Error *error)
{
    const CommandOptions *options = &arguments->options;
    g_autoptr(ConfigNode) root = build_trace_file_config(options, options->operands[0], error);
    g_autofree char *path =
        root ? require_output_path(options, OUTPUT_TRACE, root, error) : nullptr;
    return path && write_trace(root, arguments->should_anonymize, path, error);
}

/* Returns a tree with a workload specification fitted to the trace at `path`, or nullptr on error.
 */
static ConfigNode *fit_workload_spec(const CommandOptions *options, const char *path, Error *error)
{
    g_autoptr(ConfigNode) root = build_fitting_input_config(options, path, error);
    g_auto(Scenario) scenario = {};
    TraceReadStats read_stats;
    if (!root || !load_trace(root, &scenario, &read_stats, error))
        return nullptr;
    ConfigNode *spec =
        workload_spec_fit(&scenario, (FileLocation){g_intern_string(path), 0}, error);
    return spec ? build_fitted_spec_config(options, spec, error) : nullptr;
}

static bool write_workload_spec(ConfigNode *root, const char *path, Error *error)
{
    ConfigNode *spec = config_get(config_get(root, "trace"), "generate");
    if (!spec)
        return set_input_error(error, root->location,
                               "the trace is not a single workload specification, so it cannot be "
                               "written as YAML; specify a .csv file for -o");
    WorkloadSpec workload_spec = {};
    g_autofree char *text =
        workload_spec_apply_preset(spec, false, error) ? config_to_yaml(spec) : nullptr;
    bool is_valid = text && workload_spec_read(spec, &workload_spec, error);
    workload_spec_clear(&workload_spec);
    g_autofree char *signed_text = is_valid ? sign_workload_spec(text) : nullptr;
    return is_valid &&
           file_replace_with_limit(path, signed_text, strlen(signed_text),
                                   config_get_access_limit(root), error) &&
           print_confirmation("the workload specification", path, error);
}

static bool generate_trace(const TraceArguments *arguments, Error *error)
{
    const CommandOptions *options = &arguments->options;
    const char *spec_name = options->operands[0];
    if (!spec_name == !arguments->like_path)
        return set_input_error(error, (FileLocation){},
                               "expected either a workload specification (a file, or a preset such "
                               "as philly) or --like FILE");
    bool is_yaml_output = options->output_path &&
                          pattern_matches("\\.ya?ml$", options->output_path, G_REGEX_CASELESS);
    g_autoptr(ConfigNode) root = spec_name
                                     ? build_spec_config(options, spec_name, error)
                                     : fit_workload_spec(options, arguments->like_path, error);
    g_autofree char *path =
        root ? require_output_path(options, is_yaml_output ? OUTPUT_WORKLOAD_SPEC : OUTPUT_TRACE,
                                   root, error)
             : nullptr;
    if (!path)
        return false;
    return is_yaml_output ? write_workload_spec(root, path, error)
                          : write_trace(root, false, path, error);
}

static const TraceAction ACTIONS[] = {
    {"info",
     describe_trace,
     {"trace info", "FILE",
      "Describe a trace: its demand over time, sizes, teams and skipped rows.",
      "  clustersim trace info traces/sample.csv\n"
      "  clustersim trace info usage.csv --set columns.gpus=NumGPUs --json\n",
      TRACE_OPTIONS | OPTION_JSON, 1, 1, nullptr}},
    {"convert",
     convert_trace,
     {"trace convert", "FILE -o OUT.csv",
      "Convert a trace in any supported format to the native CSV format.",
      "  clustersim trace convert log.swf.gz -o log.csv\n"
      "  clustersim trace convert sacct.txt --anonymous -o shared.csv.gz\n"
      "  clustersim trace convert jobs.csv --set from=7d --set to=14d -o week2.csv.gz\n",
      TRACE_OPTIONS | OPTION_OUTPUT, 1, 1, nullptr}},
    {"generate",
     generate_trace,
     {"trace generate", "[WORKLOAD] -o OUT.csv",
      "Generate jobs from a file, a trace (--like) or a preset: philly, helios, acme, acme-kalos.",
      "  clustersim trace generate philly -o month.csv\n"
      "  clustersim trace generate examples/demo.yaml --set load=1.2 --seed 7 -o busy.csv\n"
      "  clustersim trace generate --like jobs.csv -o workload.yaml\n",
      TRACE_OPTIONS | OPTION_OUTPUT, 0, 1, nullptr}},
};

static void print_help(Error *error)
{
    g_autoptr(GString) text =
        g_string_new("Usage: clustersim trace ACTION ...; each action accepts --help\n");
    for (size_t i = 0; i < G_N_ELEMENTS(ACTIONS); i++)
        g_string_append_printf(text, "\n  %s %s\n      %s\n", ACTIONS[i].spec.command,
                               ACTIONS[i].spec.operands, ACTIONS[i].spec.summary);
    console_print_help(text->str, error);
}

/* Returns nullptr after setting `error` or, if `action_name` is --help, after printing the help. */
static const TraceAction *find_action(const char *action_name, Error *error)
{
    const char *action_names[G_N_ELEMENTS(ACTIONS) + 1] = {};
    for (size_t i = 0; i < G_N_ELEMENTS(ACTIONS); i++) {
        if (g_str_equal(action_name, ACTIONS[i].name))
            return &ACTIONS[i];
        action_names[i] = ACTIONS[i].name;
    }
    if (g_str_equal(action_name, "--help") || g_str_equal(action_name, "-h"))
        print_help(error);
    else if (*action_name)
        set_unknown_name_error(error, (FileLocation){}, "action", action_name, action_names);
    else
        set_input_error(error, (FileLocation){},
                        "trace requires an action: info, convert or generate");
    return nullptr;
}

static bool execute_action(const TraceAction *action, int argc, char **argv, Error *error)
{
    TraceArguments arguments = {};
    const GOptionEntry convert_options[] = {
        {"anonymous", 0, 0, G_OPTION_ARG_NONE, &arguments.should_anonymize,
         "Replace names with pseudonyms, such as team01", nullptr},
        {}};
    const GOptionEntry generate_options[] = {
        {"like", 0, 0, G_OPTION_ARG_FILENAME, &arguments.like_path,
         "Fit the workload specification to this trace", "FILE"},
        {}};
    CommandSpec spec = action->spec;
    spec.extra_options = action->execute == convert_trace    ? convert_options
                         : action->execute == generate_trace ? generate_options
                                                             : nullptr;
    bool is_successful = options_parse(&spec, argc, argv, &arguments.options, error) &&
                         action->execute(&arguments, error);
    options_clear(&arguments.options);
    g_free(arguments.like_path);
    return is_successful;
}

int execute_trace_command(int argc, char **argv)
{
    Error error = {};
    const TraceAction *action = find_action(argc > 1 ? argv[1] : "", &error);
    bool is_successful = action && execute_action(action, argc - 1, argv + 1, &error);
    return is_successful ? EXIT_SUCCESS : console_finish(&error);
}
