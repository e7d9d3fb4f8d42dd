/* Loads the switches or blocks that the TopologyPlugin uses to select nodes. */
#pragma once

#include "policies/slurm/config/node_table.h"
#include "policies/slurm/config/site.h"

typedef struct {
    ConfigNode *section; /* policy.slurm.topology, or nullptr */
    const ConfNodeTable *conf_nodes;
    const Cluster *cluster;
    const StringTable *node_names; /* parallel to the nodes of `cluster` */
    bool cluster_has_topology;     /* `cluster.topology` is set in the scenario's tree */
} SlurmTopologyInput;

[[nodiscard]] bool slurm_load_topology(SlurmSite *site, LoadLog *log,
                                       const SlurmTopologyInput *input);
