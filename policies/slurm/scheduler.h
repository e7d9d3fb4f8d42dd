/* Runs a scenario under a model of slurmctld: the main scheduler, backfill, priorities, limits and
 * preemption. */
#pragma once

#include "policies/slurm/slurm_config.h"

/* The values of sshare and sprio at the end of the run. The caller allocates the arrays. */
typedef struct {
    double *usage, *fairshare; /* by association; under Fair Tree, only users have a factor */
    /* By job: the current priority if queued, or else the priority at its last start. */
    int64_t *priorities;
} PrioritySnapshot;

typedef struct {
    const SlurmConfig *config;
    ResolveSubmitTargetFn resolve_submit_target;
    const void *resolver_context;
    JobId traced_job; /* the job whose wait events are recorded for `explain`, or NONE */
    PrioritySnapshot *priority_snapshot; /* output, or nullptr */
    /* Reference mode for tests: runs every pass and plans every job, as Slurm does. The schedule
     * must equal the optimized schedule. */
    bool disable_optimizations;
} SlurmRunOptions;

[[nodiscard]] bool slurm_schedule(const SlurmRunOptions *options, const Scenario *scenario,
                                  Record *record, Error *error);
