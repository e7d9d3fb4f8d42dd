/* Parses a scenario's `policy` key into a StagedPolicy. */
#pragma once

#include "policies/plugin/loaded_module.h"
#include "policies/staged/staged_policy.h"

/* Fills the zero-initialised `policy`, and rewrites the key in `root` with every stage and default
 * explicit. `plugins` may be nullptr, and must outlive `policy`. The caller frees the display name
 * `*name`, and clears `policy` whether or not this succeeds. */
[[nodiscard]] bool staged_policy_parse(ConfigNode *root, const LoadedModules *plugins,
                                       StagedPolicy *policy, char **name, Error *error);
void staged_policy_clear(StagedPolicy *policy);
