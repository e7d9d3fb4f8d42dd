/* A cmocka fixture that runs a YAML scenario and checks its promises. */
#pragma once

#include "sim/simulation/diagnostics.h"
#include "tests/support/sim_fixture.h"

#include <math.h>

typedef struct {
    Simulation simulation;
    PromiseResults results;
} PromiseFixture;

int promise_fixture_setup(void **state);
int promise_fixture_teardown(void **state);
#define PROMISE_TEST(test)                                                                         \
    cmocka_unit_test_setup_teardown(test, promise_fixture_setup, promise_fixture_teardown)

/* The individual steps, for tests that modify the scenario or the record between them. Each fails
 * the test on an error. If `yaml` specifies no promises, the implied promises are added. */
void promise_fixture_load(PromiseFixture *fixture, const char *yaml);
void promise_fixture_run(PromiseFixture *fixture);
/* Checks all promises, and returns the result of the first one of `kind`. */
const PromiseResult *promise_fixture_check(PromiseFixture *fixture, PromiseKind kind);

/* Loads, runs and checks `scenario` with the single `promise`, and returns the result.
 * `expected_worst_value` is NaN for VERDICT_NOT_EXERCISED. */
const PromiseResult *assert_verdict(void **state, const char *scenario, const char *promise,
                                    Verdict expected_verdict, double expected_worst_value);

/* Team b holds 8 GPUs from 0 to 1000 s. At 100 s, team a requests 8 GPUs for 50 s. CONTENDED has
 * one node, and UNCONTENDED has two. */
#define LONG_JOB "{id: long, team: b, submit: 0, duration: 1000, gpus: 8}"
#define LATE_JOB "{id: late, team: a, class: training, submit: 100, duration: 50, gpus: 8}"
#define CONTENDED "cluster: 1\ntrace: {jobs: [" LONG_JOB ", " LATE_JOB "]}\n"
#define UNCONTENDED "cluster: 2\ntrace: {jobs: [" LONG_JOB ", " LATE_JOB "]}\n"
#define REQUEUE_POLICY "policy: {order: priority, preemption: requeue}\n"
#define NOTICE_POLICY(seconds)                                                                     \
    "policy: {order: priority, preemption: {checkpoint: {notice: " #seconds "}}}\n"
