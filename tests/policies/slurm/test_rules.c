/* Scheduling rules that no conformance recording covers. The expected values are derived from
 * Slurm's manuals and source. */
#include "tests/policies/slurm/slurm_fixture.h"

#define GPU_GRES "GresTypes=gpu\nAccountingStorageTRES=gres/gpu\n"
#define CONS_TRES GPU_GRES "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core\n"
#define NODES(count)                                                                               \
    "NodeName=n[1-" #count "] CPUs=32 RealMemory=64000 Gres=gpu:8\n"                               \
    "PartitionName=p Nodes=ALL Default=YES\n"
#define NO_SCHED_DELAY "SchedulerParameters=sched_interval=1,batch_sched_delay=0,bf_interval=1"
#define FIFO "SchedulerType=sched/builtin\n" NO_SCHED_DELAY "\n"
#define ENFORCE_LIMITS "AccountingStorageEnforce=limits\n"
#define ACCOUNT(settings)                                                                          \
    "Cluster - 'c':QOS='normal,low,high'\nParent - 'root'\nAccount - 'default'" settings "\n"
#define PREEMPT_QOS "PreemptType=preempt/qos\nPreemptMode=REQUEUE\n"
#define GRACE_TIME_QOS                                                                             \
    "Name|GraceTime|Preempt\nnormal|00:00:00|\nlow|00:01:40|\nhigh|00:00:00|low\n"

static void test_submission_waits_for_batch_sched_delay(void **state)
{
    run_slurm_jobs(*state, (SlurmFiles){.conf = CONS_TRES NODES(1) "SchedulerType=sched/builtin\n"},
                   "a 10 99 1; b 11 99 1; c 61 99 1", "");
    assert_starts(*state, "a=10 b=13 c=63");
}

static void test_only_full_pass_exceeds_default_queue_depth(void **state)
{
    run_slurm_jobs(
        *state,
        (SlurmFiles){.conf = CONS_TRES NODES(1) "SchedulerType=sched/builtin\n"
                                                "SchedulerParameters=default_queue_depth=1\n"},
        "a 10 99 1; b 10 99 1; c 10 99 1", "");
    assert_starts(*state, "a=10 b=10 c=60");
}

static void test_select_linear_allocates_whole_nodes(void **state)
{
    run_slurm_jobs(*state,
                   (SlurmFiles){.conf = GPU_GRES "SelectType=select/linear\n" FIFO NODES(1)},
                   "a 0 50 1; b 0 50 1", "");
    assert_starts(*state, "a=0 b=50");
}

static void test_job_times_out_at_first_check_after_over_time_limit(void **state)
{
    run_slurm_jobs(*state,
                   (SlurmFiles){.conf = CONS_TRES FIFO
                                "OverTimeLimit=1\nPartitionName=DEFAULT DefaultTime=2\n" NODES(1)},
                   "a 5 999 1; b 5 999 1 time_limit=10", "");
    assert_ends(*state, "a=210 b=150");
    assert_int_equal(get_attempt(*state, "a", 0)->outcome, OUTCOME_TIMEOUT);
}

static void test_job_over_max_time_stays_pending_without_blocking(void **state)
{
    run_slurm_jobs(
        *state, (SlurmFiles){.conf = CONS_TRES FIFO "PartitionName=DEFAULT MaxTime=1\n" NODES(1)},
        "a 0 9 8 time_limit=120; b 1 9 8", "");
    assert_starts(*state, "a=never b=1");
}

static void test_multi_partition_job_starts_in_first_available_partition(void **state)
{
    run_slurm_jobs(*state,
                   (SlurmFiles){.conf = CONS_TRES FIFO NODES(
                                    2) "PartitionName=x Nodes=n1\nPartitionName=y Nodes=n2\n"},
                   "a 0 99 8 partition=x; b 1 9 8 partition='x,y'", "");
    assert_starts(*state, "a=0 b=1");
    assert_placement(*state, "b", "1:8");
}

static void test_lln_selects_least_loaded_node(void **state)
{
    run_slurm_jobs(*state,
                   (SlurmFiles){.conf = CONS_TRES FIFO "PartitionName=DEFAULT LLN=YES\n" NODES(2)},
                   "a 0 99 1; b 1 99 1", "");
    assert_placement(*state, "b", "1:1");
}

