/* Tests which rules override a floor, and the conflicts that are recorded. */
#include "tests/support/sim_fixture.h"

#define TEAM_WITH_FLOOR ONE_NODE "teams: {x: {floor: 4}}, "
#define REQUEUE_POLICY "checkpoint: none, policy: {preemption: requeue}"

static void test_ceiling_overrides_floor(void **state)
{
    run_jobs(*state, "a 0 100 2 team=x; b 10 10 2 team=x",
             TEAM_WITH_FLOOR "classes: {batch: {ceiling: 2}}, " REQUEUE_POLICY);
    assert_starts(*state, "b=100");
    assert_conflicts(*state, "ceiling:b@10");
}

static void test_hard_budget_overrides_floor(void **state)
{
    run_jobs(
        *state, "a 0 1h 4 team=x; b 2h 10 4 team=x",
        ONE_NODE
        "teams: {x: {floor: 4, budget: {gpu_hours: 4, per: 1d, hard: true}}}, " REQUEUE_POLICY);
    assert_starts(*state, "b=86400");
    assert_conflicts(*state, "budget:b@7200");
}

static void test_closed_window_overrides_floor(void **state)
{
    run_jobs(*state, "a 10 10 4 team=x",
             TEAM_WITH_FLOOR "classes: {batch: {window: 01:00-02:00}}, " REQUEUE_POLICY);
    assert_starts(*state, "a=3600");
    assert_conflicts(*state, "window:a@10");
}

static void test_non_preemptible_job_overrides_floor(void **state)
{
    run_jobs(*state, "a 0 100 8 team=y; b 10 10 4 team=x",
             TEAM_WITH_FLOOR "classes: {batch: {evicted_by: [serving]}}, " REQUEUE_POLICY);
    assert_starts(*state, "b=100");
    assert_conflicts(*state, "unpreemptible:b<a@10");
}

static void test_protected_job_overrides_floor_until_expiry(void **state)
{
    run_jobs(*state, "a 0 100 8 team=y protected=60; b 10 10 4 team=x",
             TEAM_WITH_FLOOR REQUEUE_POLICY);
    assert_starts(*state, "b=60");
    assert_conflicts(*state, "protected:b<a@10");
}

static void test_max_victims_overrides_floor(void **state)
{
    run_jobs(*state, "a 0 100 3 team=y; b 0 100 3 team=y; c 0 100 2 team=y; d 10 10 4 team=x",
             TEAM_WITH_FLOOR "policy: {preemption: {requeue: {max_victims: 1}}}");
    assert_starts(*state, "d=100");
    assert_conflicts(*state, "cascade:d@10");
}

static void test_allocated_floor_overrides_pending_floor(void **state)
{
    run_jobs(*state, "a 0 100 8 team=y; b 10 10 4 team=x",
             ONE_NODE "teams: {x: {floor: 4}, y: {floor: 8}}, " REQUEUE_POLICY);
    assert_starts(*state, "b=100");
    assert_conflicts(*state, "floors:b<a@10");
}

static void test_floor_overrides_reservation(void **state)
{
    run_jobs(
        *state, "a 0 100 4 team=z protected=100; big 1 10 8 team=y; b 10 500 4 team=x",
        ONE_NODE
        "teams: {x: {floor: 4}, y: {floor: 8}}, policy: {backfill: easy, preemption: requeue}");
    assert_starts(*state, "b=10 big=510");
    assert_conflicts(*state, "protected:big<a@1 reservation:big<b@10");
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_ceiling_overrides_floor),
        SIM_TEST(test_hard_budget_overrides_floor),
        SIM_TEST(test_closed_window_overrides_floor),
        SIM_TEST(test_non_preemptible_job_overrides_floor),
        SIM_TEST(test_protected_job_overrides_floor_until_expiry),
        SIM_TEST(test_max_victims_overrides_floor),
        SIM_TEST(test_allocated_floor_overrides_pending_floor),
        SIM_TEST(test_floor_overrides_reservation),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
