/* Loads the PartitionName lines of slurm.conf. */
#pragma once

#include "policies/slurm/config/node_table.h"
#include "policies/slurm/config/site.h"

/* Also records each partition's nodes in `conf_nodes`. If slurm.conf has no partitions, the site
 * has the single partition "all". */
[[nodiscard]] bool slurm_load_partitions(SlurmSite *site, LoadLog *log, ConfNodeTable *conf_nodes);

/* Adds a partition with no nodes, and returns its index. If `record` is nullptr, the partition has
 * Slurm's defaults. */
int32_t slurm_add_partition(SlurmSite *site, LoadLog *log, const char *name,
                            const ConfigNode *record);