static void test_block_topology_keeps_job_in_one_block(void **state)
{
    /* After a and b, the idle nodes n4, n7 and n8 would fit c, but they span two blocks. */
    run_slurm_jobs(
        *state,
        (SlurmFiles){.conf = CONS_TRES FIFO "TopologyPlugin=topology/block\n" NODES(8),
                     .topology =
                         "BlockName=x Nodes=n[1-4]\nBlockName=y Nodes=n[5-8]\nBlockSizes=4,8\n"},
        "a 0 99 16; b 1 50 24; c 2 9 24", "");
    assert_placement(*state, "a", "4:8 5:8");
    assert_placement(*state, "b", "0:8 1:8 2:8");
    assert_starts(*state, "c=51");
}

#define THREE_LEVEL_TREE                                                                           \
    "SwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n[3-4]\nSwitchName=c Nodes=n[5-6]\n"            \
    "SwitchName=d Nodes=n[7-8]\nSwitchName=x Switches=a,c\nSwitchName=y Switches=b,d\n"            \
    "SwitchName=top Switches=x,y\n"

static void test_tree_topology_prefers_nearest_leaf(void **state)
{
    run_slurm_jobs(*state,
                   (SlurmFiles){.conf = CONS_TRES FIFO "TopologyPlugin=topology/tree\n" NODES(8),
                                .topology = THREE_LEVEL_TREE},
                   "a 0 9 32", "");
    assert_placement(*state, "a", "0:8 1:8 4:8 5:8");
}

static void test_switches_request_expires_after_max_wait(void **state)
{
    run_slurm_jobs(*state,
                   (SlurmFiles){.conf = CONS_TRES FIFO "TopologyPlugin=topology/tree\n" NODES(8),
                                .topology = THREE_LEVEL_TREE},
                   "a 5 9 24 switches=1 locality_wait=100; b 200 9 24 switches=1", "");
    assert_starts(*state, "a=105 b=500");
}

static void test_node_limit_counts_shared_node_once(void **state)
{
    run_slurm_jobs(*state,
                   (SlurmFiles){.conf = CONS_TRES FIFO ENFORCE_LIMITS NODES(4),
                                .accounts = ACCOUNT(":GrpTRES=node=2")},
                   "a 0 99 4; b 1 99 4; c 2 50 8; d 3 9 8", "");
    assert_starts(*state, "a=0 b=1 c=2 d=52");
}

static void test_run_minutes_are_released_as_jobs_are_charged(void **state)
{
    /* Job a counts as 8 x 20 GPU-minutes initially, and as 8 x 10 after the calculation at 600
     * s. */
    run_slurm_jobs(*state,
                   (SlurmFiles){.conf = CONS_TRES FIFO ENFORCE_LIMITS
                                "PriorityType=priority/multifactor\n" NODES(2),
                                .accounts = ACCOUNT(":GrpTRESRunMins=gres/gpu=160")},
                   "a 0 1100 8 time_limit=1200; b 1 9 8 time_limit=600", "");
    assert_starts(*state, "a=0 b=600");
}

static void test_daily_usage_reset_renews_budget_at_midnight(void **state)
{
    run_slurm_jobs(
        *state,
        (SlurmFiles){.conf = CONS_TRES FIFO ENFORCE_LIMITS
                     "PriorityType=priority/multifactor\n"
                     "PriorityDecayHalfLife=0\nPriorityUsageResetPeriod=DAILY\n" NODES(1),
                     .accounts = ACCOUNT(":GrpTRESMins=gres/gpu=8")},
        "a 0 60 8; b 100 9 8", "");
    assert_starts(*state, "a=0 b=86400");
}

static void test_submit_limit_rejects_job(void **state)
{
    run_slurm_jobs(*state,
                   (SlurmFiles){.conf = CONS_TRES FIFO ENFORCE_LIMITS NODES(1),
                                .accounts = ACCOUNT(":MaxSubmitJobs=2")},
                   "a 0 50 8; b 1 50 8; c 2 9 8; d 60 9 8", "");
    assert_starts(*state, "a=0 b=50 c=never d=100");
}

static void test_dependency_supports_delay_and_disjunction(void **state)
{
    run_slurm_jobs(*state, (SlurmFiles){.conf = CONS_TRES FIFO NODES(1)},
                   "1 5 500 1; 2 5 20 1; 3 6 9 1 dependency='after:1+2'; 4 6 9 1 "
                   "dependency='afterok:1?afterok:2'",
                   "");
    assert_starts(*state, "3=125 4=26");
}

