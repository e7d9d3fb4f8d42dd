/* Tests of the evaluator: scenario overrides, promise results and optional metrics. */
#include "sim/experiment/evaluator.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

/* Two jobs that each request a whole node. On one node, the second job is pending for 100 s. */
static const char SCENARIO[] = "cluster: {nodes: 1, gpus_per_node: 8}\n"
                               "trace: {jobs: [{submit: 0, duration: 100, gpus: 8},\n"
                               "               {submit: 0, duration: 100, gpus: 8}]}\n"
                               "promises: [wait: {max: 50s}]\n";

static ConfigNode *parse_scenario()
{
    ConfigNode *config = config_parse_text(SCENARIO, "scenario.yaml", &(Error){});
    assert_non_null(config);
    return config;
}

static void test_evaluation_without_run_name_checks_promises_only(void **)
{
    g_auto(Evaluation) evaluation = {};
    assert_true(evaluate_scenario(&evaluation, parse_scenario(), &(Error){}));
    assert_int_equal(evaluation.promise_results.count, 1);
    assert_int_equal(evaluation.promise_results.data[0].verdict, VERDICT_BROKEN);
    assert_true(evaluation.promise_results.data[0].worst_value == 100);
    assert_null(evaluation.results.summary.name);
}

static void test_evaluation_uses_last_override_and_computes_metrics(void **)
{
    Error error;
    g_auto(ScenarioOverrides) overrides = {};
    assert_true(overrides_add_assignment(&overrides, "cluster.nodes=5", &error));
    assert_true(overrides_add_assignment(&overrides, "cluster.nodes=2", &error));
    ConfigNode *config = parse_scenario();
    assert_true(overrides_apply(&overrides, config, &error));

    g_auto(Evaluation) evaluation = {};
    assert_true(evaluation_load(&evaluation, config, nullptr, &error));
    assert_true(evaluation_run(&evaluation, "two nodes", &error));
    assert_string_equal(evaluation.results.summary.name, "two nodes");
    assert_int_equal(evaluation.simulation.scenario.cluster.nodes.count, 2);
    assert_true(evaluation.results.summary.metrics.job_metrics.wait_max == 0);
    assert_int_not_equal(evaluation.promise_results.data[0].verdict, VERDICT_BROKEN);
}

static void test_invalid_override_is_rejected(void **)
{
    Error error;
    g_auto(ScenarioOverrides) overrides = {};
    assert_false(overrides_add_assignment(&overrides, "cluster.nodes", &error));
    assert_int_equal(overrides.count, 0);

    assert_true(overrides_add_assignment(&overrides, "promises.1.wait.max=1h", &error));
    g_autoptr(ConfigNode) config = parse_scenario();
    assert_false(overrides_apply(&overrides, config, &error));
    assert_int_equal(error.kind, ERROR_INPUT);
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_evaluation_without_run_name_checks_promises_only),
        cmocka_unit_test(test_evaluation_uses_last_override_and_computes_metrics),
        cmocka_unit_test(test_invalid_override_is_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
