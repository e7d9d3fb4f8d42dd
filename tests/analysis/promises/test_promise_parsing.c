/* Parsing and serialization of promises, and the promises that a policy implies. */
#include "sim/config/promise_writer.h"
#include "tests/analysis/promises/promise_fixture.h"

static char *serialize_promises(const Scenario *scenario)
{
    GString *text = g_string_new(nullptr);
    FOR_EACH (promise, scenario->promises) {
        g_autoptr(ConfigNode) promise_node = promise_to_config(scenario, promise);
        const ConfigNode *map = promise_node->items.data[0];
        g_string_append_printf(text, "- %s: {", map->key);
        FOR_EACH (setting, map->items)
            g_string_append_printf(text, "%s%s: %s", setting > map->items.data ? ", " : "",
                                   (*setting)->key, (*setting)->text);
        g_string_append(text, "}\n");
    }
    return g_string_free(text, FALSE);
}

static void assert_promises(void **state, const char *yaml, const char *expected_text)
{
    PromiseFixture *fixture = *state;
    promise_fixture_load(fixture, yaml);
    g_autofree char *actual_text = serialize_promises(&fixture->simulation.scenario);
    assert_string_equal(actual_text, expected_text);
}

#define ALL_KINDS                                                                                  \
    "- floor: {team: a, gpus: quota, within: 90s}\n"                                               \
    "- served: {service: chat, at_least: 0.999, max_shortfall: 500ms}\n"                           \
    "- ceiling: {class: batch, gpus: 4}\n"                                                         \
    "- wait: {team: a, class: batch, min_gpus: 2, p50: 0, max: 2d}\n"                              \
    "- overtaken: {max: 3h}\n"                                                                     \
    "- notice: {at_least: 2m}\n"                                                                   \
    "- resume: {max_lost: 5m}\n"                                                                   \
    "- evictions: {max_per_job: 0}\n"                                                              \
    "- delivered: {at_least: 0.9, per: quarter}\n"                                                 \
    "- budget: {team: a, tolerance: 0.05}\n"                                                       \
    "- beats_owning: {team: a}\n"                                                                  \
    "- metric: {name: goodput, min: 0.8}\n"

static void test_all_promise_kinds_round_trip(void **state)
{
    assert_promises(state,
                    "cluster: 1\nuntil: 1h\nteams: {a: {budget: {gpu_hours: 9, per: 1d}}}\n"
                    "trace: {service: {name: chat, team: a, replicas: 1}}\npromises:\n" ALL_KINDS,
                    ALL_KINDS);
}

#define IMPLIED_OVERTAKEN "- overtaken: {max: 1d}\n"

static void test_policy_implies_promises_when_none_are_specified(void **state)
{
    assert_promises(state, CONTENDED, IMPLIED_OVERTAKEN);
    /* `within` is two notice periods of 3 min + the protected run time of 10 min + 1 min. */
    assert_promises(state,
                    CONTENDED "policy: preempt\nclasses: {batch: {protected: 10m, ceiling: 8}}\n"
                              "teams: {a: {quota: 8, floor: 4}, "
                              "b: {quota: 0, ceiling: 8, budget: {gpu_hours: 9, per: 1d}}}\n",
                    "- floor: {team: a, gpus: floor, within: 17m}\n"
                    "- floor: {team: a, gpus: quota, within: 17m}\n"
                    "- ceiling: {team: b, gpus: ceiling}\n"
                    "- budget: {team: b, tolerance: 0.1}\n"
                    "- ceiling: {class: batch, gpus: ceiling}\n"
                    "- notice: {at_least: 3m}\n- resume: {max_lost: 0}\n"
                    "- evictions: {}\n" IMPLIED_OVERTAKEN);
    assert_promises(state, CONTENDED REQUEUE_POLICY "checkpoint: {interval: 30m}\n",
                    "- resume: {max_lost: 30m}\n- evictions: {}\n" IMPLIED_OVERTAKEN);
}

static void test_invalid_promise_is_rejected_with_line_number(void **state)
{
    const char *const cases[][2] = {
        {"flor: {team: a}", "unknown promise 'flor'; did you mean 'floor'?"},
        {"floor", "promises must be a list of items such as"},
        {"floor: {team: missing, gpus: 8}", "unknown team 'missing'"},
        {"floor: {gpus: 8}", "the floor promise requires exactly one of 'team' and 'class'"},
        {"floor: {team: a}", "the floor promise requires a numeric 'gpus'"},
        {"ceiling: {class: batch, gpus: -1}", "gpus must be an integer from 0"},
        {"wait: {team: a}", "the wait promise requires 'p50', 'p95', 'p99' or 'max'"},
        {"wait: {p90: 1h}", "unknown key 'p90'"},
        {"served: {service: chat, at_least: 1}", "unknown service 'chat'"},
        {"delivered: {at_least: 90}", "at_least must be from 0 to 1"},
        {"delivered: {at_least: 1, per: 1m}", "per must be month, quarter or"},
        {"budget: {team: a}", "the budget promise requires a team that has a budget"},
        {"metric: {name: utilisation, min: 1}", "did you mean 'utilization'?"},
        {"metric: {name: goodput, min: 5m}", "min must be a number, not '5m'"},
        {"metric: {name: goodput, min: 1, max: 0}", "has 'min' greater than 'max'"},
    };
    Simulation *simulation = &((PromiseFixture *)*state)->simulation;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Error error = {};
        g_autofree char *yaml = g_strdup_printf(CONTENDED "promises:\n- %s\n", cases[i][0]);
        assert_false(
            simulation_load(simulation, config_parse_text(yaml, "s.yaml", &error), &error));
        if (!g_str_has_prefix(error.message, "s.yaml:4: ") || !strstr(error.message, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], error.message);
        simulation_clear(simulation);
    }
}

int main()
{
    const struct CMUnitTest tests[] = {
        PROMISE_TEST(test_all_promise_kinds_round_trip),
        PROMISE_TEST(test_policy_implies_promises_when_none_are_specified),
        PROMISE_TEST(test_invalid_promise_is_rejected_with_line_number),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
