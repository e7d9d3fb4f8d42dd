/* Invariants of preemption under a staged policy. */
#pragma once

#include "tests/support/sim_fixture.h"

/* A job is preempted only if the policy preempts, its class permits that preemptor, and its
 * protected run time has elapsed. It ends within its notice period. `max_evictions`, `max_victims`
 * and `max_cascade` are not exceeded. */
const char *check_preemption_invariants(const SimFixture *fixture);

/* The run does not end in a livelock. Without an arrival, a job end or a change of nodes or limits,
 * no cycle of jobs (A preempts B, B preempts C, ..., and one preempts A) completes two rounds. It
 * does not complete even one round if the tiers of the jobs are constant. Under time slicing, only
 * preemptions at the same time form a cycle. */
const char *check_no_preemption_loops(const SimFixture *fixture);
