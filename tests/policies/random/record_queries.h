/* Reconstructs the state of a finished run at any time from its record. The queries use linear
 * scans, so that they are easy to verify. */
#pragma once

#include "policies/staged/family.h"
#include "tests/support/sim_fixture.h"

/* For a policy of another family, returns the `fifo` preset, which enforces only the scenario's own
 * limits. */
static inline const StagedPolicy *get_staged_policy(const SimFixture *fixture)
{
    const Policy *policy = &fixture->policy;
    return policy->active.family == &STAGED_FAMILY ? policy->active.self : policy->fifo.self;
}

static inline const PreemptionSettings *get_preemption_settings(const SimFixture *fixture)
{
    return get_staged_policy(fixture)->settings[STAGE_PREEMPTION];
}

static inline const Job *get_job(const SimFixture *fixture, JobId job)
{
    return &fixture->scenario.trace.jobs.data[job];
}

static inline const JobClass *get_job_class(const SimFixture *fixture, JobId job)
{
    return &fixture->scenario.classes.data[get_job(fixture, job)->job_class];
}

static inline int32_t get_min_gpus(const SimFixture *fixture, JobId job)
{
    return job_get_min_gpus(&fixture->scenario, get_job(fixture, job));
}

/* Returns whether `job` belongs to `team` or to one of its descendants. */
static inline bool is_job_in_subtree(const SimFixture *fixture, JobId job, int32_t team)
{
    return team_is_in_subtree(&fixture->scenario, get_job(fixture, job)->team, team);
}

static inline bool is_attempt_running(const Attempt *attempt, Millis time)
{
    return attempt->start <= time && time < attempt->end;
}

/* Returns whether `attempt` is in its notice period at `time`. */
static inline bool is_attempt_terminating(const Attempt *attempt, Millis time)
{
    return is_attempt_running(attempt, time) && attempt->notice_time != UNSET &&
           attempt->notice_time <= time;
}

bool is_job_running(const SimFixture *fixture, JobId job, Millis time);
bool is_job_pending(const SimFixture *fixture, JobId job, Millis time);
/* Returns the total time for which `job`, which is pending at `time`, has been pending. */
Millis get_total_wait_time(const SimFixture *fixture, JobId job, Millis time);

/* Returns whether the class settings `preemptible` and `evicted_by` let `preemptor` preempt
 * `victim`. */
bool is_preemptible_by(const SimFixture *fixture, JobId victim, JobId preemptor);

/* Returns whether `victim` received its preemption signal within its protected run time. */
bool was_preempted_while_protected(const SimFixture *fixture, const Attempt *victim);

/* Returns the attempt that `attempt` continues after a resize, or nullptr if it follows none. */
const Attempt *find_attempt_before_resize(const SimFixture *fixture, const Attempt *attempt);

/* Returns the time since which the job of `attempt` has run continuously, across any resizes. */
Millis get_continuous_start_time(const SimFixture *fixture, const Attempt *attempt);

/* Returns the GPUs that `team` and its descendants hold at `time`. */
int32_t count_subtree_gpus(const SimFixture *fixture, int32_t team, Millis time);

/* Returns whether `node` is in an outage at `time`, or has not yet joined the cluster. */
bool is_node_down(const SimFixture *fixture, int32_t node, Millis time);

/* A job's CPUs and memory are divided among its nodes in proportion to its GPUs, without
 * rounding. */
typedef struct {
    double gpus, millicpus, memory_mib;
} NodeUsage;

/* Returns whether the resources of `attempt` are unavailable to `pending_job` at `time`. */
typedef bool BlockerFilter(const SimFixture *fixture, const Attempt *attempt, JobId pending_job,
                           Millis time);

/* Sums the jobs on `node` at `time` that `is_blocker` accepts, or all of them if it is nullptr. */
NodeUsage get_node_usage(const SimFixture *fixture, int32_t node, Millis time,
                         BlockerFilter *is_blocker, JobId pending_job);

/* Returns true only if `job`, at its minimum size, fits one of its team's zones at `time`.
 * `is_blocker` is as for get_node_usage(). The test is conservative: it leaves a rounding margin on
 * CPUs and memory. The job's locality applies until its timeout. */
bool job_fits_nodes(const SimFixture *fixture, JobId job, Millis time, BlockerFilter *is_blocker);

/* Returns the first time after `time` at which a node or a limit may change, or NEVER. */
Millis find_next_node_or_limit_change(const SimFixture *fixture, Millis time);

/* Returns whether a node went down, recovered or joined, or a limit may have changed, in
 * (start_time, end_time]. */
bool have_nodes_or_limits_changed(const SimFixture *fixture, Millis start_time, Millis end_time);
