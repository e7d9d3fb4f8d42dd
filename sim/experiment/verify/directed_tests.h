/* Directed tests: deterministic test cases for known failure modes of scheduling policies. For each
 * promise, selects the patterns of test_patterns.h and their parameters. */
#pragma once

#include "sim/experiment/verify/generator_limits.h"

/* The directed tests for all promises of the harness, ordered by TestSource and, within a source,
 * with the simplest variant first. */
TestCases build_directed_tests(const GeneratorLimits *limits);
