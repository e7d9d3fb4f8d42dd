/* The scenario's ceilings, hard budgets and time windows. Kueue has no such limits, but the engine
 * enforces them, so the scheduler checks them before it admits or starts a job. */
#pragma once

#include "sim/engine/engine.h"

typedef struct ScenarioLimits ScenarioLimits;

/* Returns nullptr if `scenario` has no limits. */
ScenarioLimits *scenario_limits_new(const Scenario *scenario, Engine *engine);
/* Accepts nullptr. */
void scenario_limits_free(ScenarioLimits *limits);

/* Whether a limit prevents `job` from starting now. If so, sets `reason` to the kind of limit. */
bool scenario_limits_is_job_blocked(const ScenarioLimits *limits, JobId job, WaitReason *reason);
/* Records, at most once per job, that the limit `reason` blocks `job` although its team's floor
 * covers the job. Does nothing if the floor is less than the job's GPU count. */
void scenario_limits_record_conflict(ScenarioLimits *limits, JobId job, WaitReason reason);