/* If each notification registered the dependent twice, it would be registered 2^40 times. */
static void test_dependency_on_many_sequential_jobs_is_satisfied(void **state)
{
    g_autoptr(GString) jobs = g_string_new(nullptr);
    g_autoptr(GString) ids = g_string_new(nullptr);
    for (int id = 1; id <= 40; id++) {
        g_string_append_printf(jobs, "%d 1 10 8; ", id);
        g_string_append_printf(ids, ":%d", id);
    }
    g_string_append_printf(jobs, "last 2 9 8 dependency='afterok%s'", ids->str);
    run_slurm_jobs(*state, (SlurmFiles){.conf = CONS_TRES FIFO NODES(1)}, jobs->str, "");
    assert_starts(*state, "40=391 last=402");
}

static void test_singleton_waits_for_earlier_jobs_with_same_user_and_name(void **state)
{
    /* Job c waits until a has failed, although its direct predecessor b was cancelled earlier. */
    run_slurm_jobs(
        *state, (SlurmFiles){.conf = CONS_TRES FIFO NODES(1)},
        "a 1 50 1 dependency=singleton fails=true; b 2 9 1 dependency=singleton cancel_after=5; "
        "c 3 20 1 dependency=singleton; d 4 9 1 dependency=singleton user=bo; "
        "e 5 9 1 dependency='singleton:x'; f 6 9 1 dependency='singleton:x,afterany:a'; "
        "g 7 9 1 dependency=singleton; h 8 9 1",
        "");
    assert_starts(*state, "a=1 b=never c=52 d=4 e=5 f=52 g=73 h=8");
}

static void test_singleton_treats_array_as_one_job(void **state)
{
    run_slurm_jobs(*state, (SlurmFiles){.conf = CONS_TRES FIFO NODES(1)},
                   "a 1 9 1 dependency=singleton; 7_0 2 20 1 array=7 dependency=singleton; "
                   "7_1 2 30 1 array=7 dependency=singleton; b 3 9 1 dependency=singleton",
                   "");
    assert_starts(*state, "7_0=11 7_1=11 b=42");
}

static void test_depth_oblivious_dampens_user_ratio_opposite_to_account_ratio(void **state)
{
    /* Account a has used 3 times its share and account b half of its share. Within the accounts,
     * user u has used 5/3 of its share, v 1/3, w 1/2 and x 3/2. The factor is 2^-(account x
     * user^k), where k is 1 for u and w, 1 / (1 + (5 ln 3)^2) = 0.032078 for v, and 1 / (1 + (5 ln
     * 2)^2) = 0.076856 for x. */
    static const double EXPECTED_PRIORITIES[] = {3125, 13433, 84089, 69939};
    SimFixture *fixture = *state;
    run_slurm_jobs(
        fixture,
        (SlurmFiles){.conf =
                         CONS_TRES FIFO "PriorityType=priority/multifactor\n"
                                        "PriorityFlags=DEPTH_OBLIVIOUS\nPriorityDecayHalfLife=0\n"
                                        "PriorityUsageResetPeriod=NONE\n"
                                        "PriorityWeightFairshare=100000\n" NODES(1),
                     .accounts = "Cluster - 'c'\nParent - 'root'\nUser - 'root':Fairshare=1\n"
                                 "Account - 'a':Fairshare=1\nAccount - 'b':Fairshare=2\n"
                                 "Parent - 'a'\nUser - 'u'\nUser - 'v'\n"
                                 "Parent - 'b'\nUser - 'w'\nUser - 'x'\n"},
        "1 0 1000 1 account=a user=u; 2 0 200 1 account=a user=v; 3 0 100 1 account=b user=w; "
        "4 0 300 1 account=b user=x; 5 2000 9 1 account=a user=u; 6 2000 9 1 account=a user=v; "
        "7 2000 9 1 account=b user=w; 8 2000 9 1 account=b user=x",
        "");
    double usage[16], fairshare_factors[16];
    int64_t priorities[8];
    SlurmRunOptions options = get_slurm_run_options(fixture);
    options.priority_snapshot = &(PrioritySnapshot){usage, fairshare_factors, priorities};
    Record record;
    Error error;
    assert_true(slurm_schedule(&options, &fixture->scenario, &record, &error));
    record_clear(&record);
    for (int i = 0; i < 4; i++)
        assert_near((double)priorities[4 + i], EXPECTED_PRIORITIES[i], 1);
}

