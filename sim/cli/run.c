/* `clustersim run`: simulates one scenario, writes its result file and prints a summary. */
#include "sim/analysis/analysis.h"
#include "sim/cli/commands.h"
#include "sim/cli/console.h"
#include "sim/cli/output_path.h"
#include "sim/cli/progress.h"
#include "sim/cli/scenario_options.h"
#include "sim/config/tree/config_files.h"
#include "sim/output/hdf5/result_file.h"
#include "sim/output/json/results.h"
#include "sim/output/text/summary.h"
#include "sim/output/text/verdicts.h"
#include "sim/simulation/diagnostics.h"

#include <unistd.h>

constexpr int EXIT_PROMISE_FAILED = 1;

static const CommandSpec COMMAND_SPEC = {
    .command = "run",
    .operands = "[SCENARIO]",
    .summary =
        "Simulate a scenario and print a summary. The full result is written to an HDF5 file,\n"
        "by default " RESULTS_DIRECTORY "/SCENARIO.h5.",
    .examples = "  clustersim run examples/demo.yaml --policy preempt\n"
                "  clustersim run --trace jobs.csv --nodes 64 --policy fair-share -o today.h5\n"
                "  clustersim run examples/demo.yaml --set checkpoint.interval=10m --json\n",
    .option_flags = SCENARIO_OPTIONS | OPTION_OUTPUT | OPTION_JSON,
    .max_operand_count = 1,
};

static bool print_results(const CommandOptions *options, const Scenario *scenario,
                          const Results *results, const char *path, Error *error)
{
    if (options->prints_json)
        return console_print_json(results_to_json(scenario, results), error);
    TextBuffer buffer = console_new_buffer();
    render_summary(&buffer, &results->summary);
    render_verdicts(&buffer, scenario, &results->promise_results);
    text_append_newline(&buffer);
    text_append_line(&buffer, STYLE_PLAIN, "The full result is in %s", path);
    return console_print_text(&buffer, error);
}

typedef struct {
    ResultPathRequest path_request;
    char *path;
    bool needs_reservation; /* `path` is a default that did not exist before the simulation */
} RunOutput;

static void run_output_clear(RunOutput *output)
{
    g_free(output->path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunOutput, run_output_clear)

static bool prepare_run_output(RunOutput *output, Error *error)
{
    g_free(output->path);
    output->path = prepare_result_path(&output->path_request, error);
    output->needs_reservation = output->path && !output->path_request.specified_path &&
                                !g_file_test(output->path, G_FILE_TEST_EXISTS);
    return output->path;
}

/* Concurrent runs of different scenarios can choose the same default path. The first run
 * reserves the path by creating an empty file; the other runs call prepare_run_output again. */
static bool write_run_output(RunOutput *output, const Simulation *simulation,
                             const char *scenario_yaml, const Results *results, Error *error)
{
    BLOCK_TERMINATION_SIGNALS;
    AccessLimit access_limit = config_get_access_limit(simulation->config);
    int descriptor = output->needs_reservation ? file_create(output->path, access_limit) : -1;
    bool is_reserved = descriptor >= 0;
    if (is_reserved)
        close(descriptor);
    else if (output->needs_reservation && !prepare_run_output(output, error))
        return false;
    bool is_written = result_file_write(output->path, &simulation->scenario, scenario_yaml,
                                        &simulation->record, results, access_limit, error);
    if (is_reserved && !is_written)
        unlink(output->path);
    return is_written;
}

static bool run_and_report_scenario(const CommandOptions *options, Simulation *simulation,
                                    Results *results, Error *error)
{
    ProgressBar progress = progress_make_delayed();
    /* Loading replaces some file names with the files' contents, but prepare_result_path needs the
     * names, so the simulation loads a copy. */
    g_autoptr(ConfigNode) config = build_single_run_config(options, COMMAND_SPEC.command, error);
    if (!config || !simulation_load(simulation, config_copy(config), error))
        return false;
    const Scenario *scenario = &simulation->scenario;
    g_autofree char *run_name = get_run_name(options, options->operands[0]);
    g_autofree char *scenario_yaml = config_to_yaml(simulation->config);
    g_autofree char *fingerprint = compute_run_fingerprint(scenario, scenario_yaml);
    g_auto(RunOutput) output = {
        .path_request = {options->output_path, run_name, RESULT_KIND_RUN, fingerprint, config}};
    if (!prepare_run_output(&output, error))
        return false;

    console_print_scenario_warnings(scenario, 0);
    int32_t load_warning_count = scenario->warnings.count;
    if (!progress_run_simulation(&progress, "Simulating", simulation, error))
        return false;
    console_print_scenario_warnings(scenario, load_warning_count);
    progress_set_stage(&progress, "Writing the results");
    bool is_written =
        analyse_run(scenario, &simulation->record, run_name, simulation->policy_name, results,
                    error) &&
        simulation_check_promises(simulation, results, &results->promise_results, error) &&
        write_run_output(&output, simulation, scenario_yaml, results, error);
    progress_clear(&progress);
    return is_written && print_results(options, scenario, results, output.path, error);
}

static bool has_failed_promise(const PromiseResults *promise_results, bool allow_unexercised)
{
    FOR_EACH (promise_result, *promise_results)
        if (promise_result->verdict == VERDICT_BROKEN ||
            (promise_result->verdict == VERDICT_NOT_EXERCISED && !allow_unexercised))
            return true;
    return false;
}

int execute_run_command(int argc, char **argv)
{
    gboolean allow_unexercised = FALSE;
    const GOptionEntry extra_options[] = {
        {"allow-unexercised", 0, 0, G_OPTION_ARG_NONE, &allow_unexercised,
         "Exit with 0 even if a specified promise is not exercised", nullptr},
        {},
    };
    CommandSpec spec = COMMAND_SPEC;
    spec.extra_options = extra_options;
    Error error = {};
    g_auto(CommandOptions) options = {};
    g_auto(Simulation) simulation = {};
    g_auto(Results) results = {};
    bool has_failed = options_parse(&spec, argc, argv, &options, &error) &&
                      run_and_report_scenario(&options, &simulation, &results, &error) &&
                      has_failed_promise(&results.promise_results, allow_unexercised);
    return has_failed ? EXIT_PROMISE_FAILED : console_finish(&error);
}
