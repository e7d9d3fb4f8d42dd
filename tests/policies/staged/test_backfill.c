/* Tests which jobs may overtake a blocked job under each backfill module. */
#include "tests/support/sim_fixture.h"

#define BACKFILL_POLICY "policy: {backfill: %s}"

static void test_backfill_module_determines_which_jobs_overtake(void **state)
{
    const struct {
        const char *backfill, *expected;
    } cases[] = {{"none", "big=100 long=200 short=200"},
                 {"greedy", "big=502 long=2 short=3"},
                 {"easy", "big=100 long=200 short=3"},
                 {"conservative", "big=100 long=200 short=3"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        run_jobs(*state, "a 0 100 4; big 1 100 8; long 2 500 2; short 3 97 2",
                 ONE_NODE BACKFILL_POLICY, cases[i].backfill);
        assert_starts(*state, cases[i].expected);
    }
}

static void test_conservative_backfill_reserves_for_depth_jobs(void **state)
{
    const struct {
        const char *backfill, *expected;
    } cases[] = {{"easy", "second=503 long=3"},
                 {"{conservative: {depth: 1}}", "second=503 long=3"},
                 {"{conservative: {depth: 2}}", "second=200 long=300"},
                 {"{conservative: {depth: 0}}", "second=200 long=300"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        run_jobs(*state, "a 0 100 6; first 1 100 6; second 2 100 8; long 3 500 2",
                 ONE_NODE BACKFILL_POLICY, cases[i].backfill);
        assert_starts(*state, "first=100");
        assert_starts(*state, cases[i].expected);
    }
}

static void test_backfill_uses_time_limit_instead_of_duration(void **state)
{
    run_jobs(*state, "a 0 100 4; big 1 100 8; short 2 10 2 time_limit=99", ONE_NODE BACKFILL_POLICY,
             "easy");
    assert_starts(*state, "big=100 short=200");
}

static void test_reservation_applies_to_specific_nodes(void **state)
{
    /* At time 100, four GPUs will be spare, but not on the node that has free GPUs now. */
    run_jobs(*state, "a 0 100 6; b 0 100 4; c 0 900 4; big 1 100 8; long 2 500 2",
             TWO_NODES BACKFILL_POLICY, "easy");
    assert_starts(*state, "big=100 long=100");
}

static void test_blocked_job_blocks_only_jobs_in_its_zones(void **state)
{
    run_jobs(*state, "a 0 100 8 team=x; b 1 100 8 team=x; c 2 100 8 team=y",
             "cluster: {pools: {p: {nodes: 1}, q: {nodes: 1}}}, teams: {x: {pools: [p]}, y: "
             "{pools: [q]}}");
    assert_starts(*state, "b=100 c=2");
}

static void test_job_over_quota_blocks_only_its_team(void **state)
{
    const struct {
        const char *backfill, *expected;
    } cases[] = {{"none", "big=100 long=200 short=200 other=4"},
                 {"greedy", "big=502 long=2 short=3 other=4"},
                 {"easy", "big=100 long=200 short=3 other=4"},
                 {"conservative", "big=100 long=200 short=3 other=4"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        run_jobs(*state,
                 "a 0 100 2 team=x; big 1 100 4 team=x; long 2 500 1 team=x; short 3 50 1 "
                 "team=x; other 4 500 4 team=y",
                 ONE_NODE "teams: {x: {quota: 4}, y: {quota: 4}}, policy: {admission: "
                          "static-quota, backfill: %s}",
                 cases[i].backfill);
        assert_starts(*state, cases[i].expected);
    }
}

static void test_job_larger_than_in_service_nodes_blocks_no_job(void **state)
{
    run_jobs(*state, "big 1 100 16; a 2 10 8", TWO_NODES "events: [{at: 0, fail: 1, for: 50}]");
    assert_starts(*state, "big=50 a=2");
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_backfill_module_determines_which_jobs_overtake),
        SIM_TEST(test_conservative_backfill_reserves_for_depth_jobs),
        SIM_TEST(test_backfill_uses_time_limit_instead_of_duration),
        SIM_TEST(test_reservation_applies_to_specific_nodes),
        SIM_TEST(test_blocked_job_blocks_only_jobs_in_its_zones),
        SIM_TEST(test_job_over_quota_blocks_only_its_team),
        SIM_TEST(test_job_larger_than_in_service_nodes_blocks_no_job),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
