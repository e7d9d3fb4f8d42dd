/* Determines which test cases apply to a promise. A generated overload breaks any
 * promise about waits or utilization under every policy, so only the trace applies to promises of
 * those kinds. */
#pragma once

#include "sim/experiment/verify/test_case.h"
#include "sim/model/record.h"

/* All tiers up to and including the returned tier apply to promises of `promise_kind`. */
TestTier get_last_applicable_tier(PromiseKind promise_kind);

/* Returns whether `test_case` satisfies the preconditions of `promise`. */
bool test_case_applies(const Scenario *scenario, const TestCase *test_case, const Promise *promise);
/* The maximum duration of a generated job in a test case that applies to `promise`, or NEVER. */
Millis get_max_generated_duration(const Promise *promise);

/* Resets each `overtaken` result whose witness is a generated job that the policy can never start.
 * Schedulability depends on the policy's own limits, so it is known only after the run. `scenario`
 * and `record` are from the run of `test_case`. */
void discard_inapplicable_results(const Scenario *scenario, const Record *record,
                                  const TestCase *test_case, PromiseResults *promise_results);

/* Returns the number of GPUs that outages may remove from the zones of a `floor` promise's subject
 * while leaving enough for all guarantees in those zones: the floors or, if the promise relies on
 * quota, the quotas. */
int64_t count_spare_gpus(const Scenario *scenario, const Promise *promise);

static inline bool promise_covers_team(const Scenario *scenario, const Promise *promise,
                                       int32_t team)
{
    return promise->team == NONE || team_is_in_subtree(scenario, team, promise->team);
}
