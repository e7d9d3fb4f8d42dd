/* Simulates a scenario under a StagedPolicy. */
#pragma once

#include "policies/staged/scheduler.h"

/* `traced_job` is the job whose wait events are recorded, or NONE. Under `warn_only`, a second
 * simulation with preemption enabled supplies `record->dry_run_preemptions`, so those include the
 * indirect effects of earlier preemptions. */
[[nodiscard]] bool run_staged_policy(const StagedPolicy *policy, const Scenario *scenario,
                                     JobId traced_job, Record *record, Error *error);
