#include "tests/analysis/promises/promise_fixture.h"

int promise_fixture_setup(void **state)
{
    *state = g_new0(PromiseFixture, 1);
    return 0;
}

int promise_fixture_teardown(void **state)
{
    PromiseFixture *fixture = *state;
    simulation_clear(&fixture->simulation);
    ARRAY_FREE(fixture->results);
    g_free(fixture);
    return 0;
}

void promise_fixture_load(PromiseFixture *fixture, const char *yaml)
{
    Error error;
    simulation_clear(&fixture->simulation);
    ConfigNode *config = config_parse_text(yaml, "test.yaml", &error);
    if (!config || !simulation_load(&fixture->simulation, config, &error))
        fail_msg("%s\n%s", yaml, error.message);
    simulation_derive_implied_promises(&fixture->simulation);
}

void promise_fixture_run(PromiseFixture *fixture)
{
    Error error;
    if (!simulation_run(&fixture->simulation, &error))
        fail_msg("%s", error.message);
}

const PromiseResult *promise_fixture_check(PromiseFixture *fixture, PromiseKind kind)
{
    Error error;
    if (!simulation_check_promises(&fixture->simulation, nullptr, &fixture->results, &error))
        fail_msg("%s", error.message);
    for (int32_t i = 0; i < fixture->results.count; i++)
        if (fixture->simulation.scenario.promises.data[i].kind == kind)
            return &fixture->results.data[i];
    fail_msg("the scenario has no %s promise", PROMISE_KIND_NAMES[kind]);
    return fixture->results.data;
}

const PromiseResult *assert_verdict(void **state, const char *scenario, const char *promise,
                                    Verdict expected_verdict, double expected_worst_value)
{
    PromiseFixture *fixture = *state;
    g_autofree char *yaml = g_strdup_printf("%spromises: [%s]\n", scenario, promise);
    promise_fixture_load(fixture, yaml);
    promise_fixture_run(fixture);
    const PromiseResult *result =
        promise_fixture_check(fixture, fixture->simulation.scenario.promises.data->kind);
    bool is_worst_expected = isnan(expected_worst_value)
                                 ? isnan(result->worst_value)
                                 : result->worst_value == expected_worst_value ||
                                       fabs(result->worst_value - expected_worst_value) < 1e-6;
    if (result->verdict != expected_verdict || !is_worst_expected)
        fail_msg("%s: unexpected result: verdict %s, worst value %.9g: %s", yaml,
                 VERDICT_NAMES[result->verdict], result->worst_value, result->sentence);
    assert_int_equal(result->closeness > 1, expected_verdict == VERDICT_BROKEN);
    assert_int_equal(result->closeness > 0, expected_verdict != VERDICT_NOT_EXERCISED);
    assert_true(g_str_has_suffix(result->sentence, "."));
    return result;
}
