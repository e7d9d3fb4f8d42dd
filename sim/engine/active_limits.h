/* The current values of the limits that apply under every policy: the ceilings of teams and job
 * classes, hard budgets, and the time windows of job classes. The engine updates and enforces them,
 * and schedulers read them through engine_get_limits.
 *
 * A team's GPUs include those of its descendants. */
#pragma once

#include "sim/model/scenario.h"

typedef struct ActiveLimits ActiveLimits;

/* Returns the limits at time 0, with no GPUs allocated. */
ActiveLimits *active_limits_new(const Scenario *scenario);
void active_limits_free(ActiveLimits *limits);

/* Advances `limits` to `now`. Returns whether a hard budget was exhausted or renewed, or any
 * scheduled limit may have changed; that includes quotas, floors and weights. */
bool active_limits_update(ActiveLimits *limits, Millis now);
/* Returns the next time at which active_limits_update is needed, or NEVER. */
Millis active_limits_get_next_change_time(const ActiveLimits *limits);
/* `gpus` is negative to release GPUs. */
void active_limits_charge(ActiveLimits *limits, const Job *job, int32_t gpus, Millis now);

/* Both ceiling getters return UNLIMITED if there is no ceiling. */
int32_t active_limits_get_team_ceiling(const ActiveLimits *limits, int32_t team);
int32_t active_limits_get_class_ceiling(const ActiveLimits *limits, int32_t job_class);
bool active_limits_is_budget_exhausted(const ActiveLimits *limits, int32_t team);
bool active_limits_is_window_closed(const ActiveLimits *limits, int32_t job_class);
int32_t active_limits_get_team_gpus(const ActiveLimits *limits, int32_t team);

/* Returns nullptr if `job` may be allocated `gpus` more GPUs now, or else a verb phrase that
 * describes the violation. The scheduler enforces user ceilings. */
const char *active_limits_find_violation(const ActiveLimits *limits, const Job *job, int32_t gpus);
/* Returns whether `gpus` is within the maximum over time of every ceiling that applies to `job`. */
bool active_limits_can_admit_job(const ActiveLimits *limits, const Job *job, int32_t gpus);
