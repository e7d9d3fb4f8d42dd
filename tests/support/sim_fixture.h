/* A cmocka fixture that runs a YAML scenario, with queries and assertions on the result. Jobs are
 * identified by their ids in the trace. Times in `expected` strings are in seconds. */
#pragma once

#include "sim/model/results.h"
#include "sim/simulation/policy.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

typedef struct {
    ConfigNode *config;
    Scenario scenario;
    Policy policy;
    Record record;
    Results results;
} SimFixture;

/* Clears `fixture`, and then runs and analyses the scenario that `format` produces. Fails the test
 * on any error. */
void run_scenario(SimFixture *fixture, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Like run_scenario(), with the trace in a compact syntax. `jobs` is "a 0 100 8 team=x; b ...":
 * each job's id, submit time, duration and GPUs, followed by any other columns. `format` produces
 * the remaining scenario keys, as the entries of a YAML flow mapping. */
void run_jobs(SimFixture *fixture, const char *jobs, const char *format, ...) G_GNUC_PRINTF(3, 4);
void sim_fixture_clear(SimFixture *fixture);

/* The cmocka state is a SimFixture. */
int sim_fixture_setup(void **state);
int sim_fixture_teardown(void **state);
#define SIM_TEST(test)                                                                             \
    cmocka_unit_test_setup_teardown(test, sim_fixture_setup, sim_fixture_teardown)

/* Prefixes for the `format` of run_jobs(). */
#define ONE_NODE "cluster: {nodes: 1}, "
#define TWO_NODES "cluster: {nodes: 2}, "

/* Fails the test if no job has `id`. */
JobId find_job(const SimFixture *fixture, const char *id);
int count_attempts(const SimFixture *fixture, const char *id);
/* Returns the GPUs allocated at `time` to `team`, excluding its descendants. */
int count_team_gpus(const SimFixture *fixture, int32_t team, Millis time);
/* Counts the attempts that have a preemptor and received the signal at or before `time`. */
int count_preemptions_until(const SimFixture *fixture, Millis time);
/* `attempt_index` counts the job's attempts from 0. Fails the test if `attempt_index` is out of
 * range. */
const Attempt *get_attempt(const SimFixture *fixture, const char *id, int attempt_index);

/* `expected` has the first start times, or the end times, of some jobs: "a=0 b=100 c=never". */
void assert_starts(const SimFixture *fixture, const char *expected);
void assert_ends(const SimFixture *fixture, const char *expected);
/* `expected` has all preemptions, in the start order of the preempted attempts:
 * "victim<preemptor@signal_time ...". */
void assert_preemptions(const SimFixture *fixture, const char *expected);
/* `expected` has the placements of the job's first attempt: "node:gpus ...". */
void assert_placement(const SimFixture *fixture, const char *id, const char *expected);

/* `expected` has all of the job's attempts: "start-end:gpus ...". */
void assert_attempts(const SimFixture *fixture, const char *id, const char *expected);
/* `expected` has all conflicts: "kind:job<blocking_job@time ...", or "kind:job@time" if there is no
 * blocking job. */
void assert_conflicts(const SimFixture *fixture, const char *expected);

/* `expected` has the GPUs allocated at `time` to teams 0, 1, and so on: "14 22 4". */
void assert_team_gpus(const SimFixture *fixture, Millis time, const char *expected);

/* `expected` is in GPU-seconds. */
void assert_bin(const SimFixture *fixture, Bin bin, double expected);

/* `tolerance` is absolute. Fails on NaN. */
void assert_near(double actual, double expected, double tolerance);
