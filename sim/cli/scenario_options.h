/* Builds a scenario's configuration tree from its file and the command-line options. The caller
 * owns each returned tree; nullptr means that `error` is set. */
#pragma once

#include "sim/cli/options.h"
#include "sim/config/tree/config_tree.h"

/* Returns a scalar for one path and a list for several. `paths` is nullptr-terminated. `option` is
 * the location reported in error messages. */
ConfigNode *paths_to_config(char *const *paths, const char *option);

/* Reads the scenario at `path`, or starts an empty one if `path` is nullptr. Applies every option
 * except --policy and --set policy.KEY. */
[[nodiscard]] ConfigNode *build_scenario_config(const CommandOptions *options, const char *path,
                                                Error *error);

/* Returns a copy of `scenario_config` with its policy replaced by `policy`, if not nullptr, and
 * then with --set policy.KEY applied. */
[[nodiscard]] ConfigNode *apply_policy_options(const CommandOptions *options,
                                               const ConfigNode *scenario_config,
                                               const char *policy, Error *error);

/* Combines build_scenario_config and apply_policy_options, for a `command` that takes the scenario
 * as its first operand and at most one --policy. */
[[nodiscard]] ConfigNode *build_single_run_config(const CommandOptions *options,
                                                  const char *command, Error *error);

/* Returns the file stem of `path` or, if `path` is nullptr, of the first --trace or --policy. Free
 * the result with g_free. */
char *get_run_name(const CommandOptions *options, const char *path);
