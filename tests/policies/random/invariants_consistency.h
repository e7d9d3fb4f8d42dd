/* Invariants that hold under every policy: the parts of a record agree with each other, and
 * equivalent runs produce the same schedule. */
#pragma once

#include "tests/support/sim_fixture.h"

/* Checks one property of a finished run against its scenario and record, without calling the
 * scheduler's code. Returns a description of the first violation, or nullptr. Every check_*
 * function in this directory reports its result in that way. */
typedef const char *InvariantCheck(const SimFixture *fixture);

/* Runs `checks` in order, up to the first violation. */
const char *run_invariant_checks(const SimFixture *fixture, InvariantCheck *const checks[],
                                 size_t check_count);

/* No bin of GPU time is negative. The busy bins sum to the GPU time of the attempts, and all bins
 * sum to the cluster's capacity. The measurement window must cover the whole run. */
const char *check_bin_invariants(const SimFixture *fixture);

/* Each team's wait times by reason are non-negative, and sum to the time for which its jobs were
 * pending according to their attempts. */
const char *check_team_wait_invariants(const SimFixture *fixture);

/* Each interval in which `job` was pending begins with a wait event, and no wait event lies outside
 * those intervals, except an event that states the cause of a rejection. `traced_record` is from a
 * rerun of the fixture's scenario that traces `job`. */
const char *check_traced_wait_invariants(const SimFixture *fixture, JobId job,
                                         const Record *traced_record);

/* Conflicts are sorted by time, and each occurs while its job is active. The blocking job of a
 * CONFLICT_PROTECTED has a protected run time. */
const char *check_conflict_invariants(const SimFixture *fixture);

/* Both records have the same placements, and the same sequence of attempts by job, start, end and
 * preemptor. */
const char *check_same_schedule(const Record *record, const Record *other_record);

/* A rerun that traces one job has the same schedule, and passes check_traced_wait_invariants(). */
const char *check_traced_rerun(const SimFixture *fixture);
