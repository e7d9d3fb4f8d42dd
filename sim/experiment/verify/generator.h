/* Generates random test cases that target one promise, either new or by mutation. */
#pragma once

#include "sim/experiment/verify/generator_limits.h"

/* Mutates a copy of `parent_case`, or generates a new test case if `parent_case` is nullptr. The
 * randomness depends only on the scenario's seed and `case_index`. The result may have no
 * templates. */
TestCase generate_test_case(const GeneratorLimits *limits, const Promise *promise,
                            const TestCase *parent_case, int64_t case_index);
