/* The user's scenario with its workload removed. Each test case runs against a copy. Quotas that
 * were derived from the trace are written into the config, so that the quotas and the weights
 * derived from them are the same for every test case. */
#pragma once

#include "sim/experiment/evaluator.h"

typedef struct {
    const Simulation *original; /* the user's scenario, with its promises and its trace */
    ConfigNode *config;         /* has no trace and no promises */
    ConfigNode *services;       /* a list of the original trace's sources that are services */
    Simulation simulation; /* `config`, loaded; teams and classes have their original indices */
    /* Test cases have no dates, so their time 0 is the Monday 00:00 before the trace starts. Add
     * this offset to convert a time of the trace to a time of a test case. */
    Millis trace_time_offset;
} TestHarness;

/* `user_config` is the tree of `original` before defaults were filled in. Borrows `original`. Clear
 * `harness` whether or not this succeeds. */
[[nodiscard]] bool harness_init(TestHarness *harness, const Simulation *original,
                                const ConfigNode *user_config, Error *error);
/* Initializes `harness` as a copy of `base_harness` with `overrides` applied. Clear `harness`
 * whether or not this succeeds. */
[[nodiscard]] bool harness_init_with_overrides(TestHarness *harness,
                                               const TestHarness *base_harness,
                                               const ScenarioOverrides *overrides, Error *error);
void harness_clear(TestHarness *harness);

static inline const Scenario *harness_get_scenario(const TestHarness *harness)
{
    return &harness->simulation.scenario;
}

/* The promises under test. A `promise_index` is an index into this array. */
static inline const Promises *harness_get_promises(const TestHarness *harness)
{
    return &harness->original->scenario.promises;
}

static inline const Promise *harness_get_promise(const TestHarness *harness, int32_t promise_index)
{
    return &harness_get_promises(harness)->data[promise_index];
}
