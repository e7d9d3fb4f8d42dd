/* `clustersim compare`: simulates or reads several runs and compares them with the first. */
#include "sim/analysis/analysis.h"
#include "sim/analysis/run_comparison.h"
#include "sim/cli/commands.h"
#include "sim/cli/comparison_inputs.h"
#include "sim/cli/console.h"
#include "sim/cli/progress.h"
#include "sim/output/hdf5/result_file.h"
#include "sim/output/json/summary.h"
#include "sim/output/text/comparison.h"
#include "sim/util/string_table.h"

static const CommandSpec COMMAND_SPEC = {
    .command = "compare",
    .operands = "[SCENARIO or RESULT]...",
    .summary = "Compare runs, and show each team's gain or loss relative to the first run.\n"
               "Each scenario runs under each --policy. A single scenario with no --policy runs\n"
               "under its own policy, if it has one, and under the first four presets.",
    .examples = "  clustersim compare --trace jobs.csv --nodes 64\n"
                "  clustersim compare examples/demo.yaml --policy cohort --policy mine.yaml\n"
                "  clustersim compare results/today.h5 proposal.yaml\n",
    .option_flags = SCENARIO_OPTIONS | OPTION_JSON,
    .max_operand_count = G_MAXINT,
};

typedef struct {
    ARRAY(Summary) runs;
    StringTable warnings; /* deduplicated, because runs of one scenario have the same warnings */
} ComparisonRuns;

static void comparison_runs_clear(ComparisonRuns *comparison)
{
    FOR_EACH (summary, comparison->runs)
        summary_clear(summary);
    ARRAY_FREE(comparison->runs);
    string_table_clear(&comparison->warnings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ComparisonRuns, comparison_runs_clear)

/* Consumes `input->scenario_config`. */
static bool simulate_input(ComparisonInput *input, ProgressBar *progress, const char *stage,
                           Summary *summary, StringTable *warnings, Error *error)
{
    g_auto(Simulation) simulation = {};
    Results results = {};
    bool is_successful =
        simulation_load(&simulation, g_steal_pointer(&input->scenario_config), error) &&
        progress_run_simulation(progress, stage, &simulation, error) &&
        analyse_run(&simulation.scenario, &simulation.record, input->name, simulation.policy_name,
                    &results, error);
    FOR_EACH (warning, simulation.scenario.warnings) {
        Error formatted_warning;
        set_input_error(&formatted_warning, warning->location, "%s", warning->message);
        string_table_intern(warnings, formatted_warning.message);
    }
    *summary = results_take_summary(&results);
    return is_successful;
}

static bool read_stored_summary(const ComparisonInput *input, Summary *summary, Error *error)
{
    if (!result_file_read(input->path, summary, error))
        return false;
    g_free(summary->name);
    summary->name = g_strdup(input->name);
    return true;
}

static bool collect_runs(const CommandOptions *options, ComparisonRuns *comparison, Error *error)
{
    ProgressBar progress = progress_make_delayed();
    g_auto(ComparisonInputs) inputs = {};
    if (!comparison_inputs_build(options, &inputs, error))
        return false;
    FOR_EACH (input, inputs) {
        ARRAY_PUSH(comparison->runs, (Summary){});
        Summary *summary = &comparison->runs.data[comparison->runs.count - 1];
        g_autofree char *stage =
            g_strdup_printf("Run %d of %d", comparison->runs.count, inputs.count);
        bool is_successful =
            input->scenario_config
                ? simulate_input(input, &progress, stage, summary, &comparison->warnings, error)
                : read_stored_summary(input, summary, error);
        if (!is_successful)
            return false;
        g_autofree char *mismatch_warning =
            describe_comparison_mismatch(&comparison->runs.data[0], summary);
        if (mismatch_warning)
            string_table_intern(&comparison->warnings, mismatch_warning);
    }
    return true;
}

static bool compare_runs(const CommandOptions *options, Error *error)
{
    g_auto(ComparisonRuns) comparison = {};
    if (!collect_runs(options, &comparison, error))
        return false;
    FOR_EACH (warning, comparison.warnings.strings)
        console_print_warning((FileLocation){}, *warning);
    if (options->prints_json)
        return console_print_json(comparison_to_json(comparison.runs.data, comparison.runs.count),
                                  error);
    TextBuffer buffer = console_new_buffer();
    render_comparison(&buffer, comparison.runs.data, comparison.runs.count);
    return console_print_text(&buffer, error);
}

int execute_compare_command(int argc, char **argv)
{
    return parse_and_execute(&COMMAND_SPEC, argc, argv, compare_runs);
}
