/* Tests of the Run:ai policy. The expected values follow from the published rules of KAI. */
#include "tests/support/sim_fixture.h"

#define NO_NOTICE_OR_HISTORY "notice: 0, history: 0"

/* Of 40 GPUs, A has 36 in single-GPU jobs and C has 4. B then submits `job_count` jobs of `gpus`
 * GPUs each. */
static void run_reclaim_scenario(SimFixture *fixture, int job_count, int gpus)
{
    run_scenario(
        fixture,
        "{cluster: {nodes: 5}, policy: {runai: {history: 0}}, teams: {A: {quota: 10, share: "
        "1}, B: {quota: 10, share: 3}, C: {quota: 10, share: 1}}, "
        "trace: {jobs: [{submit: 0, team: C, gpus: 4, duration: 9h}]}, "
        "events: [{at: 0, burst: {team: A, jobs: 40, gpus: 1, duration: 9h}}, "
        "{at: 1h, burst: {team: B, jobs: %d, gpus: %d, duration: 9h}}]}",
        job_count, gpus);
}

static void test_fair_share_is_quota_plus_weighted_surplus(void **state)
{
    const SimFixture *fixture = *state;
    run_reclaim_scenario(*state, 40, 1);
    assert_team_gpus(fixture, 0, "36 0 4");
    assert_team_gpus(fixture, HOUR + 30 * SECOND, "14 22 4");
    assert_int_equal(count_preemptions_until(fixture, 2 * HOUR), 22);
}

static void test_job_exceeding_fair_share_does_not_reclaim(void **state)
{
    run_reclaim_scenario(*state, 1, 24);
    assert_team_gpus(*state, 2 * HOUR, "36 0 4");
    assert_preemptions(*state, "");
}

/* For one week A uses 75% of the 16 GPUs and B 25%; then both request all 16. `quota` is the
 * quota of A. */
static void run_usage_history_scenario(SimFixture *fixture, int quota, const char *settings)
{
    run_jobs(fixture, "a 0 1w 12 team=A; b 0 1w 4 team=B",
             TWO_NODES "teams: {A: {quota: %d, share: 1}, B: {quota: 0, share: 1}}, "
                       "policy: {runai: {%s}}, "
                       "events: [{at: 1w, burst: {team: A, jobs: 16, gpus: 1, duration: 1h}}, "
                       "{at: 1w, burst: {team: B, jobs: 16, gpus: 1, duration: 1h}}]",
             quota, settings);
}

static void test_historical_usage_adjusts_weights(void **state)
{
    run_usage_history_scenario(*state, 0, "");
    assert_team_gpus(*state, WEEK, "4 12");
    run_usage_history_scenario(*state, 0, "history: 0");
    assert_team_gpus(*state, WEEK, "8 8");
}

static void test_historical_usage_does_not_reduce_quota(void **state)
{
    run_usage_history_scenario(*state, 8, "");
    assert_team_gpus(*state, WEEK, "10 6");
}

static void test_higher_priority_queue_receives_entire_surplus(void **state)
{
    run_usage_history_scenario(*state, 4, "queues: {B: {priority: 1}}");
    assert_team_gpus(*state, WEEK, "4 12");
    run_usage_history_scenario(*state, 4, "queues: {A: {priority: 1}}");
    assert_team_gpus(*state, WEEK, "16 0");
}

/* With 8 GPUs and the weights 1 : 2 : 4, the exact shares are 1.14, 2.29 and 4.57. */
static void test_rounding_assigns_gpu_to_largest_remainder(void **state)
{
    run_jobs(*state, "first 0 1 1 team=A",
             ONE_NODE "policy: {runai: {history: 0}}, teams: {A: {quota: 0, share: 1}, "
                      "B: {quota: 0, share: 2}, C: {quota: 0, share: 4}}, "
                      "events: [{at: 9, burst: {team: A, jobs: 8, gpus: 1, duration: 1h}}, "
                      "{at: 9, burst: {team: B, jobs: 8, gpus: 1, duration: 1h}}, "
                      "{at: 9, burst: {team: C, jobs: 8, gpus: 1, duration: 1h}}]");
    assert_team_gpus(*state, MINUTE, "1 2 5");
}

#define EQUAL_QUOTAS "teams: {A: {quota: 4}, B: {quota: 4}}, "

static void test_last_victim_may_reduce_queue_below_quota(void **state)
{
    run_jobs(*state, "a 0 900 8 team=A; b 10 100 1 team=B",
             ONE_NODE EQUAL_QUOTAS "policy: {runai: {" NO_NOTICE_OR_HISTORY "}}");
    assert_preemptions(*state, "a<b@10");
}

/* A exceeds its quota by 2 GPUs, so only one of its jobs is reclaimable, but b needs both. */
static void test_reclaim_stops_once_queue_is_within_quota(void **state)
{
    run_jobs(*state, "a1 0 900 4 team=A; a2 0 900 4 team=A; c 0 900 8 team=C; b 10 100 6 team=B",
             TWO_NODES "teams: {A: {quota: 6}, B: {quota: 6}, C: {quota: 8}}, "
                       "policy: {runai: {" NO_NOTICE_OR_HISTORY "}}");
    assert_starts(*state, "b=900");
}

