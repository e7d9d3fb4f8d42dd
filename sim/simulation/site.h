/* A scenario's `site`: a policy, such as Kueue manifests or a Slurm configuration, that supplies
 * the cluster and the teams while another policy schedules the jobs. */
#pragma once

#include "sim/config/tree/config_tree.h"

/* Returns whether the file or directory at `path` holds a policy that can be a site. */
bool is_site_path(const char *path);
/* Makes `policy`, which may be nullptr, the site of the scenario tree `root` if it can be a site.
 * Does nothing if `root` already has a site, or specifies both its teams and its nodes. */
void site_set_default(ConfigNode *root, const ConfigNode *policy);
/* Returns whether the key path `keys` addresses the configuration files of `policy`, as
 * policy.slurm.conf does for a Slurm policy. `policy` may be nullptr. */
bool site_is_override_applicable(char *const *keys, const ConfigNode *policy);
/* Like config_set_at_path, but a policy that is replaced is first passed to site_set_default, and
 * a key path under `policy` that applies only to the site is redirected to `site`. */
[[nodiscard]] bool site_set_at_path(ConfigNode *root, char *const *keys, ConfigNode *value,
                                    Error *error);
