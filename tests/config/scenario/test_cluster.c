/* Tests of the `cluster` section. */
#include "tests/support/parser_fixture.h"

#include <math.h>

static void test_node_count_alone_yields_default_cluster(void **)
{
    const Cluster *cluster = &parse_test_scenario(ONE_JOB "cluster: {nodes: 33}")->cluster;
    assert_int_equal(cluster->gpus, 264);
    assert_string_equal(cluster->nodes.data[32].name, "node32");
    assert_string_equal(cluster->pools.data[0].gpu_type, "h100");
    assert_int_equal(cluster_get_node_size(cluster, 0).millicpus, 0);
    assert_int_equal(cluster->nodes.data[31].switches[0], 0);
    assert_int_equal(cluster->nodes.data[32].switches[0], 1);
    assert_int_equal(cluster->zones.count, 1);
    assert_false(cluster->fabric.slows_jobs);
    assert_true(isinf(cluster->storage.write_gb_s) && cluster->failures.per_1000_node_days == 0);
}

static void test_pools_inherit_unspecified_settings(void **)
{
    const Cluster *cluster =
        &parse_test_scenario(
             ONE_JOB "cluster:\n"
                     "  cpus_per_node: 112\n"
                     "  gpus_per_node: 4\n"
                     "  pools:\n"
                     "    infer: {nodes: 2, gpu_type: A100, speed: 0.5}\n"
                     "    train: {names: 'dgx[01-02]', gpus_per_node: 8, memory_gib_per_node: 2}")
             ->cluster;
    assert_int_equal(cluster->gpus, 24);
    assert_string_equal(cluster->nodes.data[1].name, "infer1");
    assert_string_equal(cluster->nodes.data[2].name, "dgx01");
    assert_string_equal(cluster->pools.data[0].gpu_type, "a100");
    assert_true(cluster->pools.data[0].speed == 0.5 && cluster->pools.data[1].speed == 1);
    assert_memory_equal(&cluster->pools.data[1].node_size, &((Resources){8, 112000, 2048}),
                        sizeof(Resources));
    assert_string_equal(format_indices(&cluster->zones.data[1].nodes), "2 3");
}

static void test_fabric_has_leaf_spine_and_core_levels(void **)
{
    const Fabric *fabric =
        &parse_test_scenario(
             ONE_JOB "cluster: {nodes: 7, fabric: {nodes_per_leaf: 2, leaves_per_spine: 3,\n"
                     "  oversubscription: '3:2', core_oversubscription: 7}}")
             ->cluster.fabric;
    assert_true(fabric->slows_jobs && fabric->nvlink_gb_s == 365 && fabric->port_gb_s == 47);
    assert_memory_equal(fabric->oversubscription, ((double[]){1, 1.5, 7, 7}),
                        sizeof fabric->oversubscription);
    assert_string_equal(format_node_switches(0), "0 0 1 1 2 2 3");
    assert_string_equal(format_node_switches(1), "0 0 0 0 0 0 1");
    assert_string_equal(format_node_switches(2), "0 0 0 0 0 0 0");
}

static void test_superpod_uses_core_level_above_2048_gpus(void **)
{
    const Cluster *cluster =
        &parse_test_scenario(ONE_JOB "cluster: {nodes: 257, fabric: superpod}")->cluster;
    assert_memory_equal(cluster->nodes.data[255].switches, ((int32_t[]){7, 0, 0, 0}), 16);
    assert_memory_equal(cluster->nodes.data[256].switches, ((int32_t[]){8, 1, 0, 0}), 16);
    assert_true(cluster->fabric.oversubscription[2] == 1);

    cluster = &parse_test_scenario(
                   ONE_JOB "cluster: {nodes: 1, fabric: {preset: superpod, oversubscription: 2}}")
                   ->cluster;
    assert_true(cluster->fabric.oversubscription[2] == 2);
}

static void test_invalid_clusters_are_rejected(void **)
{
    assert_contains(get_parse_error(ONE_JOB), "s.yaml: the cluster has no nodes");
    assert_parse_errors(
        ONE_JOB "cluster:\n  ",
        (ErrorCase[]){
            {"node: 4", "s.yaml:3: unknown key 'node'; did you mean 'nodes'?"},
            {"nodes: 1000001", "nodes must be at most 1000000"},
            {"{nodes: 2, gpus_per_node: 10000000}", "GPU count exceeds the maximum of 10,000,000"},
            {"{nodes: 2, pools: {a: {nodes: 1}}}", "cluster.nodes cannot be combined with pools"},
            {"pools: {a: {speed: 2}}", "pool 'a' requires 'nodes' or 'names'"},
            {"pools: {a: {nodes: 1, fabric: none}}", "unknown key 'fabric'"},
            {"pools: {a: {nodes: 11}, a1: {nodes: 1}}", "duplicate node name 'a10'"},
            {"{nodes: 3, names: [a, b]}", "nodes is 3, but `names` lists 2 hosts"},
            {"{nodes: 1, fabric: superpad}", "did you mean 'superpod'?"},
            {"{nodes: 1, fabric: {oversubscription: 0.5}}", "oversubscription must be from 1"},
            {"{nodes: 1, storage: {write_gb_s: 0}}", "write_gb_s must be at least"},
            {}});
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_node_count_alone_yields_default_cluster),
        cmocka_unit_test(test_pools_inherit_unspecified_settings),
        cmocka_unit_test(test_fabric_has_leaf_spine_and_core_levels),
        cmocka_unit_test(test_superpod_uses_core_level_above_2048_gpus),
        cmocka_unit_test(test_invalid_clusters_are_rejected),
    };
    return cmocka_run_group_tests(tests, parser_fixture_setup, parser_fixture_teardown);
}