static void test_non_preemptible_job_is_limited_to_quota_and_not_evicted(void **state)
{
    run_jobs(*state,
             "in_quota 0 900 4 team=A priority=100; over_quota 0 50 2 team=A priority=100; "
             "large 0 50 6 team=B priority=100; high 10 50 8 team=A priority=99",
             ONE_NODE EQUAL_QUOTAS "policy: {runai: {" NO_NOTICE_OR_HISTORY "}}");
    assert_starts(*state, "in_quota=0 over_quota=900 large=never high=950");
    assert_int_equal(((const SimFixture *)*state)->record.job_results[2].obstacle, OBSTACLE_QUOTA);
}

static void test_non_preemptible_priority_is_configurable(void **state)
{
    run_jobs(*state, "above 0 50 6 team=A priority=10; below 0 50 6 team=B priority=9",
             ONE_NODE EQUAL_QUOTAS "policy: {runai: {unpreemptible_from: 10}}");
    assert_starts(*state, "above=never below=0");
}

static void test_preempt_evicts_only_within_queue(void **state)
{
    run_jobs(*state,
             "b 0 900 4 team=B; a1 0 900 2 team=A priority=5; a2 0 900 2 team=A priority=7; "
             "new 10 100 2 team=A priority=9",
             ONE_NODE EQUAL_QUOTAS "policy: {runai: {" NO_NOTICE_OR_HISTORY "}}");
    assert_preemptions(*state, "a1<new@10");
}

static void test_reclaim_and_preempt_use_separate_min_runtimes(void **state)
{
    const char *scenario =
        ONE_NODE EQUAL_QUOTAS "policy: {runai: {" NO_NOTICE_OR_HISTORY
                              ", reclaim_min_runtime: 300, preempt_min_runtime: 60}}";
    run_jobs(*state, "a 0 900 8 team=A; b 10 100 4 team=B", "%s", scenario);
    assert_preemptions(*state, "a<b@300");
    run_jobs(*state, "a 0 900 8 team=A; same_team 10 100 4 team=A priority=1", "%s", scenario);
    assert_preemptions(*state, "a<same_team@60");
}

static void test_reclaim_uses_min_runtime_of_child_of_common_ancestor(void **state)
{
    const char *scenario =
        ONE_NODE "teams: {P: {quota: 4}, A: {parent: P, quota: 2}, "
                 "S: {parent: P, quota: 2}, B: {quota: 4}}, policy: {runai: {" NO_NOTICE_OR_HISTORY
                 ", queues: {P: {reclaim_min_runtime: 500}, "
                 "A: {reclaim_min_runtime: 100}}}}";
    run_jobs(*state, "a 0 900 8 team=A; sibling 10 50 2 team=S", "%s", scenario);
    assert_preemptions(*state, "a<sibling@100");
    run_jobs(*state, "a 0 900 8 team=A; other_tree 10 50 2 team=B", "%s", scenario);
    assert_preemptions(*state, "a<other_tree@500");
}

static void test_elastic_job_shrinks_before_min_runtime(void **state)
{
    run_jobs(*state, "a 0 800 8 team=A min_gpus=2; b 100 100 4 team=B",
             ONE_NODE EQUAL_QUOTAS "elastic: {resize: 0, cooldown: 0, efficiency: 1}, "
                                   "policy: {runai: {" NO_NOTICE_OR_HISTORY
                                   ", reclaim_min_runtime: 1h}}");
    assert_attempts(*state, "a", "0-100:8 100-200:4 200-850:8");
}

static void test_reclaimed_gpus_are_reserved_for_reclaimer(void **state)
{
    const SimFixture *fixture = *state;
    run_jobs(*state, "a 0 900 8 team=A; b 10 100 4 team=B; small 20 500 8 team=A",
             ONE_NODE EQUAL_QUOTAS "checkpoint: none, policy: runai");
    assert_starts(*state, "b=40");
    assert_near(fixture->record.team_waits[1][REASON_PREEMPTION], 30, 1e-9);
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_fair_share_is_quota_plus_weighted_surplus),
        SIM_TEST(test_job_exceeding_fair_share_does_not_reclaim),
        SIM_TEST(test_historical_usage_adjusts_weights),
        SIM_TEST(test_historical_usage_does_not_reduce_quota),
        SIM_TEST(test_higher_priority_queue_receives_entire_surplus),
        SIM_TEST(test_rounding_assigns_gpu_to_largest_remainder),
        SIM_TEST(test_last_victim_may_reduce_queue_below_quota),
        SIM_TEST(test_reclaim_stops_once_queue_is_within_quota),
        SIM_TEST(test_non_preemptible_job_is_limited_to_quota_and_not_evicted),
        SIM_TEST(test_non_preemptible_priority_is_configurable),
        SIM_TEST(test_preempt_evicts_only_within_queue),
        SIM_TEST(test_reclaim_and_preempt_use_separate_min_runtimes),
        SIM_TEST(test_reclaim_uses_min_runtime_of_child_of_common_ancestor),
        SIM_TEST(test_elastic_job_shrinks_before_min_runtime),
        SIM_TEST(test_reclaimed_gpus_are_reserved_for_reclaimer),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
