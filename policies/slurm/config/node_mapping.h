/* Maps the scenario's nodes to conf nodes by name. A node that slurm.conf does not list copies its
 * hardware and its partitions from similar conf nodes. */
#pragma once

#include "policies/slurm/config/node_table.h"
#include "policies/slurm/config/site.h"

/* Fills the nodes of `site` and of its partitions. `node_names` is parallel to the nodes of
 * `cluster`. */
[[nodiscard]] bool slurm_map_cluster_nodes(SlurmSite *site, LoadLog *log,
                                           const ConfNodeTable *conf_nodes, const Cluster *cluster,
                                           const StringTable *node_names);
/* Adds to `scenario` a permanent drain of the nodes that slurm.conf marks as down or drained. */
void slurm_drain_down_nodes(const ConfNodeTable *conf_nodes, Scenario *scenario);
