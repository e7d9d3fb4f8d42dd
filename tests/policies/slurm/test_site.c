/* Tests the SlurmSite that is loaded from Slurm's files. The expected values for the public
 * configurations were computed independently of this program. */
#include "policies/slurm/config/gpu_limits.h"
#include "policies/slurm/policy.h"
#include "sim/simulation/policy.h"
#include "sim/simulation/simulation.h"
#include "sim/util/hostlist.h"
#include "tests/support/parser_fixture.h"

static Simulation simulation;

static int clear_simulation(void **)
{
    simulation_clear(&simulation);
    return 0;
}

static const SlurmSite *load_site(const char *yaml)
{
    Error error = {};
    clear_simulation(nullptr);
    if (!simulation_load_without_jobs(&simulation, config_parse_text(yaml, "test", &error), &error))
        fail_msg("%s", error.message);
    const SlurmPolicy *slurm_policy = simulation.policy->active.self;
    return &slurm_policy->site;
}

static const SlurmConfig *load_conf(const char *text)
{
    write_test_file("test.conf", text);
    return &load_site("policy: test.conf")->config;
}

static const SlurmSite *load_public_site(const char *directory, const char *extra_yaml)
{
    g_autofree char *path = g_build_filename("formats/slurm-conf", directory, nullptr);
    g_autofree char *yaml = g_strconcat("policy: public/\n", extra_yaml, nullptr);
    link_public_file(path, "public");
    return load_site(yaml);
}

static const Partition *get_partition(const SlurmSite *site, const char *name)
{
    int32_t index = slurm_find_partition(&site->names, name);
    assert_int_not_equal(index, NONE);
    return &site->config.partitions.data[index];
}

static int64_t count_partition_gpus(const SlurmSite *site, const char *name)
{
    int64_t gpus = 0;
    FOR_EACH (node, get_partition(site, name)->nodes)
        gpus += cluster_get_node_size(&simulation.scenario.cluster, *node).gpus;
    return gpus;
}

static int64_t count_gpus_by_type(const char *type)
{
    const Cluster *cluster = &simulation.scenario.cluster;
    int64_t gpus = 0;
    FOR_EACH (node, cluster->nodes)
        if (g_str_equal(cluster->pools.data[node->pool].gpu_type, type))
            gpus += cluster->pools.data[node->pool].node_size.gpus;
    return gpus;
}

static const Qos *get_qos(const SlurmSite *site, const char *name)
{
    assert_int_not_equal(slurm_find_qos(&site->names, name), NONE);
    return &site->config.qos.data[slurm_find_qos(&site->names, name)];
}

static const char *get_warning_message(const char *code)
{
    FOR_EACH (warning, simulation.scenario.warnings)
        if (g_str_equal(warning->code, code))
            return warning->message;
    return "";
}

static void assert_cluster_size(const SlurmConfig *config, int node_count, int gpu_node_count,
                                int gpus, int partition_count)
{
    const Cluster *cluster = &simulation.scenario.cluster;
    assert_int_equal(cluster->nodes.count, node_count);
    int actual_gpu_node_count = 0;
    for (int32_t node = 0; node < node_count; node++)
        actual_gpu_node_count += cluster_get_node_size(cluster, node).gpus > 0;
    assert_int_equal(actual_gpu_node_count, gpu_node_count);
    assert_int_equal(cluster->gpus, gpus);
    assert_int_equal(config->partitions.count, partition_count);
}

/* `expected_weights` lists PriorityWeightAge, Fairshare, JobSize, Partition and QOS. */
static void assert_priority(const SlurmConfig *config, Millis half_life, Millis max_age,
                            const char *expected_weights)
{
    const PrioritySettings *priority = &config->priority;
    g_autofree char *actual_weights = g_strdup_printf(
        "%.0f %.0f %.0f %.0f %.0f", priority->weight_age, priority->weight_fairshare,
        priority->weight_job_size, priority->weight_partition, priority->weight_qos);
    assert_true(priority->is_multifactor);
    assert_int_equal(priority->decay_half_life, half_life);
    assert_int_equal(priority->max_age, max_age);
    assert_string_equal(actual_weights, expected_weights);
}

