/* `clustersim init`: writes a commented scenario file, optionally sized from a trace. */
#include "sim/cli/commands.h"
#include "sim/cli/console.h"
#include "sim/cli/installation.h"
#include "sim/cli/output_path.h"
#include "sim/cli/scenario_options.h"
#include "sim/config/settings.h"
#include "sim/config/tree/config_files.h"
#include "sim/output/text/scenario_template.h"
#include "sim/simulation/simulation.h"
#include "sim/util/pattern.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_SCENARIO_PATH "scenario.yaml"

static const CommandSpec COMMAND_SPEC = {
    .command = "init",
    .operands = "[SCENARIO]",
    .summary = "Write a commented scenario template, by default to " DEFAULT_SCENARIO_PATH
               ". With --trace,\n"
               "the teams, their quotas and the cluster size are derived from the trace.",
    .examples = "  clustersim init\n"
                "  clustersim init ours.yaml --trace jobs.csv --nodes 64\n",
    .option_flags = OPTION_TRACE | OPTION_NODES,
    .max_operand_count = 1,
};

static bool reject_existing_path(const char *path, Error *error)
{
    return set_input_error(error, (FileLocation){path, 0},
                           "already exists; specify a different file name");
}

static bool validate_scenario_path(const char *path, Error *error)
{
    if (!*path)
        return set_input_error(error, (FileLocation){}, "the scenario file name is empty");
    if (lstat(path, &(struct stat){}) == 0)
        return reject_existing_path(path, error);
    g_autofree char *target_path = prepare_output_path(path, &(ConfigNode){}, error);
    return target_path != nullptr;
}

/* Leaves `node_count` unchanged if `text` is nullptr. */
static bool parse_node_count(const char *text, int32_t *node_count, Error *error)
{
    static const Setting NODE_COUNT_SETTING = {"nodes", SETTING_INTEGER, .min = 1,
                                               .max = MAX_NODES};
    g_autoptr(ConfigNode) value =
        text ? config_new_scalar(text, (FileLocation){"--nodes", 0}) : nullptr;
    return !value || setting_bind(value, &NODE_COUNT_SETTING, node_count, error);
}

/* Returns the value of `trace` for a scenario at `scenario_path`, or nullptr on error. A trace
 * under the scenario's directory has a relative path, and any other trace has an absolute path. */
static ConfigNode *build_trace_paths(char *const *input_paths, const char *scenario_path,
                                     Error *error)
{
    g_autofree char *directory = g_path_get_dirname(scenario_path);
    g_autofree char *absolute_directory = realpath(directory, nullptr);
    g_autofree char *directory_prefix = g_strconcat(absolute_directory, "/", nullptr);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (; *input_paths; input_paths++) {
        g_autofree char *absolute_path = realpath(*input_paths, nullptr);
        if (!absolute_path || !g_file_test(absolute_path, G_FILE_TEST_IS_REGULAR) ||
            !g_utf8_validate(absolute_path, -1, nullptr)) {
            set_input_error(error, (FileLocation){*input_paths, 0},
                            "a scenario's trace must be a regular file with a valid UTF-8 path");
            return nullptr;
        }
        g_strv_builder_add(builder,
                           absolute_path + (g_str_has_prefix(absolute_path, directory_prefix)
                                                ? strlen(directory_prefix)
                                                : 0));
    }
    g_auto(GStrv) trace_paths = g_strv_builder_end(builder);
    return paths_to_config(trace_paths, "--trace");
}

/* Fails if `path` exists, and leaves no partial file. */
static bool write_new_file(const char *path, const char *text, AccessLimit access_limit,
                           Error *error)
{
    BLOCK_TERMINATION_SIGNALS;
    int descriptor = file_create(path, access_limit);
    if (descriptor < 0)
        return errno == EEXIST ? reject_existing_path(path, error)
                               : set_output_error(error, path, errno);
    bool is_written =
        (file_write_bytes(descriptor, text, strlen(text)) && fsync(descriptor) == 0) ||
        set_output_error(error, path, errno);
    close(descriptor);
    if (!is_written)
        unlink(path);
    return is_written;
}

static bool print_next_steps(const char *path, Error *error)
{
    g_autofree char *operand = g_strconcat(*path == '-' ? "./" : "", path, nullptr);
    g_autofree char *quoted_operand = shell_quote(operand);
    TextBuffer buffer = console_new_buffer();
    text_append_line(&buffer, STYLE_PLAIN, "Wrote %s. Edit it, then run:", path);
    text_append(&buffer, STYLE_PLAIN, "  clustersim compare ");
    text_append(&buffer, STYLE_PLAIN, quoted_operand);
    text_append_newline(&buffer);
    return console_print_text(&buffer, error);
}

static bool write_initial_scenario(const CommandOptions *options, Error *error)
{
    const char *path = options->operands[0] ? options->operands[0] : DEFAULT_SCENARIO_PATH;
    g_autofree char *schema_path = find_installed_file("scenario.schema.json");
    ScenarioTemplateOptions template_options = {.schema_path = schema_path};
    if (!parse_node_count(options->node_count_text, &template_options.node_count, error) ||
        !validate_scenario_path(path, error))
        return false;
    g_auto(Simulation) simulation = {};
    g_autoptr(ConfigNode) trace_config = nullptr;
    if (options->trace_paths[0]) {
        /* A scenario needs a cluster in order to load, but only its trace and teams are used. */
        ConfigNode *config = config_parse_text("cluster: 1", "init", error);
        if (!config)
            return false;
        config_set(config, "trace", paths_to_config(options->trace_paths, "--trace"));
        if (!simulation_load(&simulation, config, error) ||
            !(trace_config = build_trace_paths(options->trace_paths, path, error)))
            return false;
        template_options.trace_config = trace_config;
        template_options.trace_scenario = &simulation.scenario;
    }
    g_autofree char *text = format_scenario_template(&template_options);
    AccessLimit access_limit =
        trace_config ? config_get_access_limit(simulation.config) : (AccessLimit){};
    return write_new_file(path, text, access_limit, error) && print_next_steps(path, error);
}

int execute_init_command(int argc, char **argv)
{
    return parse_and_execute(&COMMAND_SPEC, argc, argv, write_initial_scenario);
}
