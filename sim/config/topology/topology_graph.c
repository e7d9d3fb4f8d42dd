#include "sim/config/topology/topology_graph.h"

void topology_graph_clear(TopologyGraph *graph)
{
    string_table_clear(&graph->hosts);
    string_table_clear(&graph->switches);
    string_table_clear(&graph->non_compute_hosts);
    ARRAY_FREE(graph->host_links);
    ARRAY_FREE(graph->switch_links);
    ARRAY_FREE(graph->block_sizes);
}

void topology_graph_rename_hosts(TopologyGraph *graph, NameMatcher *node_matcher)
{
    g_auto(StringTable) old_hosts = graph->hosts;
    graph->hosts = (StringTable){};
    FOR_EACH (link, graph->host_links) {
        const char *name = old_hosts.strings.data[link->host];
        int32_t node = name_matcher_find(node_matcher, name);
        link->host = string_table_intern(
            &graph->hosts, node == NONE ? name : node_matcher->names->strings.data[node]);
    }
}

static int32_t get_max_leaf_size(const TopologyGraph *graph)
{
    int32_t max_size = 1, leaf_size = 0;
    FOR_EACH (link, graph->host_links) {
        leaf_size =
            link > graph->host_links.data && link[-1].leaf == link->leaf ? leaf_size + 1 : 1;
        max_size = MAX(max_size, leaf_size);
    }
    return max_size;
}

/* The generated name contains a space, so it cannot collide with a name from a file. */
static int32_t add_switch(TopologyGraph *graph)
{
    g_autofree char *name = g_strdup_printf("added %d", graph->switches.strings.count);
    return string_table_intern(&graph->switches, name);
}

/* Sets `*uplink` to the link above the last leaf, adding a spine if that leaf has no parent.
 * Returns false when out of memory. */
static bool ensure_last_uplink(TopologyGraph *graph, SwitchLink *uplink)
{
    int32_t leaf = graph->host_links.data[graph->host_links.count - 1].leaf;
    *uplink = (SwitchLink){leaf, leaf, MAX_SWITCH_LEVELS - 1};
    if (graph->has_blocks)
        return true;
    FOR_EACH (link, graph->switch_links)
        if (link->target_switch == leaf) {
            *uplink = *link;
            return true;
        }
    *uplink = (SwitchLink){add_switch(graph), leaf, 1};
    return ARRAY_TRY_PUSH(graph->switch_links, *uplink);
}

bool topology_graph_finalize(TopologyGraph *graph, const Node *nodes, int32_t node_count,
                             Error *error)
{
    if (graph->host_links.count == 0)
        return set_input_error(error, (FileLocation){graph->file, 0}, "the topology has no nodes");
    int32_t leaf_size = get_max_leaf_size(graph), added_count = 0;
    SwitchLink uplink = {};
    for (const Node *node = nodes; node < nodes + node_count; node++) {
        if (string_table_find(&graph->hosts, node->name) != NONE)
            continue;
        if (added_count == 0 && !ensure_last_uplink(graph, &uplink))
            return set_out_of_memory_error(error);
        if (added_count++ % leaf_size == 0) {
            uplink.target_switch = add_switch(graph);
            if (!ARRAY_TRY_PUSH(graph->switch_links, uplink))
                return set_out_of_memory_error(error);
        }
        HostLink host_link = {string_table_intern(&graph->hosts, node->name), uplink.target_switch,
                              0};
        if (!ARRAY_TRY_PUSH(graph->host_links, host_link))
            return set_out_of_memory_error(error);
    }
    return true;
}

/* Union-find with path halving. In `parents`, the root of a set is its own parent. */
static int32_t find_set(int32_t *parents, int32_t member)
{
    while (parents[member] != member)
        member = parents[member] = parents[parents[member]];
    return member;
}

static void union_sets(int32_t *parents, int32_t left_member, int32_t right_member)
{
    int32_t root = find_set(parents, left_member);
    parents[root] = find_set(parents, right_member);
}

bool topology_graph_assign_switches(const TopologyGraph *graph, Node *nodes, int32_t node_count,
                                    Error *error)
{
    int32_t switch_count = graph->switches.strings.count;
    g_autofree int32_t *parents = TRY_NEW(int32_t, switch_count);
    g_autofree int32_t *host_leaves = TRY_NEW(int32_t, graph->hosts.strings.count);
    g_autofree int32_t *ordinals = TRY_NEW(int32_t, switch_count);
    if (!parents || !host_leaves || !ordinals)
        return set_out_of_memory_error(error);
    for (int32_t i = 0; i < switch_count; i++)
        parents[i] = i;
    FOR_EACH (link, graph->host_links)
        host_leaves[link->host] = link->leaf;
    FOR_EACH (link, graph->host_links)
        union_sets(parents, link->leaf, host_leaves[link->host]);

    for (int level = 0; level < MAX_SWITCH_LEVELS; level++) {
        FOR_EACH (link, graph->switch_links)
            if (MIN(link->level, MAX_SWITCH_LEVELS - 1) == level)
                union_sets(parents, link->source_switch, link->target_switch);
        /* Number the sets in node order. `ordinals` counts from 1, so that 0 means unnumbered. */
        memset(ordinals, 0, switch_count * sizeof *ordinals);
        int32_t set_count = 0;
        for (Node *node = nodes; node < nodes + node_count; node++) {
            int32_t leaf = host_leaves[string_table_find(&graph->hosts, node->name)];
            int32_t *ordinal = &ordinals[find_set(parents, leaf)];
            *ordinal = *ordinal ? *ordinal : ++set_count;
            node->switches[level] = *ordinal - 1;
        }
    }
    return true;
}
