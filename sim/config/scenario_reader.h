/* Builds a Scenario from its configuration tree. The files in scenario/ parse the sections. */
#pragma once

#include "sim/config/settings.h"
#include "sim/model/scenario.h"

typedef struct TraceCache TraceCache;

typedef struct {
    bool allows_empty_trace;             /* accept a scenario with no jobs, which cannot be run */
    TraceCache *cache;                   /* nullptr: trace files are not cached */
    const struct LoadedModules *modules; /* from `modules`, for the family; or nullptr */

    /* The policy family sets the remaining fields. */
    bool keeps_cpu_jobs; /* retain jobs without GPUs, because they consume other resources */
    bool allows_overrun; /* silently raise each time limit to the job's duration */
    /* Optional. Called with `policy` after all jobs are loaded, and before `classes` and `teams`
     * are parsed. The callback may modify the jobs, including their teams and classes, and add
     * entries to `classes` and `teams` in `root`. */
    bool (*import_jobs)(void *policy, ConfigNode *root, Scenario *scenario, Error *error);
    void *policy;
} ScenarioOptions;

extern const Setting SCENARIO_SETTINGS[];

/* Parses all keys except `policy`, `site` and `modules`, which the policy family parses. Reads the
 * trace files, and inserts the defaults into `root`. Clear `scenario` even on failure. */
[[nodiscard]] bool scenario_parse(ConfigNode *root, ScenarioOptions options, Scenario *scenario,
                                  Error *error);

/* Parsers for the values of `timezone` and `seed`, for reading a trace without a scenario. */
[[nodiscard]] bool scenario_parse_timezone(const ConfigNode *value, Scenario *scenario,
                                           Error *error);
[[nodiscard]] bool scenario_parse_seed(const ConfigNode *value, Scenario *scenario, Error *error);
