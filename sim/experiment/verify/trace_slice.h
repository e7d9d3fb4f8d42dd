/* Extracts a test case from the run of the user's trace: the state of the cluster at some time
 * before a promise was broken, and the jobs that arrived afterwards. */
#pragma once

#include "sim/experiment/verify/harness.h"
#include "sim/experiment/verify/test_case.h"

/* In both functions, `witness` is from the run of `harness->original`, and `test_case` must be
 * empty. The functions return false, and leave `test_case` empty, if no slice breaks the promise.
 */

/* Tries slices of increasing size, up to MAX_SLICE_TEMPLATES jobs. */
bool find_trace_slice(const TestHarness *harness, int32_t promise_index, const Witness *witness,
                      TestCase *test_case);

/* Builds a slice for a witness job with many blocking jobs. The slice has the witness job, the
 * large jobs ahead of it, and merged jobs that replace all running jobs. */
bool find_merged_trace_slice(const TestHarness *harness, int32_t promise_index,
                             const Witness *witness, TestCase *test_case);