/* Each job's priority is 1000 minus its nice value. */
#define NICE_PRIORITY "PriorityType=priority/multifactor\nPriorityWeightPartition=1000\n"

static void test_within_mode_preempts_only_lower_priority(void **state)
{
    const char *jobs = "a 0 500 8 nice=3; b 1 500 8 nice=7; same 10 9 8 nice=7; c 20 9 8 nice=5";
    run_slurm_jobs(*state,
                   (SlurmFiles){.conf = CONS_TRES FIFO NICE_PRIORITY
                                "PreemptType=preempt/qos\nPreemptMode=REQUEUE,WITHIN\n" NODES(2)},
                   jobs, "");
    assert_preemptions(*state, "b<c@20");
    run_slurm_jobs(*state, (SlurmFiles){.conf = CONS_TRES FIFO NICE_PRIORITY PREEMPT_QOS NODES(2)},
                   jobs, "");
    assert_starts(*state, "c=500");
}

static void test_within_mode_can_be_set_per_qos(void **state)
{
    run_slurm_jobs(
        *state,
        (SlurmFiles){.conf = CONS_TRES FIFO NICE_PRIORITY PREEMPT_QOS NODES(2),
                     .accounts = ACCOUNT(""),
                     .qos = "Name|PreemptMode\nnormal|cluster\nlow|cancel,within\nhigh|cluster\n"},
        "a 0 500 8 nice=9; b 1 500 8 nice=9 qos=low; c 10 9 8 qos=low; d 11 9 8", "");
    assert_preemptions(*state, "b<c@10");
    assert_attempts(*state, "b", "1-10:8");
    assert_starts(*state, "c=10 d=19");
}

static void test_within_without_preempt_mode_disables_preemption(void **state)
{
    run_slurm_jobs(*state,
                   (SlurmFiles){.conf = CONS_TRES FIFO NICE_PRIORITY PREEMPT_QOS NODES(1),
                                .qos = "Name|PreemptMode\nnormal|within\n"},
                   "a 0 500 8 nice=9; b 10 9 8", "");
    assert_starts(*state, "b=500");
}

static void test_within_mode_orders_by_priority_before_tier(void **state)
{
    const char *jobs = "a 0 50 8; b 1 9 8 nice=9 partition=top; c 2 9 8 nice=5";
#define TWO_TIERS NODES(1) "PartitionName=top Nodes=ALL PriorityTier=2\n"
    run_slurm_jobs(*state,
                   (SlurmFiles){.conf = CONS_TRES FIFO NICE_PRIORITY
                                "PreemptType=preempt/qos\nPreemptMode=REQUEUE,WITHIN\n" TWO_TIERS},
                   jobs, "");
    assert_starts(*state, "c=50 b=59");
    run_slurm_jobs(*state, (SlurmFiles){.conf = CONS_TRES FIFO NICE_PRIORITY PREEMPT_QOS TWO_TIERS},
                   jobs, "");
    assert_starts(*state, "b=50 c=59");
}

static void test_preemptee_keeps_running_during_grace_time(void **state)
{
    /* GraceTime ends at 110 s. The periodic check at 120 s precedes the preemptor's retry at
     * 130 s. */
    SimFixture *fixture = *state;
    run_slurm_jobs(fixture,
                   (SlurmFiles){.conf = CONS_TRES FIFO PREEMPT_QOS NODES(1),
                                .accounts = ACCOUNT(""),
                                .qos = GRACE_TIME_QOS},
                   "a 0 500 8 qos=low; b 10 9 8 qos=high", "");
    const Attempt *attempt = get_attempt(fixture, "a", 0);
    assert_int_equal(attempt->notice_time, 10 * SECOND);
    assert_int_equal(attempt->work, 120 * SECOND);
    assert_attempts(fixture, "a", "0-120:8 241-741:8");
    assert_near(fixture->record.team_waits[0][REASON_PREEMPTION], 110, 1e-9);
    assert_near(fixture->record.team_waits[0][REASON_HELD], 121, 1e-9);
}

static void test_preemptee_exits_after_writing_checkpoint(void **state)
{
    run_slurm_jobs(*state,
                   (SlurmFiles){.conf = CONS_TRES FIFO PREEMPT_QOS NODES(1),
                                .accounts = ACCOUNT(""),
                                .qos = GRACE_TIME_QOS},
                   "a 0 500 8 qos=low; b 10 9 8 qos=high",
                   "checkpoint: {interval: 0, write: 20, restore: 5}");
    assert_attempts(*state, "a", "0-30:8 151-646:8");
}

