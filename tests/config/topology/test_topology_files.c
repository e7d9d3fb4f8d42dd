/* Tests of parsing topology.conf files and ibnetdiscover output. */
#include "tests/support/parser_fixture.h"

#define TOPOLOGY_SCENARIO ONE_JOB "cluster: {fabric: {file: t.conf}}\n"
#define HOST_LINK(host, guid, leaf, port)                                                          \
    "CA 1 1 0x" #guid " 4x NDR - SW 2 " #port " 0x" #leaf " ( '" host " HCA-1' - 'leaf' )\n"
#define SWITCH_LINK(leaf, spine, port)                                                             \
    "SW 2 60 0x" #leaf " 4x NDR - SW 3 " #port " 0x" #spine " ( 'leaf' - 'spine' )\n"

static const Cluster *read_topology(const char *text)
{
    write_test_file("t.conf", text);
    return &parse_test_scenario(TOPOLOGY_SCENARIO)->cluster;
}

static void test_tree_parser_accepts_syntax_variants(void **)
{
    const Cluster *cluster =
        read_topology("switchname=top SWITCHES=s[0-1] LinkSpeed=9 # core\r\n\r\n"
                      "SwitchName = s0 Nodes=\"b, a\"\r\n"
                      "SwitchName=s1 Nodes=c,\\\r\nd");
    assert_string_equal(cluster->nodes.data[0].name, "b");
    assert_string_equal(format_node_switches(0), "0 0 1 1");
    assert_string_equal(format_node_switches(1), "0 0 0 0");
    assert_int_equal(cluster->zones.count, 1);
    assert_int_equal(read_topology("# old Mac\rSwitchName=s Nodes=a,b\r")->nodes.count, 2);
}

static void test_rails_and_parallel_spines_are_merged(void **)
{
    read_topology("SwitchName=rail0 Nodes=a,b\nSwitchName=rail1 Nodes=a,b\nSwitchName=l2 Nodes=c\n"
                  "SwitchName=l3 Nodes=d\n"
                  "SwitchName=s0 Switches=rail0,l2\nSwitchName=s1 Switches=rail1,l2\n"
                  "SwitchName=core Switches=s[0-1],l3");
    assert_string_equal(format_node_switches(0), "0 0 1 2");
    assert_string_equal(format_node_switches(1), "0 0 0 1");
    assert_string_equal(format_node_switches(2), "0 0 0 0");
}

static void test_deep_tree_is_connected_at_top_level(void **)
{
    g_autoptr(GString) text =
        g_string_new("SwitchName=top Switches=s0,other\nSwitchName=other Nodes=a\n");
    for (int i = 0; i < 100000; i++)
        g_string_append_printf(text, "SwitchName=s%d Switches=s%d\n", i, i + 1);
    read_topology(g_string_append(text, "SwitchName=s100000 Nodes=b")->str);
    assert_string_equal(format_node_switches(2), "0 1");
    assert_string_equal(format_node_switches(3), "0 0");
}

static void test_larger_block_sizes_group_adjacent_blocks(void **)
{
    read_topology("BlockName=b0 Nodes=a\nBlockName=b1 Nodes=b\nBlockName=b2 Nodes=c\n"
                  "BlockName=b3 Nodes=d\nBlockName=b4 Nodes=e\nBlockSizes=1,2,4");
    assert_string_equal(format_node_switches(1), "0 0 1 1 2");
    assert_string_equal(format_node_switches(2), "0 0 0 0 1");
    assert_string_equal(format_node_switches(3), "0 0 0 0 0");
}

static void test_discovered_hosts_are_sorted_and_non_compute_hosts_omitted(void **)
{
    const char *lines[] = {
        HOST_LINK("n10", a1, 13, 1), HOST_LINK("n10", a2, 14, 1), HOST_LINK("n9", b1, 11, 1),
        HOST_LINK("n9", b2, 12, 1),  HOST_LINK("ufm", c1, 11, 2), HOST_LINK("localhost", d1, 11, 3),
        SWITCH_LINK(11, 21, 1),      SWITCH_LINK(14, 21, 2),      nullptr};
    g_autofree char *text = g_strjoinv("", (char **)lines);
    assert_string_equal(read_topology(text)->nodes.data[0].name, "n9");
    assert_string_equal(format_node_switches(0), "0 1");
    assert_string_equal(format_node_switches(1), "0 0");
    assert_contains(find_assumption("topology"), "not compute nodes: ufm.");

    parse_test_scenario(ONE_JOB "cluster: {names: [n10, ufm], fabric: {file: t.conf, ignore: n9}}");
    assert_string_equal(format_node_switches(0), "0 1");
    assert_null(find_assumption("topology"));
}

