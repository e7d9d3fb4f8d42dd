/* Invariants of the nodes on which jobs run. */
#pragma once

#include "tests/support/sim_fixture.h"

/* No node's GPUs, CPUs or memory are oversubscribed. Each job runs only in its team's zones, on its
 * requested GPU type, and under one leaf switch if it requires locality. No job acquires GPUs on a
 * node that is down, or continues through a failure of its node. */
const char *check_placement_invariants(const SimFixture *fixture);