static void test_youngest_first_preempts_latest_started_job(void **state)
{
    run_slurm_jobs(*state,
                   (SlurmFiles){.conf = CONS_TRES PREEMPT_QOS NO_SCHED_DELAY
                                ",preempt_youngest_first\n" NODES(2),
                                .accounts = ACCOUNT(""),
                                .qos = "Name|Preempt\nnormal|\nlow|\nhigh|low\n"},
                   "a 0 500 8 qos=low; b 1 500 8 qos=low; c 10 9 8 qos=high", "");
    assert_preemptions(*state, "b<c@10");
}

static void test_job_below_min_age_reserves_no_nodes(void **state)
{
    const char *jobs = "a 0 100 8 time_limit=120; b 1 9 16 time_limit=60; c 2 9 8 time_limit=600";
    run_slurm_jobs(*state, (SlurmFiles){.conf = CONS_TRES NO_SCHED_DELAY "\n" NODES(2)}, jobs, "");
    assert_starts(*state, "b=100 c=109");
    run_slurm_jobs(
        *state, (SlurmFiles){.conf = CONS_TRES NO_SCHED_DELAY ",bf_min_age_reserve=60\n" NODES(2)},
        jobs, "");
    assert_starts(*state, "b=100 c=2");
}

static void test_reaching_min_age_triggers_scheduling_pass(void **state)
{
    /* From 700 s, job d blocks n1 and n2. Job b then has no eligible node and stops blocking c. */
    run_slurm_jobs(
        *state,
        (SlurmFiles){.conf = CONS_TRES "SchedulerType=sched/builtin\n" NO_SCHED_DELAY
                                       ",bf_min_age_reserve=300\n"
                                       "NodeName=n3 CPUs=32 RealMemory=64000 Gres=gpu:4\n" NODES(
                                           2) "PartitionName=top Nodes=n[1-2] PriorityTier=2\n"},
        "a 0 1000 16 partition=top; b 1 9 8 nodes=1; c 350 9 1; d 400 9 8 partition=top", "");
    assert_starts(*state, "c=700");
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_submission_waits_for_batch_sched_delay),
        SIM_TEST(test_only_full_pass_exceeds_default_queue_depth),
        SIM_TEST(test_select_linear_allocates_whole_nodes),
        SIM_TEST(test_job_times_out_at_first_check_after_over_time_limit),
        SIM_TEST(test_job_over_max_time_stays_pending_without_blocking),
        SIM_TEST(test_multi_partition_job_starts_in_first_available_partition),
        SIM_TEST(test_lln_selects_least_loaded_node),
        SIM_TEST(test_block_topology_keeps_job_in_one_block),
        SIM_TEST(test_tree_topology_prefers_nearest_leaf),
        SIM_TEST(test_switches_request_expires_after_max_wait),
        SIM_TEST(test_node_limit_counts_shared_node_once),
        SIM_TEST(test_run_minutes_are_released_as_jobs_are_charged),
        SIM_TEST(test_daily_usage_reset_renews_budget_at_midnight),
        SIM_TEST(test_submit_limit_rejects_job),
        SIM_TEST(test_dependency_supports_delay_and_disjunction),
        SIM_TEST(test_dependency_on_many_sequential_jobs_is_satisfied),
        SIM_TEST(test_singleton_waits_for_earlier_jobs_with_same_user_and_name),
        SIM_TEST(test_singleton_treats_array_as_one_job),
        SIM_TEST(test_depth_oblivious_dampens_user_ratio_opposite_to_account_ratio),
        SIM_TEST(test_within_mode_preempts_only_lower_priority),
        SIM_TEST(test_within_mode_can_be_set_per_qos),
        SIM_TEST(test_within_without_preempt_mode_disables_preemption),
        SIM_TEST(test_within_mode_orders_by_priority_before_tier),
        SIM_TEST(test_preemptee_keeps_running_during_grace_time),
        SIM_TEST(test_preemptee_exits_after_writing_checkpoint),
        SIM_TEST(test_youngest_first_preempts_latest_started_job),
        SIM_TEST(test_job_below_min_age_reserves_no_nodes),
        SIM_TEST(test_reaching_min_age_triggers_scheduling_pass),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