static void test_pool_nodes_match_by_name_and_added_nodes_get_new_leaves(void **)
{
    write_test_file("t.conf", "SwitchName=s0 Nodes=x[1-2]\nSwitchName=s1 Nodes=y1");
    const Scenario *scenario = parse_test_scenario(
        ONE_JOB "events: [{at: 1d, add: 1, pool: p}]\n"
                "cluster: {fabric: {file: t.conf}, pools: {p: {names: y1}, q: {names: 'x[1-2]'}}}");
    assert_string_equal(format_node_switches(0), "0 1 1 2");
    assert_string_equal(format_node_switches(3), "0 1 1 0");
    assert_string_equal(format_indices(&scenario->cluster.zones.data[0].nodes), "0 3");
    assert_contains(find_warning("fabrics-not-joined"), "2 disconnected fabrics");
}

static void test_hosts_match_nodes_case_insensitively_and_with_domain(void **)
{
    write_test_file("t.conf", "SwitchName=top Switches=s[0-1]\nSwitchName=s0 Nodes=NODE[0,2]\n"
                              "SwitchName=s1 Nodes=node1.example.org,UFM");
    parse_test_scenario(ONE_JOB "cluster: {nodes: 3, fabric: {file: t.conf, ignore: ufm}}");
    assert_string_equal(format_node_switches(0), "0 1 0");
    parse_test_scenario(ONE_JOB
                        "cluster: {nodes: 3, topology: {SwitchName: {s0: {Nodes: 'NODE[0,2]'}}}}");
    assert_string_equal(format_node_switches(0), "0 1 0");
}

static void test_mismatched_node_names_are_rejected(void **)
{
    write_test_file("t.conf", "SwitchName=s0 Nodes=node0\nSwitchName=s1 Nodes=node1");
    assert_parse_errors(
        ONE_JOB "cluster:\n  fabric: {file: t.conf}\n  nodes: ",
        (ErrorCase[]){{"1", "t.conf:2: unknown node 'node1'"},
                      {"3", "s.yaml:3: node 'node2' is not connected to any switch in t.conf"},
                      {}});
}

static void test_invalid_topologies_are_rejected_with_line_number(void **)
{
    const ErrorCase cases[] = {
        {"SwitchName=a Switches=b\nSwitchName=b Switches=a", "t.conf:2: switch cycle"},
        {"SwitchName=a Switches=a", "t.conf:1: switch cycle"},
        {"\nSwitchName=a Switches=b", "t.conf:2: switch 'b' is not defined"},
        {"SwitchName=a Nodes=x\nSwitchName=a Nodes=y",
         "t.conf:2: 'a' was already defined on line 1"},
        {"SwitchName=a Node=x", "did you mean 'Nodes'?"},
        {"SwitchName=a Nodes=x, y", "expected Key=value, not 'y'"},
        {"SwitchName=a", "requires exactly one of Nodes and Switches"},
        {"SwitchName=a Nodes=x[2-1]", "t.conf:1: the host list"},
        {"SwitchName=a Nodes=x\nBlockName=b Nodes=y", "cannot combine switches and blocks"},
        {"BlockName=b Nodes=y\nBlockSizes=4,6", "t.conf:2: each BlockSizes entry"},
        {"BlockName=b", "the topology has no nodes"},
        {HOST_LINK("n", a, b, 1) "CA 1 1 0xc 4x NDR - SW", "t.conf:2: truncated or malformed"},
        {"hello", "unknown topology format"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_test_file("t.conf", cases[i].input);
        assert_contains(get_parse_error(TOPOLOGY_SCENARIO), cases[i].message);
    }
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_tree_parser_accepts_syntax_variants),
        cmocka_unit_test(test_rails_and_parallel_spines_are_merged),
        cmocka_unit_test(test_deep_tree_is_connected_at_top_level),
        cmocka_unit_test(test_larger_block_sizes_group_adjacent_blocks),
        cmocka_unit_test(test_discovered_hosts_are_sorted_and_non_compute_hosts_omitted),
        cmocka_unit_test(test_pool_nodes_match_by_name_and_added_nodes_get_new_leaves),
        cmocka_unit_test(test_hosts_match_nodes_case_insensitively_and_with_domain),
        cmocka_unit_test(test_mismatched_node_names_are_rejected),
        cmocka_unit_test(test_invalid_topologies_are_rejected_with_line_number),
    };
    return cmocka_run_group_tests(tests, parser_fixture_setup, parser_fixture_teardown);
}
