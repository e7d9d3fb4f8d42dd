/* Tests on public topology files. The expected values were computed independently of clustersim. */
#include "sim/config/topology/topology_file.h"
#include "sim/util/file.h"
#include "tests/support/parser_fixture.h"

static const Cluster *read_public_topology(const char *name)
{
    char path[100];
    g_snprintf(path, sizeof path, "formats/topology/%s", name);
    link_public_file(path, "topology");
    return &parse_test_scenario(ONE_JOB "cluster: {fabric: {file: topology}}")->cluster;
}

static void parse_topology_graph(TopologyGraph *graph)
{
    Error error;
    NameMatcher no_hosts = {.names = &(StringTable){.indices = nullptr}};
    g_autofree char *text = file_read_text("topology", (FileLocation){}, &error);
    assert_true(
        topology_file_parse(text, "topology", (HostFilter){&no_hosts, &no_hosts}, graph, &error));
}

/* Asserts the number of nodes under each switch at `level`. */
static void assert_switch_sizes(const Cluster *cluster, int level, const char *expected_sizes)
{
    int32_t node_counts[32] = {};
    IndexArray sizes = {.data = node_counts};
    FOR_EACH (node, cluster->nodes) {
        assert_in_range(node->switches[level], 0, G_N_ELEMENTS(node_counts) - 1);
        node_counts[node->switches[level]]++;
        sizes.count = MAX(sizes.count, node->switches[level] + 1);
    }
    assert_string_equal(format_indices(&sizes), expected_sizes);
}

static void test_azure_tree_has_five_leaves_of_unequal_size(void **)
{
    const Cluster *cluster = read_public_topology("azure-tree.conf");
    assert_switch_sizes(cluster, 0, "3 6 3 2 2");
    assert_switch_sizes(cluster, 1, "16");
}

static void test_azure_blocks_have_eighteen_nodes_each(void **)
{
    const Cluster *cluster = read_public_topology("azure-block.conf");
    assert_switch_sizes(cluster, 0, "18 18 18 18");
    assert_switch_sizes(cluster, 1, "72");
    assert_string_equal(cluster->nodes.data[1].name, "hpcbench-hpc-5");
}

static void test_topograph_tree_has_three_tiers(void **)
{
    const Cluster *cluster = read_public_topology("topograph-tree.conf");
    assert_switch_sizes(cluster, 0, "8 8 8 8 8 8 8 8 8 8 8 8");
    assert_switch_sizes(cluster, 1, "16 16 16 16 16 16");
    assert_switch_sizes(cluster, 2, "96");
}

static void test_topograph_blocks_have_three_sizes(void **)
{
    const Cluster *cluster = read_public_topology("topograph-block.conf");
    assert_switch_sizes(cluster, 0, "8 8 8 8 8 8 8 8 8 8 8 8");
    assert_switch_sizes(cluster, 1, "16 16 16 16 16 16");
    assert_switch_sizes(cluster, 2, "32 32 32");
    assert_switch_sizes(cluster, 3, "96");
}

static void test_two_root_switches_form_two_zones(void **)
{
    const Cluster *cluster = read_public_topology("slurm-two-roots.conf");
    assert_switch_sizes(cluster, 0, "20 20 20 20 20 20 20 20 20 20 20 20 20 20 20 20 20 20 20 20");
    assert_switch_sizes(cluster, MAX_SWITCH_LEVELS - 1, "200 200");
    assert_int_equal(cluster->zones.count, 2);
}

static void test_dgx_fabric_has_rail_topology(void **)
{
    assert_switch_sizes(read_public_topology("dgx-ibnetdiscover.txt"), 1, "119");
    g_auto(TopologyGraph) graph;
    parse_topology_graph(&graph);
    assert_int_equal(graph.switches.strings.count, 40);
    assert_int_equal(graph.switch_links.count, 532);
    assert_int_equal(graph.host_links.count, 466);

    int link_counts[119] = {}, hosts_by_link_count[5] = {}, leaf_count = 0;
    bool is_leaf[40] = {};
    FOR_EACH (link, graph.host_links) {
        link_counts[link->host]++;
        leaf_count += !is_leaf[link->leaf];
        is_leaf[link->leaf] = true;
    }
    for (size_t host = 0; host < G_N_ELEMENTS(link_counts); host++)
        hosts_by_link_count[MIN(link_counts[host], 4)]++;
    assert_int_equal(leaf_count, 31);
    assert_true(hosts_by_link_count[4] == 109 && hosts_by_link_count[3] == 10);
}

static void test_ibnetdiscover_port_format_is_parsed(void **)
{
    assert_switch_sizes(read_public_topology("ports-ibnetdiscover.txt"), 0, "2 1");
    g_auto(TopologyGraph) graph;
    parse_topology_graph(&graph);
    assert_int_equal(graph.switches.strings.count, 4);
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_azure_tree_has_five_leaves_of_unequal_size),
        cmocka_unit_test(test_azure_blocks_have_eighteen_nodes_each),
        cmocka_unit_test(test_topograph_tree_has_three_tiers),
        cmocka_unit_test(test_topograph_blocks_have_three_sizes),
        cmocka_unit_test(test_two_root_switches_form_two_zones),
        cmocka_unit_test(test_dgx_fabric_has_rail_topology),
        cmocka_unit_test(test_ibnetdiscover_port_format_is_parsed),
    };
    return cmocka_run_group_tests(tests, parser_fixture_setup, parser_fixture_teardown);
}
