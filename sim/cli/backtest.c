/* `clustersim backtest`: compares simulated start times with those recorded in the trace. */
#include "sim/output/json/backtest.h"
#include "sim/cli/commands.h"
#include "sim/cli/console.h"
#include "sim/cli/progress.h"
#include "sim/cli/scenario_options.h"
#include "sim/output/text/backtest.h"

static const CommandSpec COMMAND_SPEC = {
    .command = "backtest",
    .operands = "[SCENARIO]",
    .summary = "Compare simulated start times with those recorded in the trace, using plain FIFO\n"
               "as a baseline, and list the likely causes of the largest errors.",
    .examples =
        "  clustersim backtest site.yaml\n"
        "  clustersim backtest --trace sacct.txt --nodes 64 --policy fair-share\n"
        "  clustersim backtest site.yaml --set trace.from=21d --set trace.warmup=recorded\n",
    .option_flags = SCENARIO_OPTIONS | OPTION_JSON,
    .max_operand_count = 1,
};

static bool require_recorded_starts(const Simulation *simulation, Error *error)
{
    if (backtest_is_possible(&simulation->scenario))
        return true;
    FileLocation location = config_get_location(simulation->config, "trace", nullptr);
    FOR_EACH (job, simulation->scenario.trace.jobs)
        if (job->recorded_start != UNSET)
            return set_input_error(error, location,
                                   "no GPU job in the measurement window has a recorded start");
    return set_input_error(error, location,
                           "backtest requires recorded start times: a `start` or `wait` column or, "
                           "from sacct, both Submit and Start");
}

/* Runs the scenario under its own policy and under FIFO. */
static bool simulate_and_compute_backtest(Simulation *simulation, ProgressBar *progress,
                                          Backtest *backtest, Error *error)
{
    if (!progress_run_simulation(progress, "Simulating", simulation, error))
        return false;
    g_auto(Record) fifo_record = {};
    progress_observe_scenario(progress, "Simulating FIFO", &simulation->scenario);
    bool is_successful = simulation_run_fifo(simulation, &fifo_record, error);
    progress_clear(progress);
    return is_successful && backtest_compute(&simulation->scenario, simulation->policy_name,
                                             &simulation->record, &fifo_record, backtest, error);
}

static bool run_backtest(const CommandOptions *options, Error *error)
{
    ProgressBar progress = progress_make_delayed();
    g_auto(Simulation) simulation = {};
    ConfigNode *config = build_single_run_config(options, COMMAND_SPEC.command, error);
    if (!config || !simulation_load(&simulation, config, error) ||
        !require_recorded_starts(&simulation, error))
        return false;
    console_print_scenario_warnings(&simulation.scenario, 0);
    g_auto(Backtest) backtest = {};
    if (!simulate_and_compute_backtest(&simulation, &progress, &backtest, error))
        return false;
    if (options->prints_json)
        return console_print_json(backtest_to_json(&simulation.scenario, &backtest), error);
    TextBuffer buffer = console_new_buffer();
    render_backtest(&buffer, &simulation.scenario, &backtest);
    return console_print_text(&buffer, error);
}

int execute_backtest_command(int argc, char **argv)
{
    return parse_and_execute(&COMMAND_SPEC, argc, argv, run_backtest);
}
