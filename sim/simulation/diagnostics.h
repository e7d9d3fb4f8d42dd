/* Static and post-run diagnostics of a simulation: promises, fix suggestions, warnings and
 * descriptions. Most functions dispatch to the PolicyDiagnostics of the policy's family.
 */
#pragma once

#include "sim/model/fix_suggestion.h"
#include "sim/model/results.h"
#include "sim/simulation/simulation.h"

/* Adds the promises that the policy implies, unless the scenario already has promises. */
void simulation_derive_implied_promises(Simulation *simulation);

/* Requires a completed simulation_run. Replaces the contents of `promise_results` with one result
 * for each of the scenario's promises, in order. `results` is the analysis of this run, or nullptr
 * to compute it only if a promise requires it. Each `beats_owning` promise requires an additional
 * run. */
[[nodiscard]] bool simulation_check_promises(const Simulation *simulation, const Results *results,
                                             PromiseResults *promise_results, Error *error);

/* Requires a run that broke `promise`. Appends possible fixes, the most likely first. */
void simulation_suggest_fixes(const Simulation *simulation, const Promise *promise,
                              const PromiseResult *promise_result, FixSuggestions *suggestions);

/* Adds a warning to the scenario for each problem that can be detected without a run. */
void simulation_lint(Simulation *simulation);
/* Returns the maximum GPUs that `team` can hold, given its nodes, its ceilings and the policy. */
int32_t simulation_get_team_max_gpus(const Simulation *simulation, int32_t team);
/* Returns the policy's description of `team` as a map of scalars, or nullptr. The caller frees it.
 */
ConfigNode *simulation_describe_team(const Simulation *simulation, int32_t team);
/* Returns the policy's description as a map of tables, each of which maps row names to maps of
 * scalars; or nullptr. The caller frees it. */
ConfigNode *simulation_describe_policy(const Simulation *simulation);
/* Adds to `job`, a generated trace row of `team` and `job_class`, the policy-specific columns that
 * determine its rank. */
void simulation_add_job_columns(const Simulation *simulation, int32_t team, int32_t job_class,
                                ConfigNode *job);