static void assert_preemption(const SlurmConfig *config, PreemptType type, PreemptMode mode)
{
    assert_int_equal(config->preemption.type, type);
    assert_int_equal(config->qos.data[0].preempt_mode, mode);
    assert_int_equal(config->partitions.data[0].preempt_mode, mode);
}

static void assert_two_level_tree(const SlurmConfig *config, int leaf_count)
{
    assert_int_equal(config->topology.switches.count, leaf_count + 1);
    for (int i = 0; i < leaf_count; i++) {
        assert_int_equal(config->topology.switches.data[i].level, 0);
        assert_int_equal(config->topology.switches.data[i].parent, leaf_count);
    }
    assert_int_equal(config->topology.switches.data[leaf_count].nodes.count, config->nodes.count);
}

static void test_cirrus_site_loads(void **)
{
    const SlurmSite *site = load_public_site("cirrus", "");
    assert_cluster_size(&site->config, 407, 38, 152, 11);
    assert_priority(&site->config, 4 * DAY, 28 * DAY, "500 300 0 0 10000");
    assert_preemption(&site->config, PREEMPT_TYPE_NONE, PREEMPT_MODE_OFF);
    assert_int_equal(count_partition_gpus(site, "gpu"), 152);
    assert_int_equal(count_partition_gpus(site, "gpu-tds"), 8);
    assert_int_equal(get_partition(site, "maintenance-all")->nodes.count, 407);
    assert_false(get_partition(site, "maintenance-gpu")->is_up);
    assert_true(get_partition(site, "gpu")->billing_weights[TRES_GPU] == 1);
    assert_int_equal(site->config.topology.kind, TOPOLOGY_NONE);
}

static void test_slac_site_loads(void **)
{
    const SlurmSite *site = load_public_site("slac", "");
    assert_cluster_size(&site->config, 36, 36, 322, 6);
    assert_priority(&site->config, 14 * DAY, 14 * DAY, "1000 10000 1000 10000 1");
    assert_preemption(&site->config, PREEMPT_TYPE_QOS, PREEMPT_MODE_CANCEL);
    assert_int_equal(count_gpus_by_type("v100"), 24);
    assert_int_equal(count_gpus_by_type("geforce_gtx_1080_ti"), 98);
    assert_int_equal(count_gpus_by_type("geforce_rtx_2080_ti"), 200);
    const char *partition_names[] = {"shared", "cryoem", "ml", "atlas", "neutrino", "lcls"};
    const int expected_gpus[] = {322, 154, 110, 28, 12, 10};
    for (size_t i = 0; i < G_N_ELEMENTS(partition_names); i++)
        assert_int_equal(count_partition_gpus(site, partition_names[i]), expected_gpus[i]);
    assert_int_equal(get_partition(site, "ml")->priority_tier, 50);
    assert_int_equal(get_partition(site, "ml")->priority_job_factor, 50);
    assert_int_equal(get_partition(site, "ml")->max_time, NEVER);
    assert_contains(get_warning_message("unknown-option"), "'limit' is abbreviated and is ignored");
}

