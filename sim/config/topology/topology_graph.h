/* The hosts, switches and links of a network topology. */
#pragma once

#include "sim/config/name_matcher.h"
#include "sim/config/tree/config_tree.h"
#include "sim/model/cluster.h"
#include "sim/util/string_table.h"

constexpr int MAX_TOPOLOGY_LINKS = 4000000;

typedef struct {
    int32_t host, leaf; /* indices in TopologyGraph.hosts and TopologyGraph.switches */
    long line;          /* in the topology file */
} HostLink;

typedef struct {
    int32_t source_switch, target_switch; /* indices in TopologyGraph.switches */
    int32_t level; /* of the higher switch; at least 1, since leaves are at level 0 */
} SwitchLink;

typedef struct {
    const char *file; /* interned */
    StringTable hosts, switches;
    ARRAY(HostLink) host_links;
    ARRAY(SwitchLink) switch_links;
    StringTable non_compute_hosts; /* omitted from `hosts`, because their link count is at most
                                      half the median */
    bool has_blocks;               /* the leaves are Slurm's base blocks */
    IndexArray block_sizes;        /* the value of BlockSizes */
} TopologyGraph;

/* The user's overrides for the hosts of a file. Either table may be empty. */
typedef struct {
    NameMatcher *required_hosts; /* compute nodes, regardless of their link counts */
    NameMatcher *ignored_hosts;  /* not part of the cluster */
} HostFilter;

/* Parses a topology.conf in tree form: {SwitchName: {s1: {Nodes: ...}}}. Switches are indexed in
 * input order. Clear `graph` even on failure. */
[[nodiscard]] bool topology_graph_read_config(ConfigNode *tree, TopologyGraph *graph, Error *error);
void topology_graph_clear(TopologyGraph *graph);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TopologyGraph, topology_graph_clear)

/* Renames each host of `graph` to the node name that `node_matcher` finds for it, if any. */
void topology_graph_rename_hosts(TopologyGraph *graph, NameMatcher *node_matcher);

/* Adds the `nodes` that `graph` lacks, on new leaves. The new leaves have the size of the largest
 * leaf, and the same parent as the last leaf. */
[[nodiscard]] bool topology_graph_finalize(TopologyGraph *graph, const Node *nodes,
                                           int32_t node_count, Error *error);

/* Fills Node.switches for `nodes`, whose names must all be in `graph->hosts`. Leaves that share a
 * host count as one leaf, and switches connected by links up to a level count as one switch at that
 * level. */
[[nodiscard]] bool topology_graph_assign_switches(const TopologyGraph *graph, Node *nodes,
                                                  int32_t node_count, Error *error);
