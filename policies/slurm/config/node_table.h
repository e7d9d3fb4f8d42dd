/* The nodes that slurm.conf defines, called conf nodes. Conf nodes are distinct from the nodes of
 * the scenario's cluster, which may have other names and has its own indices. */
#pragma once

#include "policies/slurm/config/load_log.h"
#include "policies/slurm/slurm_config.h"

typedef enum { CONF_NODE_UP, CONF_NODE_DOWN, CONF_NODE_FUTURE } ConfNodeState;

/* The hardware that one NodeName line specifies, like Slurm's config_record_t. */
typedef struct {
    const ConfigNode *record;
    SlurmNode node;
    int32_t gpus;
    const char *gpu_type; /* interned, in lower case; or nullptr */
} NodeConfigRecord;

typedef struct {
    int32_t config_index; /* into ConfNodeTable.configs */
    ConfNodeState state;  /* DRAIN and FAIL count as DOWN */
} ConfNode;

typedef struct {
    ARRAY(NodeConfigRecord) configs;
    ARRAY(ConfNode) nodes; /* in Slurm's order, which is by name */
    StringTable names;     /* parallel to `nodes` */
    /* By partition of slurm.conf: its conf nodes. Filled by slurm_load_partitions. */
    ARRAY(IndexArray) partition_nodes;
} ConfNodeTable;

/* Loads the NodeName and DownNodes lines. */
[[nodiscard]] bool conf_node_table_load(ConfNodeTable *table, LoadLog *log, const ConfigNode *conf);
void conf_node_table_clear(ConfNodeTable *table);

/* Returns the conf nodes, in ascending order, that the scalar `hostlist` selects by host name,
 * NodeSet or ALL. `hostlist` may be nullptr. The caller frees the array. */
IndexArray conf_node_table_select(const ConfNodeTable *table, LoadLog *log, const ConfigNode *conf,
                                  const ConfigNode *hostlist);
/* Returns the conf node that additional nodes should copy: the last of `nodes` that has GPUs, or
 * else the last of `nodes`. Returns NONE if `nodes` is empty. */
int32_t conf_node_table_choose_template(const ConfNodeTable *table, const IndexArray *nodes);

const NodeConfigRecord *conf_node_table_get_config(const ConfNodeTable *table, int32_t node);
/* Returns the conf nodes of `partition`. The result is empty if slurm.conf does not define the
 * partition. */
const IndexArray *conf_node_table_get_partition_nodes(const ConfNodeTable *table,
                                                      int32_t partition);
