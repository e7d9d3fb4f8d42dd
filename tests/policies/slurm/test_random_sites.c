/* Property tests on random Slurm sites and workloads. The first failure prints its scenario. The
 * environment variable RANDOM_ROUNDS multiplies the number of seeds, and RANDOM_SEED selects a
 * single seed. */
#include "tests/policies/random/invariants_consistency.h"
#include "tests/policies/random/seeds.h"
#include "tests/policies/slurm/slurm_fixture.h"

typedef struct {
    GRand *rng;
    int node_count;
    bool has_reservation;
} SlurmSiteGenerator;

static int draw_int(const SlurmSiteGenerator *generator, int min, int max)
{
    return g_rand_int_range(generator->rng, min, max + 1);
}

static bool draw_bool_one_in(const SlurmSiteGenerator *generator, int denominator)
{
    return draw_int(generator, 1, denominator) == 1;
}

/* Appends a random element of `alternatives`, whose elements are separated by '|' and may be
 * empty. */
static void append_random_choice(const SlurmSiteGenerator *generator, GString *text,
                                 const char *alternatives)
{
    g_auto(GStrv) choices = g_strsplit(alternatives, "|", 0);
    g_string_append(text, choices[draw_int(generator, 0, (int)g_strv_length(choices) - 1)]);
}

static char *generate_conf(const SlurmSiteGenerator *generator, const char *topology_plugin)
{
    // NOLINTBEGIN(bugprone-suspicious-missing-comma)
    static const char *const ALTERNATIVES[] = {
        "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core_Memory\nDefMemPerCPU=1000\n|"
        "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core\n|"
        "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core,CR_LLN\n|"
        "SelectType=select/linear\n",
        "|||SchedulerType=sched/builtin\n",
        "PriorityType=priority/multifactor\n|PriorityType=priority/multifactor\n|",
        "PriorityWeightAge=1000\nPriorityMaxAge=30\n|PriorityWeightAge=5\n|",
        "PriorityWeightFairshare=1000\nPriorityDecayHalfLife=60\n|PriorityWeightFairshare=90\n|",
        "PriorityWeightJobSize=300\nPriorityWeightQOS=100\nPriorityWeightPartition=50\n|",
        "|||PriorityFlags=NO_FAIR_TREE\n|PriorityFlags=DEPTH_OBLIVIOUS\n|PriorityFlags=SMALL_"
        "RELATIVE_TO_TIME,ACCRUE_ALWAYS\n",
        "|AccountingStorageEnforce=limits\n|AccountingStorageEnforce=limits,safe\n",
        "||PreemptType=preempt/qos\nPreemptMode=REQUEUE\n|"
        "PreemptType=preempt/qos\nPreemptMode=CANCEL\nPreemptExemptTime=3\n|"
        "PreemptType=preempt/qos\nPreemptMode=REQUEUE,WITHIN\n|"
        "PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE\n",
        "SchedulerParameters=max_switch_wait=200",
        "|,default_queue_depth=2|,partition_job_depth=3|,defer|,assoc_limit_stop",
        "||,bf_resolution=1,bf_interval=17|,bf_window=30|,bf_resolution=300",
        "|||,bf_max_job_test=6|,bf_max_job_user=2|,bf_max_job_start=1|,bf_node_space_size=5",
        "|||,bf_job_part_count_reserve=2|,bf_min_age_reserve=300|,bf_min_prio_reserve=400",
        "||,preempt_youngest_first|,preempt_strict_order",
    };
    // NOLINTEND(bugprone-suspicious-missing-comma)
    GString *conf = g_string_new("AccountingStorageTRES=gres/gpu\nGresTypes=gpu\n");
    for (size_t i = 0; i < G_N_ELEMENTS(ALTERNATIVES); i++)
        append_random_choice(generator, conf, ALTERNATIVES[i]);
    int half_node_count = generator->node_count / 2;
    g_string_append_printf(conf,
                           "\n%sNodeName=n[1-%d] CPUs=32 RealMemory=64000 Gres=gpu:8 Weight=%d\n"
                           "NodeName=n[%d-%d] CPUs=32 RealMemory=64000 Gres=gpu:%d\n"
                           "PartitionName=all Nodes=n[1-%d] Default=YES MaxTime=120\n"
                           "PartitionName=top Nodes=n[1-%d] PriorityTier=%d DefaultTime=20\n",
                           topology_plugin, half_node_count, draw_int(generator, 1, 2),
                           half_node_count + 1, generator->node_count,
                           draw_bool_one_in(generator, 4) ? 4 : 8, generator->node_count,
                           half_node_count + 1, draw_int(generator, 1, 2));
    return g_string_free(conf, false);
}

