/* Represents each Slurm account as a team of the scenario. `specified_teams` is the scenario's
 * `teams` map before any account was added to it, or nullptr. */
#pragma once

#include "policies/slurm/config/load_log.h"
#include "policies/slurm/config/site.h"

/* Adds a team for each account to the map `teams`, with the account's parent, share and GPU limit.
 * Keys that `teams` already has are preserved. Requires `site->overriding_qos`. */
void slurm_generate_teams(const SlurmSite *site, ConfigNode *teams);

/* Links the parsed teams of `scenario` and the accounts to each other, and derives the teams'
 * quotas unless the scenario specifies them. */
[[nodiscard]] bool slurm_link_teams(SlurmSite *site, LoadLog *log,
                                    const ConfigNode *specified_teams, Scenario *scenario);

/* Returns whether any team has one of the space-separated `keys`. */
bool slurm_any_team_has_key(const ConfigNode *specified_teams, const char *keys);
