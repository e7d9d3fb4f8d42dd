/* Checks a run against the promises of its scenario. docs/promises.md defines them for users, and
 * each file in kinds/ states the exact property that it checks. */
#pragma once

#include "sim/analysis/promises/check_input.h"

/* Replaces the contents of `results` with one element per promise. */
[[nodiscard]] bool check_promises(const CheckInput *input, PromiseResults *results, Error *error);
