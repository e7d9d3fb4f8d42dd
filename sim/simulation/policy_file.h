/* Selects the family of a scenario's policy, and resolves a policy that is a path to a YAML file.
 */
#pragma once

#include "policies/family.h"

/* Returns the first family that matches the key `policy` of `root`, or nullptr on error, such as an
 * unknown preset name.
 *
 * If the policy is the path of a regular file, sets `*file`. If that file's policy is not of
 * DEFAULT_FAMILY, which reads policy files itself, it replaces the policy in `root`, with the other
 * keys under `policy` applied as overrides. `*name` is then set to the file's name without its
 * extension, and the caller frees it. */
[[nodiscard]] const PolicyFamily *resolve_policy_family(ConfigNode *root, char **name,
                                                        InputFile *file, Error *error);
