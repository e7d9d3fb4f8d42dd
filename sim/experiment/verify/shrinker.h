/* Shrinks a test case that breaks a promise to a minimal test case that breaks the same promise. */
#pragma once

#include "sim/experiment/verify/harness.h"
#include "sim/experiment/verify/test_case.h"

/* `budget` bounds the work, in units of roughly one simulated job. If random test cases do not
 * apply to the promise, jobs are removed, shifted and simplified, but never merged. */
void shrink_test_case(const TestHarness *harness, TestCase *test_case, int32_t promise_index,
                      int64_t budget);
