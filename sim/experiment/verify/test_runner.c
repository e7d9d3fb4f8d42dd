#include "sim/experiment/verify/test_runner.h"

#include "sim/experiment/verify/applicability.h"
#include "sim/experiment/verify/scenario_builder.h"

bool run_test_case(const TestHarness *harness, const TestCase *test_case,
                   const int32_t *promise_indices, int32_t promise_count, Evaluation *evaluation,
                   Error *error)
{
    ConfigNode *config = build_test_scenario(harness, test_case);
    for (int32_t i = 0; i < promise_count; i++)
        append_promise_config(harness, promise_indices[i], config);
    if (!evaluate_scenario(evaluation, config, error))
        return false;
    discard_inapplicable_results(&evaluation->simulation.scenario, &evaluation->simulation.record,
                                 test_case, &evaluation->promise_results);
    return true;
}

bool test_case_breaks_promise(const TestHarness *harness, const TestCase *test_case,
                              int32_t promise_index)
{
    g_auto(Evaluation) evaluation = {};
    return test_case_applies(harness_get_scenario(harness), test_case,
                             harness_get_promise(harness, promise_index)) &&
           run_test_case(harness, test_case, &promise_index, 1, &evaluation, &(Error){}) &&
           evaluation.promise_results.data[0].verdict == VERDICT_BROKEN;
}

int32_t count_unschedulable_jobs(const Simulation *simulation)
{
    int32_t job_count = 0;
    for (JobId job = 0; job < simulation->scenario.trace.jobs.count; job++)
        job_count += simulation->record.job_results[job].obstacle != OBSTACLE_NONE;
    return job_count;
}
