/* Invariants of limits: they are enforced, and nothing else blocks a job permanently. */
#pragma once

#include "tests/support/sim_fixture.h"

/* No job starts before it is eligible, or works longer than its time limit. At each start or
 * scale-up, find_violated_limit() finds nothing, and only a job within a floor exceeds the lending
 * limits. At each start, exceeds_non_preemptible_quota() is false. A limit that is lowered later
 * need not stop a running job. */
const char *check_limit_invariants(const SimFixture *fixture);

/* A job that is recorded as unschedulable never starts. Any other job that is pending at the end of
 * the run is blocked by a limit or by other floors. Not checked if `until` stopped the run while a
 * job was running or a node was down. */
const char *check_liveness_invariants(const SimFixture *fixture);
