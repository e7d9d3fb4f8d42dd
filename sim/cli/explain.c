/* `clustersim explain`: simulates a scenario and prints the timeline of one job. */
#include "sim/cli/commands.h"
#include "sim/cli/console.h"
#include "sim/cli/progress.h"
#include "sim/cli/scenario_options.h"
#include "sim/output/json/job_explanation.h"
#include "sim/output/text/job_explanation.h"

static const CommandSpec COMMAND_SPEC = {
    .command = "explain",
    .operands = "[SCENARIO] JOB",
    .summary =
        "Print the timeline of the job with id JOB: pending reasons, preemptions and lost work.",
    .examples = "  clustersim explain examples/demo.yaml 120\n"
                "  clustersim explain --trace jobs.csv --nodes 64 --policy cohort 4711 --json\n",
    .option_flags = SCENARIO_OPTIONS | OPTION_JSON,
    .min_operand_count = 1,
    .max_operand_count = 2,
};

/* Returns the earliest job whose id is `id_text`, or NONE after setting `error`. */
static JobId find_job(const Trace *trace, const char *id_text, Error *error)
{
    JobId first_matching_job = NONE;
    int32_t match_count = 0;
    IdBuffer id_buffer, last_id_buffer;
    for (JobId job = trace->jobs.count - 1; job >= 0; job--)
        if (g_str_equal(trace_format_job_id(trace, job, &id_buffer), id_text)) {
            first_matching_job = job;
            match_count++;
        }
    if (match_count == 0)
        set_input_error(error, (FileLocation){},
                        "no job has the id '%s'; the first job is '%s' and the last is '%s'",
                        id_text, trace_format_job_id(trace, 0, &id_buffer),
                        trace_format_job_id(trace, trace->jobs.count - 1, &last_id_buffer));
    if (match_count > 1)
        console_print_warning((FileLocation){},
                              "several jobs have this id; showing the first one submitted");
    return first_matching_job;
}

static bool explain_job(const CommandOptions *options, Error *error)
{
    /* The job id is the last operand. It is removed from the options that define the scenario. */
    bool has_scenario_operand = options->operands[1] != nullptr;
    const char *id_text = options->operands[has_scenario_operand ? 1 : 0];
    CommandOptions scenario_options = *options;
    scenario_options.operands =
        (char *[]){has_scenario_operand ? options->operands[0] : nullptr, nullptr};
    if (!has_scenario_operand && !options->trace_paths[0] && !options->assignments[0])
        return set_input_error(
            error, (FileLocation){},
            "expected a scenario and a job id; usage: clustersim explain SCENARIO JOB");

    ProgressBar progress = progress_make_delayed();
    g_auto(Simulation) simulation = {};
    ConfigNode *config = build_single_run_config(&scenario_options, COMMAND_SPEC.command, error);
    if (!config || !simulation_load(&simulation, config, error))
        return false;
    const Scenario *scenario = &simulation.scenario;
    simulation.traced_job = find_job(&scenario->trace, id_text, error);
    if (simulation.traced_job == NONE)
        return false;
    console_print_scenario_warnings(scenario, 0);
    g_auto(JobHistory) history = {};
    if (!progress_run_simulation(&progress, "Simulating", &simulation, error) ||
        !job_history_build(scenario, &simulation.record, simulation.traced_job, &history, error))
        return false;
    if (options->prints_json)
        return console_print_json(job_explanation_to_json(scenario, &simulation.record, &history),
                                  error);
    TextBuffer buffer = console_new_buffer();
    render_job_explanation(&buffer, scenario, &simulation.record, simulation.policy_name, &history);
    return console_print_text(&buffer, error);
}

int execute_explain_command(int argc, char **argv)
{
    return parse_and_execute(&COMMAND_SPEC, argc, argv, explain_job);
}
