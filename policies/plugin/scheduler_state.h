/* The state that the simulator maintains for a module that is a complete scheduler: the jobs in
 * each phase, their allocations, the free resources and the usage of limits. No function validates
 * its arguments. Functions that allocate or release GPUs call the module's `charged`. */
#pragma once

#include "policies/common/limit_tracker.h"
#include "policies/plugin/placement_validator.h"
#include "policies/plugin/wait_tracker.h"

typedef struct ModuleSchedulerState ModuleSchedulerState;

/* `instance` must outlive the result. Returns nullptr if out of memory. */
[[nodiscard]] ModuleSchedulerState *scheduler_state_new(ModuleInstance *instance, JobId traced_job);
/* Accepts nullptr. */
void scheduler_state_free(ModuleSchedulerState *state);

WaitTracker *scheduler_state_get_wait_tracker(ModuleSchedulerState *state);
PlacementValidator *scheduler_state_get_placement_validator(ModuleSchedulerState *state);

/* Changes that the engine reports. `tag` is the argument of the SchedulerOps callback. */

void scheduler_state_add_pending_job(ModuleSchedulerState *state, JobId job);
void scheduler_state_remove_pending_job(ModuleSchedulerState *state, JobId job);
/* Returns the job that `tag` identifies. */
JobId scheduler_state_mark_terminating(ModuleSchedulerState *state, const void *tag);
void scheduler_state_release_job(ModuleSchedulerState *state, void *tag);
void scheduler_state_set_node_up(ModuleSchedulerState *state, int32_t node, bool is_up);

/* Queries */

/* Returns the first job in `phase` whose id is greater than `previous_job`, or NONE. `phase` must
 * not be JOB_PHASE_INACTIVE. */
JobId scheduler_state_find_next_job(const ModuleSchedulerState *state, JobPhase phase,
                                    JobId previous_job);
/* Returns the reason why a ceiling, budget or window denies `gpus` additional GPUs to `job`, or
 * NOT_REJECTED. */
WaitReason scheduler_state_check_limits(const ModuleSchedulerState *state, JobId job, int32_t gpus);
/* Returns whether `job` would fit at its minimum size if the allocations of `excluded_jobs` were
 * released. Each excluded job must have an allocation, and may be listed more than once. */
bool scheduler_state_check_fit(ModuleSchedulerState *state, JobId job, const JobId *excluded_jobs,
                               int32_t excluded_count);

/* Actions */

/* Starts the pending `job` at its minimum size with best-fit placement. If it exceeds a limit or
 * does not fit, sets its wait reason and returns false. */
bool scheduler_state_try_start_job(ModuleSchedulerState *state, JobId job);
/* Starts or resizes `job` on `allocation`, which has the cluster indices of nodes in one zone. */
void scheduler_state_place_job(ModuleSchedulerState *state, JobId job,
                               const Allocation *allocation);
/* Starts each job of engine_get_warm_start_jobs that fits. */
void scheduler_state_start_warm_start_jobs(ModuleSchedulerState *state);
