/* Tests of the Volcano policy. The expected values follow from Volcano's published rules. */
#include "tests/support/sim_fixture.h"

static void test_proportion_redistributes_unused_share_by_weight(void **state)
{
    run_jobs(*state, "a 0 1h 10 team=A",
             "cluster: {nodes: 25, gpus_per_node: 4}, policy: volcano, "
             "teams: {A: {share: 1}, B: {share: 1}, C: {share: 2}}, "
             "events: [{at: 0, burst: {team: B, jobs: 80, gpus: 1, duration: 1h}}, "
             "{at: 0, burst: {team: C, jobs: 80, gpus: 1, duration: 1h}}]");
    assert_team_gpus(*state, 0, "10 30 60");
}

static void test_proportion_caps_queue_at_deserved_despite_idle_gpus(void **state)
{
    const SimFixture *fixture = *state;
    run_jobs(*state, "a 0 100 12 team=A; b 0 100 12 team=B",
             TWO_NODES "policy: volcano, teams: {A: {share: 1}, B: {share: 1}}, "
                       "measure: {to: 100}");
    assert_starts(fixture, "a=never b=never");
    assert_bin(fixture, BIN_IDLE_QUOTA, 1600);
}

static void test_proportion_clamps_deserved_to_capability_and_guarantee(void **state)
{
    const char *bursts = "events: [{at: 0, burst: {team: A, jobs: 16, gpus: 1, duration: 1h}}, "
                         "{at: 0, burst: {team: B, jobs: 16, gpus: 1, duration: 1h}}]";
    run_jobs(*state, "a 0 1h 1 team=A",
             TWO_NODES "policy: volcano, teams: {A: {share: 3, ceiling: 5}, B: {share: 1}}, %s",
             bursts);
    assert_team_gpus(*state, 0, "5 11");
    run_jobs(*state, "a 0 1h 1 team=A",
             TWO_NODES "policy: volcano, teams: {A: {share: 3}, B: {share: 1, floor: 7}}, %s",
             bursts);
    assert_team_gpus(*state, 0, "9 7");
}

#define CAPACITY_SCENARIO                                                                          \
    TWO_NODES "teams: {A: {quota: 8}, B: {quota: 8, floor: 2}}, "                                  \
              "policy: {volcano: {plugin: capacity, %s}}"
#define B_REQUESTS_8_GPUS ", events: [{at: 100, burst: {team: B, jobs: 8, gpus: 1, duration: 1h}}"

static void test_capacity_lends_and_reclaims_quota_above_guarantee(void **state)
{
    const SimFixture *fixture = *state;
    run_jobs(*state, "a 0 9h 1 team=A",
             CAPACITY_SCENARIO B_REQUESTS_8_GPUS
             ", {at: 0, burst: {team: A, jobs: 15, gpus: 1, duration: 9h}}]",
             "");
    assert_team_gpus(fixture, 0, "14 0");
    assert_team_gpus(fixture, 100 * SECOND, "14 2");
    assert_team_gpus(fixture, 130 * SECOND, "8 8");
    assert_int_equal(count_preemptions_until(fixture, 2 * HOUR), 6);
    assert_true(fixture->record.team_waits[0][REASON_FLOORS] >= 200);
}

static void test_reclaim_pods_evicts_only_pods_above_min_size(void **state)
{
    run_jobs(*state, "a 0 9h 14 team=A pods=14", CAPACITY_SCENARIO B_REQUESTS_8_GPUS "]",
             "reclaim: pods");
    assert_team_gpus(*state, HOUR, "14 2");
    run_jobs(*state, "a 0 9h 14 team=A pods=14 min_gpus=1", CAPACITY_SCENARIO B_REQUESTS_8_GPUS "]",
             "reclaim: pods");
    assert_team_gpus(*state, 0, "14 0");
    assert_team_gpus(*state, 100 * SECOND, "8 8");
}

