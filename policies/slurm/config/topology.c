#include "policies/slurm/config/topology.h"

#include "policies/slurm/config/index_set.h"
#include "policies/slurm/config/record_values.h"
#include "policies/slurm/parser/token_list.h"
#include "sim/config/topology/topology_graph.h"
#include "sim/util/units.h"

static TopologyKind get_topology_kind(LoadLog *log, const ConfigNode *conf)
{
    /* The values of TopologyKind, then aliases of topology/none, then unmodelled plugins. */
    static const char PLUGINS[] =
        "topology/none topology/tree topology/block topology/default topology/flat "
        "topology/3d_torus topology/hypercube topology/node_rank topology/ring";
    const ConfigNode *plugin_setting = config_get(conf, "TopologyPlugin");
    int plugin_index = slurm_get_choice(log, conf, "TopologyPlugin", TOPOLOGY_NONE, PLUGINS);
    if (plugin_setting && plugin_index > token_list_find(PLUGINS, "topology/flat"))
        load_log_add_unmodelled_setting(log, plugin_setting->location, plugin_setting->text,
                                        "node selection ignores topology");
    return plugin_index > TOPOLOGY_BLOCK ? TOPOLOGY_NONE : (TopologyKind)plugin_index;
}

static void ensure_switch_count(SlurmTopology *topology, int32_t switch_count)
{
    while (topology->switches.count < switch_count)
        ARRAY_PUSH(topology->switches, ((SwitchRecord){.parent = NONE}));
}

static int compare_switch_links(const void *left, const void *right)
{
    const SwitchLink *left_link = left, *right_link = right;
    return left_link->level != right_link->level
               ? left_link->level - right_link->level
               : left_link->source_switch - right_link->source_switch;
}

/* Sets each switch's parent and level, and propagates the leaves' nodes to all their ancestors. */
static void build_switch_tree(SlurmTopology *topology, LoadLog *log, TopologyGraph *graph)
{
    SwitchRecord *switches = topology->switches.data;
    FOR_EACH (link, graph->switch_links)
        if (switches[link->target_switch].parent == NONE)
            switches[link->target_switch].parent = link->source_switch;
    if (graph->switch_links.count > 0)
        qsort(graph->switch_links.data, graph->switch_links.count, sizeof(SwitchLink),
              compare_switch_links);
    int64_t membership_count = 0;
    FOR_EACH (link, graph->switch_links) {
        SwitchRecord *parent = &switches[link->source_switch];
        membership_count += switches[link->target_switch].nodes.count;
        if (membership_count > MAX_NODE_MEMBERSHIPS) {
            load_log_set_error(log, (FileLocation){graph->file, 0},
                               "total node count over all switches exceeds the maximum of %s",
                               format_count(MAX_NODE_MEMBERSHIPS).text);
            return;
        }
        parent->level = link->level;
        FOR_EACH (node, switches[link->target_switch].nodes)
            ARRAY_PUSH(parent->nodes, *node);
        bool is_last_child = link + 1 == link_end || link[1].source_switch != link->source_switch;
        if (is_last_child)
            index_set_normalize(&parent->nodes);
    }
}

/* The default BlockSizes: the size of the smallest block, doubled repeatedly up to the total block
 * count. Empty blocks are counted, because they determine the alignment of later blocks. */
static void set_default_block_sizes(SlurmTopology *topology)
{
    int32_t base_size = MAX_NODES;
    FOR_EACH (block, topology->switches)
        if (block->nodes.count > 0)
            base_size = MIN(base_size, block->nodes.count);
    for (int64_t block_count = 1;
         block_count <= topology->switches.count && base_size * block_count <= MAX_NODES;
         block_count *= 2)
        ARRAY_PUSH(topology->block_sizes, (int32_t)(base_size * block_count));
}

static void set_block_sizes(SlurmTopology *topology, LoadLog *log, const IndexArray *block_sizes,
                            FileLocation location)
{
    if (block_sizes->count == 0)
        set_default_block_sizes(topology);
    FOR_EACH (block_size, *block_sizes) {
        int32_t block_count = *block_size / block_sizes->data[0];
        if (block_count & (block_count - 1))
            load_log_set_error(
                log, location,
                "each BlockSizes value must be a power-of-two multiple of the first (%d), not %d",
                block_sizes->data[0], *block_size);
        ARRAY_PUSH(topology->block_sizes, *block_size);
    }
}

static int32_t count_common_hosts(const TopologyGraph *graph, const StringTable *names)
{
    int32_t host_count = 0;
    FOR_EACH (host, graph->hosts.strings)
        host_count += string_table_find(names, *host) != NONE;
    return host_count;
}

