/* The cluster's hardware: nodes, grouped into pools and zones, under a tree of switches. */
#pragma once

#include "sim/util/array.h"
#include "sim/util/sim_time.h"

constexpr int MAX_NODES = 1000000;
constexpr int MAX_POOLS = 1000;
constexpr int MAX_SWITCH_LEVELS = 4;
/* The range of a node's CPUs, and of its memory in GiB. Both must fit in Resources. */
constexpr double MIN_CPUS_OR_GIB = 0.001;
constexpr int MAX_CPUS_OR_GIB = 2000000;

/* A node's capacity, or a request for part of that capacity. A resource that a pool does not
 * constrain is 0, both in its node size and in every allocation on its nodes. */
typedef struct {
    int32_t gpus, millicpus, memory_mib;
} Resources;

/* The `gpu_type` that, as in Slurm's `Gres=gpu:8`, denotes GPUs without a type. */
constexpr char UNTYPED_GPU[] = "gpu";

/* A set of identical nodes. */
typedef struct {
    char *name;
    char *gpu_type;  /* in lower case */
    bool is_untyped; /* `gpu_type` is only a label; see pool_accepts_job_gpu_type */
    double speed;    /* work rate, relative to the hardware on which the trace was recorded */
    Resources node_size;
} Pool;

typedef struct {
    char *name;
    int32_t pool; /* index in Cluster.pools */
    int32_t zone; /* index in Cluster.zones */
    /* By level, leaf first: the index of the node's switch within that level. Nodes that share a
     * switch also share all its ancestors. Nodes that differ at the top level are disconnected. */
    int32_t switches[MAX_SWITCH_LEVELS];
    Millis join_time; /* 0, unless an event adds the node during the run */
} Node;

/* The nodes that have the same pool and owner and are connected. A job never spans zones. */
typedef struct {
    int32_t pool;
    int32_t owner;    /* the team with exclusive use of the zone, or NONE */
    IndexArray nodes; /* ascending */
    int32_t max_nodes_per_switch[MAX_SWITCH_LEVELS]; /* by level; counts only this zone's nodes */
} Zone;

/* The interconnect. */
typedef struct {
    bool slows_jobs; /* if false, the topology affects placement but not durations */
    /* By level: the oversubscription ratio for traffic through a switch. It is 1 at the leaves. */
    double oversubscription[MAX_SWITCH_LEVELS];
    double nvlink_gb_s; /* all-reduce bandwidth within a node */
    double port_gb_s;   /* all-reduce bandwidth of one GPU's InfiniBand port */
} Fabric;

/* Storage bandwidth, for checkpoints that are specified by size. INFINITY means unlimited. */
typedef struct {
    double write_gb_s, read_gb_s;           /* aggregate, shared by all jobs */
    double node_write_gb_s, node_read_gb_s; /* per node */
} Storage;

/* Random node failures. Failures replayed from a log are OutageEvents instead. */
typedef struct {
    double per_1000_node_days; /* 0: no failures */
    Millis repair_median;
    double repair_sigma; /* of the lognormal repair time; 0: constant */
} FailureModel;

typedef struct {
    ARRAY(Pool) pools;
    ARRAY(Node) nodes;
    ARRAY(Zone) zones;
    int64_t gpus; /* total, including nodes that join during the run */
    /* The nodes are synthesized from quotas, and the policy may overcommit them temporarily. */
    bool is_nominal;
    Fabric fabric;
    Storage storage;
    FailureModel failures;
} Cluster;

static inline Resources cluster_get_node_size(const Cluster *cluster, int32_t node)
{
    return cluster->pools.data[cluster->nodes.data[node].pool].node_size;
}

/* Returns the node size to assume for a job that has not been placed: that of the first pool with
 * GPUs. The result has at least one GPU. */
static inline Resources cluster_get_default_node_size(const Cluster *cluster)
{
    FOR_EACH (pool, cluster->pools)
        if (pool->node_size.gpus > 0)
            return pool->node_size;
    return (Resources){.gpus = 1};
}

/* Returns the index of `node` in its zone's Zone.nodes. */
static inline int32_t cluster_get_index_in_zone(const Cluster *cluster, int32_t node)
{
    const IndexArray *nodes = &cluster->zones.data[cluster->nodes.data[node].zone].nodes;
    return LOWER_BOUND(i, 0, nodes->count - 1, nodes->data[i] < node);
}
