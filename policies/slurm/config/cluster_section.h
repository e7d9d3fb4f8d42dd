/* Generates the nodes and the topology of the scenario's `cluster` section from the site's files,
 * unless the scenario specifies them. `root` is the scenario's tree. */
#pragma once

#include "policies/slurm/config/node_table.h"
#include "policies/slurm/config/site.h"

/* `tree` is the value of `policy.slurm`. Sets the `provides_*` flags of `site`. */
[[nodiscard]] bool slurm_generate_cluster_section(SlurmSite *site, LoadLog *log,
                                                  const ConfNodeTable *conf_nodes,
                                                  const ConfigNode *tree, ConfigNode *root);
/* Removes the generated keys once the scenario is parsed, so that the tree that a result stores
 * has one definition of each node. */
void slurm_restore_cluster_section(const SiteSources *sources, ConfigNode *root);