static char *generate_accounts(const SlurmSiteGenerator *generator)
{
    GString *text = g_string_new("Cluster - 'c':QOS='normal,low,high'\nParent - 'root'\n");
    for (int account = 0; account < 3; account++) {
        g_string_append_printf(text, "Account - 'a%d':Fairshare=%d", account,
                               draw_int(generator, 1, 9));
        append_random_choice(
            generator, text,
            "\n|\n|\n|:GrpTRES=cpu=60\n|:GrpJobs=4\n|:MaxJobs=2\n|:GrpTRES=node=3\n|"
            ":GrpTRESMins=gres/gpu=3000\n|:GrpTRESRunMins=gres/gpu=900\n|:MaxSubmitJobs=6\n");
    }
    for (int account = 0; account < 3; account++)
        g_string_append_printf(text, "Parent - 'a%d'\nUser - 'u0'\nUser - 'u1'\n", account);
    return g_string_free(text, false);
}

static char *generate_qos(const SlurmSiteGenerator *generator)
{
    return g_strdup_printf("Name|Priority|GraceTime|Preempt|Flags|MaxTRESPU\n"
                           "normal|5|00:00:00|||%s\nlow|1|00:0%d:00||%s|\nhigh|9|00:00:00|low||\n",
                           draw_bool_one_in(generator, 3) ? "gres/gpu=24" : "",
                           draw_int(generator, 0, 2),
                           draw_bool_one_in(generator, 4) ? "NoReserve" : "");
}

static char *generate_topology(const SlurmSiteGenerator *generator, bool has_blocks)
{
    GString *text = g_string_new(nullptr);
    for (int leaf = 0; leaf < generator->node_count / 2; leaf++)
        g_string_append_printf(text, "%sName=s%d Nodes=n[%d-%d]\n", has_blocks ? "Block" : "Switch",
                               leaf, 2 * leaf + 1, 2 * leaf + 2);
    if (has_blocks)
        g_string_append(text, "BlockSizes=2,4\n");
    else
        g_string_append_printf(text, "SwitchName=top Switches=s[0-%d]\n",
                               generator->node_count / 2 - 1);
    return g_string_free(text, false);
}

static void append_random_job(const SlurmSiteGenerator *generator, GString *rows, int id,
                              int submit_time)
{
    int duration = draw_int(generator, 20, draw_bool_one_in(generator, 4) ? 5000 : 600);
    g_string_append_printf(rows, "{id: %d, submit: %d, duration: %d, account: a%d, user: u%d, ", id,
                           submit_time, duration, draw_int(generator, 0, 2),
                           draw_int(generator, 0, 1));
    append_random_choice(
        generator, rows,
        "gpus: 1|gpus: 1, cpus: 20|gpus: 2|gpus: 4, memory_gib: 40|gpus: 8|gpus: 8|gpus: 12|"
        "gpus: 16|gpus: 8, nodes: 2|gpus: 32, switches: 2|gpus: 0, cpus: 40|"
        "gpus: 1, exclusive: true|gpus: 8, min_gpus: 2");
    append_random_choice(generator, rows, "||, qos: low|, qos: low|, qos: high");
    append_random_choice(generator, rows, "||||, partition: top|, partition: 'top,all'");
    append_random_choice(
        generator, rows,
        "|||||||||, cancel_after: 700|, nice: 40|, nice: -900|, array: 9999, nice: 1, "
        "array_limit: 2|"
        ", requeue: false|, fails: true|, exits_on_notice: true");
    if (!draw_bool_one_in(generator, 8))
        g_string_append_printf(rows, ", time_limit: %d",
                               duration * draw_int(generator, 8, 40) / 10);
    if (id > 1 && draw_bool_one_in(generator, 12)) {
        append_random_choice(
            generator, rows,
            ", dependency: 'afterok:|, dependency: 'afterany:|, dependency: 'after:|"
            ", dependency: 'singleton,after:|, dependency: 'singleton?afterok:");
        g_string_append_printf(rows, "%d'", draw_int(generator, MAX(id - 9, 1), id - 1));
    }
    g_string_append(rows, generator->has_reservation && draw_bool_one_in(generator, 12)
                              ? ", reservation: r}, "
                              : "}, ");
}

