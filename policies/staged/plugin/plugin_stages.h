/* The plugin instances that implement stages in one run, and the validated calls of the admission,
 * backfill and preemption plugins. An invalid result stops the run, and is replaced by a value with
 * which the scheduler can return safely. */
#pragma once

#include "policies/plugin/c_module_wrapper.h"
#include "policies/staged/staged_policy.h"

typedef struct PluginStages PluginStages;

/* Returns nullptr if no stage of `policy` is a plugin. */
PluginStages *plugin_stages_new(const StagedPolicy *policy, const Scenario *scenario,
                                Engine *engine);
/* Accepts nullptr. */
void plugin_stages_free(PluginStages *self);

/* Notifications to every instance. `node` is NONE if limits have changed. */
void plugin_stages_charge_usage(PluginStages *self, JobId job, int32_t gpus);
void plugin_stages_notify_change(PluginStages *self, int32_t node);

/* Returns the admission plugin's last limit for `team`, or UNLIMITED. */
int32_t plugin_stages_get_team_limit(const PluginStages *self, int32_t team);

/* The remaining functions require the stage that they query to be a plugin. */

ModuleInstance *plugin_stages_get_instance(PluginStages *self, Stage stage);

/* Queries the limit of every team, and returns whether any has changed. Lowers `*next_update_time`
 * to the time at which the plugin is to be queried again. */
bool plugin_stages_update_team_limits(PluginStages *self, Millis *next_update_time);

/* Returns CSIM_PASS, CSIM_PASS_IF_NO_DELAY or CSIM_WAIT for the blocked `job`. */
int32_t plugin_stages_get_backfill_decision(PluginStages *self, JobId job, bool can_reserve);

/* Returns INFINITY if `victim` must not be preempted. */
double plugin_stages_get_victim_cost(PluginStages *self, JobId victim,
                                     const JobSignature *preemptor, double default_cost);
Millis plugin_stages_get_notice(PluginStages *self, JobId victim, Millis default_notice);

/* Makes `call` and returns its floating-point result, which must be finite; only a victim cost may
 * be INFINITY. `function_name` is the CsimModule field that the error message names. */
double call_numeric_function(ModuleInstance *instance, const char *function_name, ModuleCall *call);
