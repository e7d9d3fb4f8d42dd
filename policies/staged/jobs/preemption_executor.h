/* Executes a PreemptionPlan: stops its victims as the preemption stage specifies, and nominates the
 * preemptor. */
#pragma once

#include "policies/staged/jobs/nominations.h"
#include "policies/staged/preemption/preemption_search.h"

typedef struct PreemptionExecutor PreemptionExecutor;

/* `plugin_stages` may be nullptr. */
PreemptionExecutor *preemption_executor_new(const StagedPolicy *policy, const Scenario *scenario,
                                            Engine *engine, PluginStages *plugin_stages,
                                            VictimProtection *victim_protection,
                                            AllocationManager *allocation_manager,
                                            Nominations *nominations);
void preemption_executor_free(PreemptionExecutor *self);

/* The current round must have no reservations. */
void preemption_executor_apply_plan(PreemptionExecutor *self, const StagedCandidate *preemptor,
                                    const PreemptionPlan *plan);