static char *generate_scenario_keys(const SlurmSiteGenerator *generator)
{
    GString *text = g_string_new("trace: [{jobs: [");
    for (int id = 1, submit_time = 0,
             job_count = draw_int(generator, 20, 30 + 4 * generator->node_count);
         id <= job_count; id++)
        append_random_job(generator, text, id,
                          submit_time += draw_int(generator, 0, 1) *
                                         draw_int(generator, 0, 800 / generator->node_count));
    append_random_choice(
        generator, text,
        "]}]|]}]|]}, {service: {name: s, team: a0, gpus: 2, replicas: {peak: 3, trough: 1}}}]");
    append_random_choice(
        generator, text,
        ", checkpoint: none|, checkpoint: {interval: 5m, write: 40s, restore: 9s}");
    append_random_choice(
        generator, text,
        "||, events: [{at: 500, fail: 2, for: 900}]|, events: [{at: 700, evict: 1, for: 300}]|"
        ", events: [{at: 300, drain: 3, for: 1h}, {at: 9m, burst: {team: a1, jobs: 9, gpus: 2, "
        "duration: 100}}]");
    append_random_choice(
        generator, text,
        "|||, teams: {a1: {ceiling: 12}}|, teams: {a2: {budget: {gpu_hours: 3, per: 2h, hard: "
        "true}}}|, classes: {batch: {window: '00:10-06:00'}}");
    append_random_choice(
        generator, text,
        ", until: 8h, measure: {from: 0, to: end}|, until: 1h, measure: {from: 0, to: end}");
    return g_string_free(text, false);
}

/* Sets `description` to the generated files and scenario. */
static void run_random_site(SimFixture *fixture, uint32_t seed, GString *description)
{
    static const char *const TOPOLOGY_PLUGINS[] = {"TopologyPlugin=topology/tree\n",
                                                   "TopologyPlugin=topology/block\n", "", ""};
    g_autoptr(GRand) rng = g_rand_new_with_seed(seed);
    SlurmSiteGenerator generator = {.rng = rng};
    generator.node_count = 4 * draw_int(&generator, 1, draw_bool_one_in(&generator, 6) ? 18 : 3);
    generator.has_reservation = draw_bool_one_in(&generator, 4);
    int topology_index = draw_int(&generator, 0, 3);
    g_autofree char *conf = generate_conf(&generator, TOPOLOGY_PLUGINS[topology_index]),
                    *accounts = generate_accounts(&generator), *qos = generate_qos(&generator),
                    *scenario_keys = generate_scenario_keys(&generator),
                    *topology = topology_index < 2 ? generate_topology(&generator, topology_index)
                                                   : nullptr;
    const char *extra_keys = generator.has_reservation
                                 ? "reservations: {r: {Nodes: 'n[2-3]', Created: 100, "
                                   "StartTime: 1500, EndTime: 3000}}"
                                 : "";
    g_string_printf(description, "%s%s%s%s%s\n%s\n", conf, accounts, qos, topology ? topology : "",
                    extra_keys, scenario_keys);
    char *directory;
    g_autofree char *policy =
        write_slurm_files((SlurmFiles){conf, accounts, qos, topology, extra_keys}, &directory);
    run_scenario(fixture, "{%s, %s}", policy, scenario_keys);
    remove_slurm_files(directory);
}