static void test_ub_hpc_site_loads(void **)
{
    const SlurmSite *site = load_public_site("ub-hpc", "");
    const SlurmConfig *config = &site->config;
    assert_cluster_size(config, 217, 10, 20, 2);
    assert_priority(config, 30 * DAY, 7 * DAY, "70000 120000 200000 1000000 50000");
    assert_true(config->priority.weight_tres[TRES_GPU] == 30000 &&
                config->priority.weight_tres[TRES_MEM] == 0.03);
    assert_preemption(config, PREEMPT_TYPE_PARTITION_PRIO, PREEMPT_MODE_REQUEUE);
    assert_int_equal(get_partition(site, "general-compute")->nodes.count, 215);
    assert_int_equal(count_partition_gpus(site, "general-compute"), 16);
    assert_int_equal(get_partition(site, "debug")->nodes.count, 2);
    assert_int_equal(count_partition_gpus(site, "debug"), 4);
    /* Node b001 inherits the combined values of three NodeName=DEFAULT lines. */
    assert_int_equal(config->nodes.data[0].cpus, 40);
    assert_int_equal(config->nodes.data[0].real_memory_mib, 754000);
    assert_two_level_tree(config, 3);
    assert_contains(get_warning_message("topology-unknown-nodes"), "does not define (count: 17)");

    int account_count = 0, user_count = 0, parent_share_count = 0;
    FOR_EACH (association, config->associations) {
        account_count += !association->is_user && association->shares == 100;
        user_count += association->is_user && !g_str_equal(association->name, "root");
        parent_share_count += association->shares == FS_USE_PARENT;
    }
    assert_int_equal(config->qos.count, 5);
    assert_int_equal(account_count, 62);
    assert_int_equal(simulation.scenario.teams.count, 62);
    assert_int_equal(user_count, 96);
    assert_true(parent_share_count > user_count / 2);
}

static void test_shine_site_loads(void **)
{
    const SlurmSite *site = load_public_site("shine", "");
    assert_cluster_size(&site->config, 5, 5, 38, 2);
    assert_false(site->config.backfill.is_enabled || site->config.priority.is_multifactor);
    assert_int_equal(count_partition_gpus(site, "speedy"), 38);
    assert_int_equal(count_partition_gpus(site, "normal"), 38);
    assert_int_equal(count_gpus_by_type("gpu"), 38);
}

static void test_tara_site_loads(void **)
{
    const SlurmConfig *config = &load_public_site("tara", "")->config;
    assert_cluster_size(config, 10, 0, 0, 5);
    assert_priority(config, 7 * DAY, 7 * DAY, "1000 10000 1000 1000 1000");
    assert_preemption(config, PREEMPT_TYPE_QOS, PREEMPT_MODE_REQUEUE);
    assert_two_level_tree(config, 4);
}

static void test_site_with_absolute_include_loads(void **)
{
    const SlurmConfig *config = &load_public_site("absolute-include", "")->config;
    assert_cluster_size(config, 4, 0, 0, 1);
    assert_priority(config, 4 * DAY, 8 * HOUR, "90000 400000 1 30000 1000000");
    assert_preemption(config, PREEMPT_TYPE_QOS, PREEMPT_MODE_CANCEL);
}

static void test_gcm_site_loads(void **)
{
    const SlurmSite *site = load_public_site("gcm", "cluster: {nodes: 4}");
    assert_priority(&site->config, 7 * DAY, 7 * DAY, "20160 250000 1000 1000000 1000000");
    assert_preemption(&site->config, PREEMPT_TYPE_PARTITION_PRIO, PREEMPT_MODE_REQUEUE);
    const ConfigNode *slurm_section = config_get(config_get(simulation.config, "policy"), "slurm");
    assert_int_equal(config_get(slurm_section, "qos")->items.count, 5);
    assert_int_equal(slurm_get_gpu_limit(&get_qos(site, "normal2")->limits, SCOPE_GROUP), 8192);
    assert_int_equal(slurm_get_gpu_limit(&get_qos(site, "normal2")->limits, SCOPE_USER), 1024);
    assert_int_equal(slurm_get_gpu_limit(&get_qos(site, "normal3")->limits, SCOPE_USER), 16);
    assert_int_equal(slurm_get_gpu_limit(&get_qos(site, "normal4")->limits, SCOPE_GROUP), 128);
    assert_int_equal(slurm_get_gpu_limit(&get_qos(site, "normal5")->limits, SCOPE_GROUP), 512);
    assert_int_equal(get_qos(site, "normal5")->limits.tres[SCOPE_GROUP][TRES_MEM], 225 << 19);
    const char *preemptors[] = {"normal3", "normal4", "normal5"};
    for (size_t i = 0; i < G_N_ELEMENTS(preemptors); i++) {
        assert_int_equal(get_qos(site, preemptors[i])->preemptee_qos.count, 1);
        assert_int_equal(get_qos(site, preemptors[i])->preemptee_qos.data[0],
                         slurm_find_qos(&site->names, "lowest"));
    }
    assert_contains(get_warning_message("unknown-qos"), "'lowest' is not in the QOS table");
}

