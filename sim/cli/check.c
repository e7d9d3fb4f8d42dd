/* `clustersim check`: loads a scenario and reports its limits and warnings without simulating. */
#include "sim/output/json/check.h"
#include "sim/cli/commands.h"
#include "sim/cli/console.h"
#include "sim/cli/scenario_options.h"
#include "sim/output/text/check.h"
#include "sim/simulation/diagnostics.h"

static const CommandSpec COMMAND_SPEC = {
    .command = "check",
    .operands = "[SCENARIO]",
    .summary =
        "Validate a scenario without simulating it: print each team's effective limits, and\n"
        "warn of likely mistakes. No trace is required.",
    .examples = "  clustersim check examples/demo.yaml\n"
                "  clustersim check --trace jobs.csv --nodes 64 --policy cohort --json\n",
    .option_flags = SCENARIO_OPTIONS | OPTION_JSON,
    .max_operand_count = 1,
};

static bool check_scenario(const CommandOptions *options, Error *error)
{
    g_auto(Simulation) simulation = {};
    ConfigNode *config = build_single_run_config(options, COMMAND_SPEC.command, error);
    if (!config || !simulation_load_without_jobs(&simulation, config, error))
        return false;
    simulation_lint(&simulation);
    const Scenario *scenario = &simulation.scenario;
    g_autofree int32_t *max_gpus = NEW(int32_t, scenario->teams.count);
    for (int32_t team = 0; team < scenario->teams.count; team++)
        max_gpus[team] = simulation_get_team_max_gpus(&simulation, team);
    g_autofree EffectiveLimits *team_limits = compute_effective_limits(scenario, max_gpus);
    if (options->prints_json)
        return console_print_json(check_to_json(&simulation, team_limits), error);

    g_autofree char *run_name = get_run_name(options, options->operands[0]);
    TextBuffer buffer = console_new_buffer();
    render_check(&buffer, run_name, &simulation, team_limits);
    bool is_successful = console_print_text(&buffer, error);
    FOR_EACH (warning, scenario->warnings) {
        g_autofree char *message = g_strdup_printf("%s [%s]", warning->message, warning->code);
        console_print_warning(warning->location, message);
    }
    return is_successful;
}

int execute_check_command(int argc, char **argv)
{
    return parse_and_execute(&COMMAND_SPEC, argc, argv, check_scenario);
}