static void validate_graph(const SlurmSite *site, LoadLog *log, const SlurmTopologyInput *input,
                           const TopologyGraph *graph)
{
    FileLocation location = input->section->location;
    int32_t unknown_host_count =
        graph->hosts.strings.count - count_common_hosts(graph, &input->conf_nodes->names);
    int32_t unconnected_node_count =
        input->node_names->strings.count - count_common_hosts(graph, input->node_names);
    if (unknown_host_count > 0 && site->sources.provides_nodes)
        scenario_add_warning(&log->diagnostics, "topology-unknown-nodes", location,
                             "the topology includes nodes that slurm.conf does not define (count: "
                             "%s); Slurm ignores them",
                             format_count(unknown_host_count).text);
    if (unconnected_node_count > 0)
        scenario_add_assumption(&log->diagnostics, "topology",
                                "Nodes missing from the topology (count: %s) are assigned to "
                                "additional leaves, each the size of the largest leaf.",
                                format_count(unconnected_node_count).text);
    if (graph->has_blocks != (site->config.topology.kind == TOPOLOGY_BLOCK))
        load_log_set_error(log, location, "the topology defines %s, but TopologyPlugin is %s",
                           graph->has_blocks ? "blocks" : "switches",
                           config_get_text(site->sources.conf, "TopologyPlugin"));
}

static void build_from_graph(SlurmTopology *topology, LoadLog *log, const SlurmTopologyInput *input,
                             TopologyGraph *graph)
{
    /* If the specified blocks contain none of the cluster's nodes, they are discarded. The
     * discarded blocks only determine the size of the blocks that topology_graph_finalize appends.
     */
    int32_t first_switch = graph->has_blocks && count_common_hosts(graph, input->node_names) == 0
                               ? graph->switches.strings.count
                               : 0;
    if (!LOAD_LOG_CALL(log, topology_graph_finalize, graph, input->cluster->nodes.data,
                       input->cluster->nodes.count))
        return;
    ensure_switch_count(topology, graph->switches.strings.count - first_switch);
    FOR_EACH (link, graph->host_links) {
        int32_t node = string_table_find(input->node_names, graph->hosts.strings.data[link->host]);
        if (node != NONE)
            ARRAY_PUSH(topology->switches.data[link->leaf - first_switch].nodes, node);
    }
    FOR_EACH (leaf, topology->switches)
        index_set_normalize(&leaf->nodes);
    if (graph->has_blocks)
        set_block_sizes(topology, log, &graph->block_sizes,
                        config_get_location(input->section, "BlockSizes", nullptr));
    else
        build_switch_tree(topology, log, graph);
}

/* Uses the leaf switches of `cluster` as the blocks, or as the children of a single root switch. */
static void build_from_cluster(SlurmTopology *topology, LoadLog *log, const Cluster *cluster)
{
    for (int32_t node = 0; node < cluster->nodes.count; node++) {
        int32_t leaf = cluster->nodes.data[node].switches[0];
        ensure_switch_count(topology, leaf + 1);
        ARRAY_PUSH(topology->switches.data[leaf].nodes, node);
    }
    scenario_add_assumption(
        &log->diagnostics, "topology",
        "Slurm's topology consists of the leaves of the scenario's cluster, all interconnected.");
    if (topology->kind == TOPOLOGY_BLOCK) {
        set_default_block_sizes(topology);
        return;
    }
    SwitchRecord root = {.level = 1, .parent = NONE};
    for (int32_t node = 0; node < cluster->nodes.count; node++)
        ARRAY_PUSH(root.nodes, node);
    FOR_EACH (leaf, topology->switches)
        leaf->parent = topology->switches.count;
    ARRAY_PUSH(topology->switches, root);
}

bool slurm_load_topology(SlurmSite *site, LoadLog *log, const SlurmTopologyInput *input)
{
    SlurmTopology *topology = &site->config.topology;
    topology->kind = get_topology_kind(log, site->sources.conf);
    g_auto(TopologyGraph) graph = {};
    if (input->section && !LOAD_LOG_CALL(log, topology_graph_read_config, input->section, &graph))
        return false;
    if (topology->kind == TOPOLOGY_NONE) {
        if (input->section)
            scenario_add_warning(&log->diagnostics, "topology-unused", input->section->location,
                                 "Slurm ignores the topology unless TopologyPlugin is "
                                 "topology/tree or topology/block");
    } else if (input->section && (site->sources.provides_topology ||
                                  count_common_hosts(&graph, input->node_names) > 0)) {
        validate_graph(site, log, input, &graph);
        build_from_graph(topology, log, input, &graph);
    } else if (input->cluster->fabric.slows_jobs || input->cluster_has_topology) {
        build_from_cluster(topology, log, input->cluster);
    } else {
        topology->kind = TOPOLOGY_NONE;
        scenario_add_unmodelled_setting(
            &log->diagnostics, config_get_location(site->sources.conf, "TopologyPlugin", nullptr),
            "TopologyPlugin is set, but no topology.conf is specified: node selection ignores "
            "topology.");
    }
    return !log->has_failed;
}