static void test_unset_keys_have_slurm_defaults(void **)
{
    const SlurmConfig *config = load_conf("NodeName=a Gres=gpu\nPartitionName=p Nodes=a");
    assert_true(config->backfill.is_enabled && config->is_select_linear && config->job_requeue);
    assert_false(config->priority.is_multifactor || config->enforces_limits || config->cr_memory);
    const Millis durations[] = {config->sched_interval,
                                config->batch_sched_delay,
                                config->backfill.interval,
                                config->backfill.resolution,
                                config->backfill.window,
                                config->priority.calc_period,
                                config->priority.decay_half_life,
                                config->preemption.kill_timeout,
                                config->requeue_delay};
    const int expected_seconds[] = {60, 3, 30, 60, 86400, 300, 604800, 40, 121};
    for (size_t i = 0; i < G_N_ELEMENTS(durations); i++)
        assert_int_equal(durations[i], expected_seconds[i] * SECOND);
    assert_int_equal(config->backfill.max_job_test, 500);
    assert_int_equal(config->default_queue_depth, 100);
    assert_cluster_size(config, 1, 1, 1, 1);
}

static void test_max_time_accepts_all_formats_and_rounds_up(void **)
{
    const SlurmConfig *config =
        load_conf("NodeName=a\n"
                  "PartitionName=a MaxTime=90\nPartitionName=b MaxTime=1:30\n"
                  "PartitionName=c MaxTime=1:30:00\nPartitionName=d MaxTime=1-2\n"
                  "PartitionName=e MaxTime=1-2:03\nPartitionName=f MaxTime=1-2:03:04");
    const int expected_minutes[] = {90, 2, 90, 1560, 1563, 1564};
    for (size_t i = 0; i < G_N_ELEMENTS(expected_minutes); i++)
        assert_int_equal(config->partitions.data[i].max_time, expected_minutes[i] * MINUTE);
}

static void test_nodes_are_sorted_by_name(void **)
{
    const SlurmConfig *config = load_conf(
        "nodename=n[9,11] gres=gpu:A100:4 \\\n  Feature=old # comment\n"
        "NodeName=n10,m1 Gres=gpu:h100:8(S:0,1) Sockets=2 CoresPerSocket=4 ThreadsPerCore=2\n"
        "NodeName=n12 State=FUTURE\nNodeName=n2\n"
        "NodeSet=legacy Feature=old\nPartitionName=p Nodes=legacy,m1,n12");
    const char *expected_names[] = {"m1", "n2", "n9", "n10", "n11"};
    for (size_t i = 0; i < G_N_ELEMENTS(expected_names); i++)
        assert_string_equal(simulation.scenario.cluster.nodes.data[i].name, expected_names[i]);
    assert_cluster_size(config, 5, 4, 24, 1);
    assert_int_equal(count_gpus_by_type("a100"), 8);
    assert_int_equal(config->nodes.data[0].cpus, 16);
    assert_string_equal(format_indices(&config->partitions.data[0].nodes), "0 2 4");
}

static void test_gres_conf_sets_gpu_types(void **)
{
    write_test_file("gres.conf",
                    "Name=gpu Type=a100 File=/dev/nvidia[0-3]\nNodeName=n[3-4] Name=gpu Type=H100");
    load_conf("NodeName=n[1-5] Gres=gpu:4\nNodeName=v Gres=gpu:v100:2");
    assert_int_equal(count_gpus_by_type("a100"), 12);
    assert_int_equal(count_gpus_by_type("h100"), 8);
    assert_int_equal(count_gpus_by_type("v100"), 2);
    write_test_file("gres.conf", "");
}

