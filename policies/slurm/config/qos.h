/* Loads the QOS table. */
#pragma once

#include "policies/slurm/config/load_log.h"
#include "policies/slurm/config/site.h"

/* `records` is the map policy.slurm.qos. If it is empty, the site has the single QOS "normal". */
[[nodiscard]] bool slurm_load_qos_table(SlurmSite *site, LoadLog *log, const ConfigNode *records);

/* Adds a QOS and returns its index. If `record` is nullptr, the QOS has Slurm's defaults. */
int32_t slurm_add_qos(SlurmSite *site, LoadLog *log, const char *name, const ConfigNode *record);
/* Returns the index of the QOS `name`. An unknown QOS is added with the defaults, because the
 * associations may have been exported after the QOS table, or without a QOS table. */
int32_t slurm_find_or_add_qos(SlurmSite *site, LoadLog *log, const char *name,
                              FileLocation location);
/* Applies the scalar `value` to `qos_list`: "a,b" replaces the list, and "+a,-b" edits it. */
void slurm_update_qos_list(SlurmSite *site, LoadLog *log, const ConfigNode *value,
                           IndexArray *qos_list);
