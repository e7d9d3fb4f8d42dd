/* Builds the scenario tree of a test case: the harness's config, with the job templates as its
 * trace and the outages as events. */
#pragma once

#include "sim/experiment/verify/harness.h"
#include "sim/experiment/verify/test_case.h"

/* The result has no promises, and is owned by the caller. */
ConfigNode *build_test_scenario(const TestHarness *harness, const TestCase *test_case);
/* Appends a promise of `harness` to the `promises` list of `config`. */
void append_promise_config(const TestHarness *harness, int32_t promise_index, ConfigNode *config);
/* Replaces the promises of `config` with an empty list. */
void reset_promise_configs(ConfigNode *config);

/* Returns the id that the first job of `template` has in the built scenario. `template` must be an
 * element of `test_case`. Free the result with g_free. */
char *format_template_job_id(const TestHarness *harness, const TestCase *test_case,
                             const JobTemplate *template);
