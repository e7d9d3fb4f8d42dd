/* Tests the selection of nodes, and its effect on the speed of a job. */
#include "tests/support/sim_fixture.h"

#define TWO_LEAVES "cluster: {nodes: 4, fabric: {nodes_per_leaf: 2, communication: 0}}, "
/* From time 10, each leaf switch has one free node. From time 100, the second is entirely free. */
#define FRAGMENTING_JOBS "a 0 900 8; b 0 10 8; c 0 100 8; "

static void test_pack_selects_best_fit_node(void **state)
{
    run_jobs(*state, "a 0 9 4; b 0 9 6; c 0 9 2; d 0 9 3", "cluster: {nodes: 3}");
    assert_placement(*state, "a", "0:4");
    assert_placement(*state, "b", "1:6");
    assert_placement(*state, "c", "1:2");
    assert_placement(*state, "d", "0:3");
}

static void test_spread_selects_node_with_most_free_gpus(void **state)
{
    run_jobs(*state, "a 0 9 4; b 0 9 1; c 0 9 1", TWO_NODES "policy: {placement: spread}");
    assert_placement(*state, "b", "1:1");
    assert_placement(*state, "c", "1:1");
}

static void test_job_uses_fewest_nodes_unless_node_count_is_specified(void **state)
{
    run_jobs(*state, "a 0 9 12; b 10 9 8 nodes=2; c 20 9 8 pods=2", TWO_NODES "policy: fifo");
    assert_placement(*state, "a", "0:8 1:4");
    assert_placement(*state, "b", "0:4 1:4");
    assert_placement(*state, "c", "0:8");
}

static void test_fragmented_gpus_do_not_fit_single_node_job(void **state)
{
    run_jobs(*state, "a 0 100 5; b 0 200 5; c 0 10 6", TWO_NODES "measure: {to: 100}");
    assert_starts(*state, "c=100");
    assert_bin(*state, BIN_IDLE_FRAGMENTED, 6 * 100);
}

static void test_cpus_and_memory_limit_only_if_cluster_specifies_them(void **state)
{
    const struct {
        const char *node_resources, *expected;
    } cases[] = {{"", "b=0 c=0"},
                 {"cpus_per_node: 16", "b=100 c=0"},
                 {"memory_gib_per_node: 64", "b=0 c=100"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        run_jobs(*state,
                 "a 0 100 1 cpus=10 memory_gib=40; b 0 100 1 cpus=7 memory_gib=24; c 0 100 1 "
                 "cpus=6 memory_gib=25",
                 "cluster: {nodes: 1, %s}, policy: {backfill: greedy}", cases[i].node_resources);
        assert_starts(*state, cases[i].expected);
    }
}

static void test_topology_selects_smallest_domain(void **state)
{
    run_jobs(*state, "a 0 9 8; b 0 9 16", TWO_LEAVES "policy: {placement: pack}");
    assert_placement(*state, "b", "1:8 2:8");
    run_jobs(*state, "a 0 9 8; b 0 9 16", TWO_LEAVES "policy: {placement: topology}");
    assert_placement(*state, "b", "2:8 3:8");
}

static void test_topology_leaves_unused_leaf_switch_free(void **state)
{
    run_jobs(*state, "a 0 10 16; b 0 99 8; c 20 9 1", TWO_LEAVES "policy: {placement: topology}");
    assert_placement(*state, "c", "3:1");
}

static void test_job_requires_locality_until_timeout(void **state)
{
    run_jobs(*state, FRAGMENTING_JOBS "d 20 9 16 locality=leaf", TWO_LEAVES "policy: fifo");
    assert_starts(*state, "d=100");
    assert_placement(*state, "d", "2:8 3:8");
    run_jobs(*state, FRAGMENTING_JOBS "d 20 9 16 locality=leaf locality_wait=30",
             TWO_LEAVES "policy: fifo");
    assert_starts(*state, "d=50");
    assert_placement(*state, "d", "1:8 3:8");
}

static void test_job_requires_gpu_type_and_runs_at_pool_speed(void **state)
{
    run_jobs(*state,
             "a 0 100 8 gpu_type=A100; b 0 100 8 gpu_type=a100; c 0 100 8; d 0 9 1 gpu_type=tpu",
             "cluster: {pools: {new: {nodes: 1, gpu_type: h100}, "
             "old: {nodes: 1, gpu_type: a100, speed: 0.5}}}");
    assert_ends(*state, "a=200 b=400 c=100");
    assert_starts(*state, "d=never");
}

static void test_job_communication_overrides_class_and_fabric(void **state)
{
    run_jobs(*state,
             "a 0 100 2 nodes=2; b 0 100 2 nodes=2 class=training; c 0 100 2 nodes=2 "
             "class=training communication=0",
             "cluster: {nodes: 2, fabric: {communication: 0.1, nvlink_gb_s: 100, port_gb_s: "
             "50}}, classes: {training: {communication: 0.3}}");
    assert_ends(*state, "a=110 b=130 c=100");
    run_jobs(*state, "a 0 100 2 nodes=2", TWO_NODES "policy: fifo");
    assert_ends(*state, "a=100");
}

static void test_core_oversubscription_slows_only_jobs_across_spines(void **state)
{
    run_jobs(*state, "a 0 100 16; b 0 1 8; c 0 100 16",
             "cluster: {nodes: 6, fabric: {nodes_per_leaf: 1, leaves_per_spine: 2, "
             "core_oversubscription: 3, communication: 0.5, port_gb_s: 40}}");
    assert_ends(*state, "a=100 c=200");
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_pack_selects_best_fit_node),
        SIM_TEST(test_spread_selects_node_with_most_free_gpus),
        SIM_TEST(test_job_uses_fewest_nodes_unless_node_count_is_specified),
        SIM_TEST(test_fragmented_gpus_do_not_fit_single_node_job),
        SIM_TEST(test_cpus_and_memory_limit_only_if_cluster_specifies_them),
        SIM_TEST(test_topology_selects_smallest_domain),
        SIM_TEST(test_topology_leaves_unused_leaf_switch_free),
        SIM_TEST(test_job_requires_locality_until_timeout),
        SIM_TEST(test_job_requires_gpu_type_and_runs_at_pool_speed),
        SIM_TEST(test_job_communication_overrides_class_and_fabric),
        SIM_TEST(test_core_oversubscription_slows_only_jobs_across_spines),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
