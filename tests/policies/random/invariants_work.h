/* Invariants of job progress, elastic sizes and service replicas. */
#pragma once

#include "tests/support/sim_fixture.h"

/* For a job:
 *   - its attempts do not overlap, and each one's work is its working time multiplied by its speed;
 *   - it completes if and only if its retained work equals its duration;
 *   - each attempt has a valid size; and
 *   - a resize has no gap, loses no work, takes `elastic.resize` and respects `elastic.cooldown`.
 * For a service replica: it serves from the end of its start-up, and ends at its scale-down time.
 */
const char *check_work_invariants(const SimFixture *fixture);