/* Runs the scenario again with `options`. Returns the first violation, or nullptr. */
static const char *check_rerun(const SimFixture *fixture, SlurmRunOptions options)
{
    Record rerun_record;
    Error error;
    if (!slurm_schedule(&options, &fixture->scenario, &rerun_record, &error))
        fail_msg("%s", error.message);
    const char *violation = check_same_schedule(&fixture->record, &rerun_record);
    if (!violation && options.traced_job != NONE)
        violation = check_traced_wait_invariants(fixture, options.traced_job, &rerun_record);
    record_clear(&rerun_record);
    return violation;
}

static const char *check_invariants(const SimFixture *fixture)
{
    SlurmRunOptions unoptimized_options = get_slurm_run_options(fixture),
                    traced_options = unoptimized_options;
    unoptimized_options.disable_optimizations = true;
    traced_options.traced_job = fixture->scenario.trace.jobs.count * 2 / 3;
    const char *violation = check_bin_invariants(fixture);
    violation = violation ? violation : check_team_wait_invariants(fixture);
    violation = violation ? violation : check_rerun(fixture, unoptimized_options);
    return violation ? violation : check_rerun(fixture, traced_options);
}

static void test_random_sites_satisfy_invariants_and_match_unoptimized_run(void **state)
{
    int failure_count = 0;
    SeedRange seeds = get_seed_range(150, 1);
    g_autoptr(GString) description = g_string_new(nullptr);
    for (uint32_t seed = seeds.first_seed; seed < seeds.end_seed; seed++) {
        run_random_site(*state, seed, description);
        const char *violation = check_invariants(*state);
        if (violation)
            g_printerr("%sseed %u: %s\n", failure_count++ ? "" : description->str, seed, violation);
    }
    assert_int_equal(failure_count, 0);
}

/* The default seeds never trace a rejected job. The jobs traced under SEEDS are rejected for
 * BadConstraints, for AssocMaxSubmitJobLimit, and after an eviction because the job may not be
 * requeued. */
static void test_traced_job_that_is_rejected_satisfies_invariants(void **state)
{
    static const uint32_t SEEDS[] = {151, 156, 1790};
    g_autoptr(GString) description = g_string_new(nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(SEEDS); i++) {
        run_random_site(*state, SEEDS[i], description);
        assert_null(check_invariants(*state));
    }
}

/* Most of backfill's caches are used only with a large plan and many jobs of the same
 * time limit. */
static void test_deep_queue_matches_unoptimized_run(void **state)
{
    static const char *const CONF_VARIANTS[] = {
        "", "PartitionName=p Nodes=n[1-70] Default=YES\n",
        "SchedulerParameters=bf_resolution=300,bf_window=240,bf_node_space_size=40\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(CONF_VARIANTS); i++) {
        g_autofree char *conf = g_strconcat(
            "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core\nGresTypes=gpu\n"
            "PriorityType=priority/multifactor\nPriorityWeightFairshare=1000\n"
            "NodeName=n[1-72] CPUs=32 Gres=gpu:8\nPartitionName=all Nodes=ALL Default=YES\n",
            CONF_VARIANTS[i], nullptr);
        char *directory;
        g_autofree char *policy = write_slurm_files((SlurmFiles){.conf = conf}, &directory);
        run_scenario(
            *state,
            "{%s, until: 6h, measure: {from: 0, to: end}, seed: %zu, "
            "trace: {generate: {jobs: 2000, teams: 4, load: 3, gpus: 576, overestimate: 3}}}",
            policy, i + 1);
        remove_slurm_files(directory);
        SlurmRunOptions unoptimized_options = get_slurm_run_options(*state);
        unoptimized_options.disable_optimizations = true;
        assert_null(check_rerun(*state, unoptimized_options));
    }
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_random_sites_satisfy_invariants_and_match_unoptimized_run),
        SIM_TEST(test_traced_job_that_is_rejected_satisfies_invariants),
        SIM_TEST(test_deep_queue_matches_unoptimized_run),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
