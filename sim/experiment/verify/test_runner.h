/* Runs one test case on a harness, in the calling process. */
#pragma once

#include "sim/experiment/verify/harness.h"
#include "sim/experiment/verify/test_case.h"

/* Checks the `promise_count` promises in `promise_indices`; `evaluation->promise_results` is
 * parallel to that array. Does not check that `test_case` applies to the promises. */
[[nodiscard]] bool run_test_case(const TestHarness *harness, const TestCase *test_case,
                                 const int32_t *promise_indices, int32_t promise_count,
                                 Evaluation *evaluation, Error *error);

/* Returns false also if `test_case` does not apply to the promise, or fails to run. */
bool test_case_breaks_promise(const TestHarness *harness, const TestCase *test_case,
                              int32_t promise_index);

/* Counts the jobs that can never start. `simulation` must have run. */
int32_t count_unschedulable_jobs(const Simulation *simulation);