static void test_gang_is_reclaimed_unless_reclaim_is_disabled(void **state)
{
    const char *jobs = "a 0 900 14 team=A pods=14; b 100 50 8 team=B";
    run_jobs(*state, jobs, CAPACITY_SCENARIO, "");
    assert_preemptions(*state, "a<b@100");
    run_jobs(*state, jobs, CAPACITY_SCENARIO, "reclaim: none");
    assert_starts(*state, "b=900");
    run_jobs(*state, jobs, CAPACITY_SCENARIO, "queues: {A: {reclaimable: false}}");
    assert_starts(*state, "b=900");
}

static void test_capacity_does_not_reclaim_below_guarantee(void **state)
{
    run_jobs(*state, "b 0 900 16 team=B; a 100 50 8 team=A", CAPACITY_SCENARIO, "");
    assert_starts(*state, "a=900");
}

static void test_job_exceeding_deserved_does_not_reclaim(void **state)
{
    run_jobs(*state, "a 0 900 14 team=A; b 100 50 9 team=B", CAPACITY_SCENARIO, "");
    assert_starts(*state, "b=900");
}

static void test_reclaim_evicts_nothing_unless_entire_gang_fits(void **state)
{
    run_jobs(*state,
             "s1 0 900 5 team=A class=serving; s2 0 900 5 team=A class=serving; "
             "x 1 900 2 team=A; y 1 900 2 team=A; b 100 50 8 team=B pods=2",
             CAPACITY_SCENARIO, "");
    assert_preemptions(*state, "");
}

static void test_preemption_within_queue_requires_preempt_action(void **state)
{
    const char *jobs = "low 0 900 8 team=A; b 0 900 8 team=B; high 100 50 8 team=A priority=9";
    run_jobs(*state, jobs, CAPACITY_SCENARIO, "");
    assert_starts(*state, "high=900");
    run_jobs(*state, jobs, CAPACITY_SCENARIO, "preempt: gangs");
    assert_preemptions(*state, "low<high@100");
}

static void test_queues_are_ordered_by_priority_then_share(void **state)
{
    const char *jobs = "a1 0 900 6 team=A; b1 0 900 2 team=B; blocker 0 100 8 team=B; "
                       "a2 10 50 8 team=A; b2 20 50 8 team=B";
    run_jobs(*state, jobs, CAPACITY_SCENARIO, "reclaim: none");
    assert_starts(*state, "b2=100 a2=150");
    run_jobs(*state, jobs, CAPACITY_SCENARIO, "reclaim: none, queues: {A: {priority: 1}}");
    assert_starts(*state, "a2=100 b2=150");
}

static void test_job_that_does_not_fit_is_skipped(void **state)
{
    run_jobs(*state, "a 0 100 4; wide 1 50 8; small 2 500 4", ONE_NODE "policy: volcano");
    assert_starts(*state, "small=2 wide=502");
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_proportion_redistributes_unused_share_by_weight),
        SIM_TEST(test_proportion_caps_queue_at_deserved_despite_idle_gpus),
        SIM_TEST(test_proportion_clamps_deserved_to_capability_and_guarantee),
        SIM_TEST(test_capacity_lends_and_reclaims_quota_above_guarantee),
        SIM_TEST(test_reclaim_pods_evicts_only_pods_above_min_size),
        SIM_TEST(test_gang_is_reclaimed_unless_reclaim_is_disabled),
        SIM_TEST(test_capacity_does_not_reclaim_below_guarantee),
        SIM_TEST(test_job_exceeding_deserved_does_not_reclaim),
        SIM_TEST(test_reclaim_evicts_nothing_unless_entire_gang_fits),
        SIM_TEST(test_preemption_within_queue_requires_preempt_action),
        SIM_TEST(test_queues_are_ordered_by_priority_then_share),
        SIM_TEST(test_job_that_does_not_fit_is_skipped),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