static void test_dump_accepts_colons_in_values_and_list_edits(void **)
{
    write_test_file(
        "dump",
        "Cluster - 'c':QOS='a,b':Priority=7\n"
        "QOS - 'a':GraceTime=90:PreemptExemptTime=00:30:00:Preempt='b'\nQOS - 'b'\nQOS - 'c'\n"
        "Parent - 'root'\n"
        "Account - 'Lab':Description='Ada's: "
        "lab':GrpTRES=gres/gpu:h100=8,mem=1.5G:MaxWallDurationPerJob=90:QOS='+c,-a'\n"
        "Parent - 'lab'\nUser - 'ada':Partition='p':Fairshare=2147483647:MaxJobs=3");
    const SlurmSite *site = load_site("policy: {slurm: {accounts: dump, conf: {NodeName: {n: {}}, "
                                      "PartitionName: {p: {Nodes: n}}}}}");
    int32_t account = slurm_find_account(&site->names, "lab");
    const Association *account_association = &site->config.associations.data[account];
    const Association *user_association =
        &site->config.associations.data[slurm_find_association(&site->names, "lab", "ada", "p")];
    assert_int_equal(account_association->limits.tres[SCOPE_GROUP][TRES_TYPED], 8);
    assert_int_equal(account_association->limits.tres[SCOPE_GROUP][TRES_MEM], 1536);
    assert_int_equal(account_association->limits.wall_minutes[SCOPE_JOB], 90);
    assert_string_equal(format_indices(&site->rules.associations.data[account].qos_list), "1 2");
    assert_int_equal(user_association->shares, FS_USE_PARENT);
    assert_int_equal(user_association->priority, 7);
    assert_int_equal(user_association->limits.max_jobs[SCOPE_USER], 3);
    assert_int_equal(get_qos(site, "a")->grace_time, 90 * SECOND);
    assert_int_equal(get_qos(site, "a")->preempt_exempt_time, 30 * MINUTE);
}

static void test_block_sizes_double_unless_specified(void **)
{
    write_test_file(
        "topology.conf",
        "BlockName=b1 Nodes=n[1-2]\nBlockName=b2 Nodes=n[3-4]\nBlockName=b3 Nodes=n[5-6]");
    const SlurmConfig *config =
        load_conf("TopologyPlugin=topology/block\nNodeName=n[1-8] Gres=gpu:4");
    assert_int_equal(config->topology.kind, TOPOLOGY_BLOCK);
    assert_string_equal(format_indices(&config->topology.block_sizes), "2 4 8");
    assert_string_equal(format_indices(&config->topology.switches.data[3].nodes), "6 7");
    assert_int_equal(simulation.scenario.cluster.nodes.data[4].switches[0], 2);
    config =
        &load_site("policy: {slurm: {conf: test.conf, topology: {BlockSizes: [2, 8]}}}")->config;
    assert_string_equal(format_indices(&config->topology.block_sizes), "2 8");
}

static void test_hostlist_compression_preserves_order_and_padding(void **)
{
    char *hosts[] = {"n8", "n9", "n10", "n011", "n012", "login", "r1n1", "r2n2"};
    g_autofree char *hostlist = hostlist_compress(hosts, G_N_ELEMENTS(hosts));
    assert_string_equal(hostlist, "n[8-10],n[011-012],login,r1n1,r2n2");
}

int main()
{
#define TEST(name) cmocka_unit_test_teardown(name, clear_simulation)
    const struct CMUnitTest tests[] = {
        TEST(test_cirrus_site_loads),
        TEST(test_slac_site_loads),
        TEST(test_ub_hpc_site_loads),
        TEST(test_shine_site_loads),
        TEST(test_tara_site_loads),
        TEST(test_site_with_absolute_include_loads),
        TEST(test_gcm_site_loads),
        TEST(test_unset_keys_have_slurm_defaults),
        TEST(test_max_time_accepts_all_formats_and_rounds_up),
        TEST(test_nodes_are_sorted_by_name),
        TEST(test_gres_conf_sets_gpu_types),
        TEST(test_dump_accepts_colons_in_values_and_list_edits),
        TEST(test_block_sizes_double_unless_specified),
        TEST(test_hostlist_compression_preserves_order_and_padding),
    };
    return cmocka_run_group_tests(tests, parser_fixture_setup, parser_fixture_teardown);
}
