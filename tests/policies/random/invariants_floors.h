/* The invariant that a staged policy delivers every floor, as docs/policies.md states it. */
#pragma once

#include "tests/support/sim_fixture.h"

/* A pending job starts within the longest notice period after any protected run time, if
 * throughout that interval:
 *   - the job and the usage of its team, an ancestor or its class fit within that subject's floor;
 *   - the job fits beside the jobs that it may not preempt, and no such job starts;
 *   - no ceiling, budget, window, enforced quota or other unused floor blocks it;
 *   - no job of its team is subject to a starvation guard; and
 *   - no node or limit changes.
 * If the job fits beside the protected jobs too, it does not wait for them. Lending limits, drained
 * nodes and reservations are no excuse for a delay. */
const char *check_floor_invariants(const SimFixture *fixture);
