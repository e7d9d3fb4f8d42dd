/* The family of policies in which one loaded module is the complete scheduler:
 * `policy: {scheduler: {NAME: {SETTINGS}}}`. */
#pragma once

#include "policies/family.h"

extern const PolicyFamily PLUGIN_FAMILY;

/* Rewrites `{preset: NAME}` in `policy` as `{scheduler: NAME}` if NAME is a key under `modules` in
 * the scenario tree `root`. `policy` may be nullptr. */
void plugin_expand_policy(const ConfigNode *root, ConfigNode *policy);
