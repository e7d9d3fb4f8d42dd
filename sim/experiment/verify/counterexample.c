#include "sim/experiment/verify/counterexample.h"

#include "sim/experiment/verify/scenario_builder.h"
#include "sim/experiment/verify/test_runner.h"

#include <math.h>

/* Returns NaN if `test_case` has no stream, or if the extended test case fails to run. */
static double measure_extended_streams(const TestHarness *harness, const TestCase *test_case,
                                       int32_t promise_index)
{
    g_auto(TestCase) extended_case = test_case_copy(test_case);
    FOR_EACH (template, extended_case.templates)
        if (template->repeat_interval > 0)
            template->job_count *= STREAM_EXTENSION_FACTOR;
    g_auto(Evaluation) evaluation = {};
    if (test_case_count_jobs(&extended_case) == test_case_count_jobs(test_case) ||
        !run_test_case(harness, &extended_case, &promise_index, 1, &evaluation, &(Error){}))
        return NAN;
    return evaluation.promise_results.data[0].worst_value;
}

/* Returns the file's path, or nullptr on error. */
static char *write_scenario_file(OutputDirectory *directory, const TestHarness *harness,
                                 const TestCase *test_case, int32_t promise_index, Error *error)
{
    g_autoptr(ConfigNode) config = test_case ? build_test_scenario(harness, test_case)
                                             : config_copy(harness->original->config);
    reset_promise_configs(config);
    append_promise_config(harness, promise_index, config);
    const Promise *promise = harness_get_promise(harness, promise_index);
    g_autofree char *title =
        g_strconcat(PROMISE_KIND_NAMES[promise->kind], " ", promise->subject, nullptr);
    g_autofree char *description =
        g_strdup_printf("a counterexample from %s.\n"
                        "# run, explain and verify all reproduce the violation%s",
                        TEST_SOURCE_DESCRIPTIONS[test_case ? test_case->source : SOURCE_TRACE],
                        config_get(config, "modules") ? ", with --allow-modules" : "");
    return output_directory_write_scenario(directory, title, description, config, error);
}

/* Runs the scenario at `path` and checks that its promise is broken. The witness's job is known
 * only after that run, so the simulation is run again to trace that job's waits. */
static bool reproduce_violation(const char *path, bool is_trusted, Evaluation *evaluation,
                                Error *error)
{
    ConfigNode *config = config_read_file(path, error);
    if (!config)
        return false;
    config_set_trusted(config, is_trusted);
    if (!evaluate_scenario(evaluation, config, error))
        return false;
    const PromiseResult *result = &evaluation->promise_results.data[0];
    if (result->verdict != VERDICT_BROKEN)
        return set_system_error(error, "counterexample %s does not reproduce the violation", path);
    evaluation->simulation.traced_job = result->witness.job;
    return result->witness.job == NONE || simulation_run(&evaluation->simulation, error);
}

static bool has_merged_jobs(const TestCase *test_case)
{
    FOR_EACH (template, test_case->templates)
        if (test_case->source == SOURCE_TRACE && template->trace_job == NONE)
            return true;
    return false;
}

bool counterexample_write(Counterexample *counterexample, OutputDirectory *directory,
                          const TestHarness *harness, const TestCase *test_case,
                          int32_t promise_index, Error *error)
{
    *counterexample = (Counterexample){
        .path = write_scenario_file(directory, harness, test_case, promise_index, error),
        .source = test_case ? test_case->source : SOURCE_TRACE,
        .is_shrunk = test_case,
        .has_merged_jobs = test_case && has_merged_jobs(test_case),
        .extended_stream_worst = NAN};
    g_auto(Evaluation) evaluation = {};
    if (!counterexample->path ||
        !reproduce_violation(counterexample->path, harness->original->config->is_trusted,
                             &evaluation, error))
        return false;

    const Trace *trace = &evaluation.simulation.scenario.trace;
    const PromiseResult *result = &evaluation.promise_results.data[0];
    counterexample->result = *result;
    counterexample->job_count = trace->jobs.count;
    counterexample->template_count =
        test_case && !test_case->includes_services ? test_case->templates.count : trace->jobs.count;
    IdBuffer buffer;
    if (result->witness.job != NONE)
        counterexample->witness_job_id =
            g_strdup(trace_format_job_id(trace, result->witness.job, &buffer));
    counterexample->event_log =
        event_log_build(&evaluation.simulation, harness, test_case, &result->witness);
    if (test_case && harness_get_promise(harness, promise_index)->kind == PROMISE_OVERTAKEN &&
        isfinite(result->worst_value))
        counterexample->extended_stream_worst =
            measure_extended_streams(harness, test_case, promise_index);
    return true;
}

void counterexample_clear(Counterexample *counterexample)
{
    g_free(counterexample->path);
    g_free(counterexample->witness_job_id);
    event_log_clear(&counterexample->event_log);
}
