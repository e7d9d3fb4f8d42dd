/* Loads the tree of associations: the accounts, and the users in each. */
#pragma once

#include "policies/slurm/config/load_log.h"
#include "policies/slurm/config/site.h"

/* The users that the site's files list. */
typedef struct {
    StringTable names;           /* in lower case */
    IndexArray default_accounts; /* parallel to `names`: the DefaultAccount's association */
} SlurmUserTable;

void slurm_user_table_clear(SlurmUserTable *users);

/* `accounts` is the map policy.slurm.accounts. The root account and its user root always exist. */
[[nodiscard]] bool slurm_load_associations(SlurmSite *site, LoadLog *log,
                                           const ConfigNode *accounts, SlurmUserTable *users);

/* Adds an association under `parent` and returns its index, or 0 after an error. If `record` is
 * nullptr, the association has Slurm's defaults. */
int32_t slurm_add_association(SlurmSite *site, LoadLog *log, int32_t parent, const char *name,
                              bool is_user, const ConfigNode *record);

/* Returns the number of Slurm shares that correspond to a team's `share` of 1. Slurm's shares are
 * integers and a team's `share` may be fractional, so the shares of generated accounts are
 * scaled. */
int slurm_get_share_scale(const SiteSources *sources);
