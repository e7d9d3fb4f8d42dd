/* Evaluates one configuration for an experiment: applies overrides to a scenario tree, loads it,
 * runs it and checks its promises. */
#pragma once

#include "sim/model/results.h"
#include "sim/simulation/simulation.h"

/* A replacement for one node of a scenario tree. Owns `path` and `value`. */
typedef struct {
    char **path; /* keys from the root, nullptr-terminated */
    ConfigNode *value;
} ScenarioOverride;

typedef ARRAY(ScenarioOverride) ScenarioOverrides;

/* Copies `path` and takes ownership of `value`. */
void overrides_add(ScenarioOverrides *overrides, char **path, ConfigNode *value);
/* Parses `assignment`, which has the syntax of --set: "dotted.key=value". */
[[nodiscard]] bool overrides_add_assignment(ScenarioOverrides *overrides, const char *assignment,
                                            Error *error);
/* Edits `config` in array order, with the semantics of --set. */
[[nodiscard]] bool overrides_apply(const ScenarioOverrides *overrides, ConfigNode *config,
                                   Error *error);
void overrides_clear(ScenarioOverrides *overrides);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ScenarioOverrides, overrides_clear)

/* Zero-initialize before loading. Call evaluation_clear after both success and failure. */
typedef struct {
    Simulation simulation;
    Results results;                /* empty if the `run_name` of evaluation_run is nullptr */
    PromiseResults promise_results; /* parallel to the scenario's promises */
} Evaluation;

/* Takes ownership of `config`. `trace_cache` may be nullptr, and must outlive `evaluation`. */
[[nodiscard]] bool evaluation_load(Evaluation *evaluation, ConfigNode *config,
                                   TraceCache *trace_cache, Error *error);
/* Runs the loaded simulation and checks its promises. If `run_name` is not nullptr, also computes
 * the run's metrics, labelled with `run_name`. */
[[nodiscard]] bool evaluation_run(Evaluation *evaluation, const char *run_name, Error *error);
/* Loads and runs `config`, with no trace cache and no metrics. Takes ownership of `config`. */
[[nodiscard]] bool evaluate_scenario(Evaluation *evaluation, ConfigNode *config, Error *error);
void evaluation_clear(Evaluation *evaluation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Evaluation, evaluation_clear)
