/* Tests which jobs quotas, floors and ceilings admit, and in which order those jobs start. */
#include "tests/support/sim_fixture.h"

#define EQUAL_QUOTAS ONE_NODE "teams: {x: {quota: 4}, y: {quota: 4}}, "

static void test_static_quota_is_never_exceeded(void **state)
{
    run_jobs(*state, "a 0 100 4 team=x; b 0 100 4 team=x; c 10 100 4 team=y",
             EQUAL_QUOTAS "policy: {admission: static-quota}, measure: {to: end}");
    assert_starts(*state, "a=0 b=100 c=10");
    assert_bin(*state, BIN_IDLE_QUOTA, 4 * 10);
}

static void test_only_preemptible_job_may_borrow(void **state)
{
    run_jobs(*state, "a 0 100 4 team=x; b 0 100 4 team=x", EQUAL_QUOTAS "policy: cohort");
    assert_starts(*state, "b=0");
    run_jobs(*state, "a 0 100 4 team=x class=serving; b 0 100 4 team=x class=serving",
             EQUAL_QUOTAS "policy: cohort");
    assert_starts(*state, "b=100");
}

static void test_quota_covers_non_preemptible_then_priority_then_oldest(void **state)
{
    const struct {
        const char *columns, *expected;
    } cases[] = {{"priority=0", "b<c@20"},
                 {"priority=1", "a<c@20"},
                 {"priority=-1 class=serving", "a<c@20"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *jobs = g_strdup_printf(
            "a 0 100 4 team=x; b 10 100 4 team=x %s; c 20 100 4 team=y", cases[i].columns);
        run_jobs(*state, jobs, EQUAL_QUOTAS "policy: cohort");
        assert_preemptions(*state, cases[i].expected);
    }
}

static void test_quota_coverage_skips_job_that_does_not_fit(void **state)
{
    run_jobs(
        *state,
        "a 0 100 3 team=x; b 1 100 2 team=x; c 2 100 1 team=x; d 3 100 2 team=x; e 9 100 4 team=y",
        EQUAL_QUOTAS "policy: cohort");
    assert_preemptions(*state, "b<e@9 d<e@9");
}

static void test_jobs_start_in_order_of_floor_quota_and_borrowing(void **state)
{
    run_jobs(*state,
             "a 0 100 8 team=q; borrower 1 100 8 team=b priority=9; quota 2 100 8 team=q; floor "
             "3 100 8 team=f",
             ONE_NODE
             "teams: {b: {quota: 0}, q: {quota: 8}, f: {quota: 8, floor: 8}}, policy: "
             "{admission: cohort, order: priority, preemption: requeue}, checkpoint: none");
    /* `floor` preempts `a`, which is requeued within its quota and starts before `quota`. */
    assert_starts(*state, "floor=3 quota=203 borrower=303");
}

static void test_floor_is_lent_only_to_preemptible_jobs(void **state)
{
    const char *config = ONE_NODE "teams: {x: {floor: 4}}, policy: {preemption: %s}";
    run_jobs(*state, "a 0 100 4 team=y; b 0 100 4 team=y; c 10 20 4 team=x", config, "requeue");
    assert_preemptions(*state, "b<c@10");
    run_jobs(*state, "a 0 100 4 team=y; b 0 100 4 team=y; c 10 20 4 team=x", config, "none");
    assert_starts(*state, "b=100 c=10");
    run_jobs(*state,
             "a 0 100 4 team=y class=serving; b 0 100 4 team=y class=serving; c 10 20 4 team=x",
             config, "requeue");
    assert_starts(*state, "b=100 c=10");
}

static void test_ceiling_applies_without_quota_admission(void **state)
{
    run_jobs(*state, "a 0 100 2 team=x; b 0 100 2 team=x; c 0 100 2 team=y",
             ONE_NODE "teams: {x: {ceiling: 3}}, policy: fifo");
    assert_starts(*state, "a=0 b=100 c=0");
}

static void test_unschedulable_job_blocks_no_job(void **state)
{
    const SimFixture *fixture = *state;
    run_jobs(
        *state,
        "over_cluster 0 9 9 team=z; over_ceiling 0 9 3 team=x; over_quota 0 9 5 team=y; a 0 9 4 "
        "team=y; b 0 9 2 team=x",
        ONE_NODE
        "teams: {x: {quota: 2, ceiling: 2}, y: {quota: 4}}, policy: {admission: static-quota}");
    assert_starts(*state, "over_cluster=never over_ceiling=never over_quota=never a=0 b=0");
    assert_int_equal(fixture->record.job_results[0].obstacle, OBSTACLE_NODES);
    assert_int_equal(fixture->record.job_results[1].obstacle, OBSTACLE_CEILING);
    assert_int_equal(fixture->record.job_results[2].obstacle, OBSTACLE_QUOTA);
}

static void test_owned_nodes_are_exclusive_and_confine_their_team(void **state)
{
    run_jobs(*state, "a 0 100 8 team=y; b 0 100 8 team=y; c 200 100 8 team=x; d 200 100 8 team=x",
             TWO_NODES "teams: {x: {nodes: 1}}");
    assert_starts(*state, "a=0 b=100 c=200 d=300");
    assert_placement(*state, "a", "1:8");
    assert_placement(*state, "d", "0:8");
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_static_quota_is_never_exceeded),
        SIM_TEST(test_only_preemptible_job_may_borrow),
        SIM_TEST(test_quota_covers_non_preemptible_then_priority_then_oldest),
        SIM_TEST(test_quota_coverage_skips_job_that_does_not_fit),
        SIM_TEST(test_jobs_start_in_order_of_floor_quota_and_borrowing),
        SIM_TEST(test_floor_is_lent_only_to_preemptible_jobs),
        SIM_TEST(test_ceiling_applies_without_quota_admission),
        SIM_TEST(test_unschedulable_job_blocks_no_job),
        SIM_TEST(test_owned_nodes_are_exclusive_and_confine_their_team),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
