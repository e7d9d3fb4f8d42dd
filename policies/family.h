/* The interface of a policy family, such as the staged policies or Slurm. No code outside a family
 * tests which family is in use.
 *
 * In every function, `self` is the family's state and `root` is the scenario's tree. */
#pragma once

#include "sim/config/scenario_reader.h"
#include "sim/config/settings.h"
#include "sim/config/tree/edit.h"
#include "sim/model/fix_suggestion.h"
#include "sim/model/record.h"

struct LoadedModule;

typedef ARRAY(Setting) SettingList;

/* A key under `policy` whose value selects a module, either by name or as {name: settings}. */
typedef struct {
    const char *key;
    /* The built-in modules, of which the first is the default. In each element, `key` is the name
     * of the module and `keys` is its table of settings, or nullptr. */
    SettingList modules;
} StageDescription;

typedef ARRAY(StageDescription) StageDescriptions;

/* Builds the family's state from the scenario's `policy` key. */
typedef struct {
    /* The size of the state, which is zero-initialised. */
    size_t state_size;
    /* Optional. The preset names, null-terminated, for suggestions after a misspelling. */
    const char *const *names;
    /* Optional. The shorthands of the family's keys under `policy`, which --set must expand. */
    const ConfigShorthand *shorthands;
    /* Returns the family's section of --help. Free it with g_free. */
    char *(*format_help)();
    /* Optional. Returns whether a built-in stage has `name`, which a plugin may then not use. */
    bool (*has_stage_named)(const char *name);
    /* Only for the family that runs plugins as stages. Returns the help text of `module`, or
     * nullptr on error. Free it with g_free. */
    char *(*format_plugin_help)(const struct LoadedModule *module, Error *error);
    /* Returns whether `policy` belongs to this family. `policy` is a map, or nullptr if the
     * scenario has none; a bare name or path is under the key `preset`. */
    bool (*matches)(const ConfigNode *policy);
    /* Optional. Appends the keys that the schema allows under `policy`. */
    void (*list_keys)(SettingList *keys);
    /* Optional. Appends the keys that select modules. The caller frees each `modules` array. */
    void (*list_stages)(StageDescriptions *stages);

    /* Called before the rest of the scenario is parsed. Expands the policy in `root`, and may add
     * teams or a cluster to it and set `options`. The caller frees the display name `*name`. */
    bool (*read)(void *self, ConfigNode *root, ScenarioOptions *options, char **name, Error *error);
    /* Optional. Called after the scenario is parsed, to validate the policy against it and to add
     * the policy's input files, assumptions and unmodelled settings. */
    bool (*prepare)(void *self, const ConfigNode *root, Scenario *scenario, Error *error);
    /* Only for a family that supplies teams or a cluster. Called instead of `prepare` when this
     * policy is the scenario's `site` and another policy schedules. */
    void (*provide_site)(void *self, Scenario *scenario);
    /* Optional. Called whether or not `read` succeeded. */
    void (*clear)(void *self);
} PolicyParser;

/* Static and post-run analysis of a policy. Every function is optional. The fifo policy supplies
 * the default for implied promises, lint warnings and get_team_max_gpus. */
typedef struct {
    /* Adds the promises that the policy and the scenario's limits imply. */
    void (*derive_implied_promises)(const void *self, const ConfigNode *root, Scenario *scenario);
    /* Adds warnings for the problems that can be detected without a run. */
    void (*lint_scenario)(const void *self, const ConfigNode *root, Scenario *scenario);
    /* Returns the maximum GPUs that `team` can hold, given its nodes, its ceilings and the policy.
     */
    int32_t (*get_team_max_gpus)(const void *self, const Scenario *scenario, int32_t team);

    /* For `check`: returns a map of scalars or nulls that describes `team`; or nullptr. */
    ConfigNode *(*describe_team)(const void *self, int32_t team);
    /* For `check`: returns a map of tables, each of which maps row names to maps of scalars. */
    ConfigNode *(*describe_policy)(const void *self);
    /* For `verify`: adds the policy's own trace columns to the generated row `job`. `rank` is the
     * priority rank of the job's class, from 0 (lowest) to 1 (highest). */
    void (*add_job_columns)(const void *self, const Scenario *scenario, int32_t team, double rank,
                            ConfigNode *job);

    /* Adds the warnings and assumptions that follow from a completed run. */
    bool (*report_run)(const void *self, const Record *record, Scenario *scenario, Error *error);
    /* Appends changes that might fix the promise that `record` broke, in descending order of
     * likelihood and ascending order of impact. */
    void (*suggest_fixes)(const void *self, const Scenario *scenario, const Record *record,
                          const Promise *promise, const PromiseResult *promise_result,
                          FixSuggestions *suggestions);
} PolicyDiagnostics;

typedef struct {
    PolicyParser parser;
    /* Simulates `scenario` into `record`. `traced_job` is the job whose wait reasons are recorded,
     * or NONE. */
    bool (*run)(const void *self, const Scenario *scenario, JobId traced_job, Record *record,
                Error *error);
    /* Whether the policy also applies to a team's dedicated cluster. If false, that cluster uses
     * fifo. */
    bool supports_dedicated_cluster;
    PolicyDiagnostics diagnostics;
} PolicyFamily;
