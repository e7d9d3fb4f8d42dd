/* Evaluates the limits on a job against the usage in a record, independently of the schedulers'
 * implementation. `extra_gpus` is added to the job's recorded usage at `time`: 0 tests a running
 * job, and its minimum size tests whether a pending job could start. */
#pragma once

#include "tests/support/sim_fixture.h"

/* Describes the first limit that is violated, or returns nullptr. It covers time windows, the
 * ceilings of classes, users and teams, static quotas, share caps and hard budgets. */
const char *find_violated_limit(const SimFixture *fixture, JobId id, Millis time,
                                int32_t extra_gpus);

/* Returns whether `job` needs GPUs that other teams do not lend. */
bool exceeds_lending_limits(const SimFixture *fixture, JobId job, Millis time, int32_t extra_gpus);

/* Returns whether the job is no larger than a floor of its class, its team or an ancestor. The
 * record does not show which of the jobs of that size a floor covers. */
bool may_be_within_floor(const SimFixture *fixture, JobId id, Millis time);

/* Cohort admission lets only preemptible jobs borrow. Returns whether `job` is non-preemptible, and
 * the non-preemptible usage of its team or an ancestor exceeds that team's quota. */
bool exceeds_non_preemptible_quota(const SimFixture *fixture, JobId job, Millis time,
                                   int32_t extra_gpus);

/* Returns whether the pending job `id` could not be preempted once started, and would take GPUs
 * that the floors of other teams or classes need. */
bool is_blocked_by_floors(const SimFixture *fixture, JobId id, Millis time);
