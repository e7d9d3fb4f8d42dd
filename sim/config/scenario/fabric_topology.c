#include "sim/config/scenario/fabric_topology.h"

#include "sim/config/scenario/nodes.h"
#include "sim/config/topology/topology_file.h"
#include "sim/util/units.h"

static bool check_hosts_match_nodes(ScenarioParser *parser, const TopologyGraph *graph,
                                    FileLocation location)
{
    FOR_EACH (link, graph->host_links) {
        const char *host = graph->hosts.strings.data[link->host];
        if (string_table_find(&parser->node_names, host) == NONE)
            return set_input_error(parser->error, (FileLocation){graph->file, link->line},
                                   "unknown node '%s'; add it to cluster.names or fabric.ignore, "
                                   "or omit `nodes` to use the hosts in this file",
                                   host);
    }
    FOR_EACH (name, parser->node_names.strings)
        if (string_table_find(&graph->hosts, *name) == NONE)
            return set_input_error(parser->error, location,
                                   "node '%s' is not connected to any switch in %s", *name,
                                   graph->file);
    return true;
}

static void add_topology_diagnostics(Scenario *scenario, const TopologyGraph *graph)
{
    if (graph->non_compute_hosts.strings.count > 0) {
        g_autofree char *name_list = format_name_list(&graph->non_compute_hosts, 0);
        scenario_add_assumption(
            scenario, "topology",
            "Hosts with at most half the median link count are not compute nodes: %s.", name_list);
    }
    int32_t fabric_count = 0;
    FOR_EACH (node, scenario->cluster.nodes)
        fabric_count = MAX(fabric_count, node->switches[MAX_SWITCH_LEVELS - 1] + 1);
    if (fabric_count > 1)
        scenario_add_warning(
            scenario, "fabrics-not-joined", (FileLocation){graph->file, 0},
            "the topology has %s disconnected fabrics; a job cannot span more than one",
            format_count(fabric_count).text);
}

static bool apply_topology(ScenarioParser *parser, const TopologyGraph *graph)
{
    Cluster *cluster = &parser->scenario->cluster;
    if (!topology_graph_assign_switches(graph, cluster->nodes.data, cluster->nodes.count,
                                        parser->error))
        return false;
    parser->fabric_layout.topology_node_count = cluster->nodes.count;
    add_topology_diagnostics(parser->scenario, graph);
    return true;
}

bool fabric_apply_topology_file(ScenarioParser *parser, const ConfigNode *file,
                                const ConfigNode *ignore_list)
{
    Cluster *cluster = &parser->scenario->cluster;
    g_auto(StringTable) ignored_hosts = {};
    if (ignore_list && !config_expand_hostlists(ignore_list, &ignored_hosts, parser->error))
        return false;
    g_autofree char *path = config_resolve_path(file), *text = parser_read_input_file(parser, file);
    g_auto(TopologyGraph) graph = {};
    g_auto(NameMatcher) ignored_matcher = {.names = &ignored_hosts, .matches_hosts = true};
    HostFilter filter = {.required_hosts = &parser->node_matcher,
                         .ignored_hosts = &ignored_matcher};
    if (!text || !topology_file_parse(text, path, filter, &graph, parser->error))
        return false;
    topology_graph_rename_hosts(&graph, &parser->node_matcher);
    if (cluster->nodes.count == 0 && cluster->pools.count == 1
            ? !cluster_add_named_nodes(parser, 0, &graph.hosts, file->location)
            : !check_hosts_match_nodes(parser, &graph, file->location))
        return false;
    return apply_topology(parser, &graph);
}

bool fabric_apply_inline_topology(ScenarioParser *parser, ConfigNode *topology)
{
    const Cluster *cluster = &parser->scenario->cluster;
    g_auto(TopologyGraph) graph = {};
    if (!topology_graph_read_config(topology, &graph, parser->error))
        return false;
    topology_graph_rename_hosts(&graph, &parser->node_matcher);
    return topology_graph_finalize(&graph, cluster->nodes.data, cluster->nodes.count,
                                   parser->error) &&
           apply_topology(parser, &graph);
}
