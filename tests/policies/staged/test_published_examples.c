/* Tests the time-budget and time-aware orders. The expected values are derived from the published
 * rules of Ai2's scheduler and NVIDIA's KAI. */
#include "tests/support/sim_fixture.h"

/* After a week on 100 GPUs, team A has used 11,088 GPU-hours with a share of 60%, and team B
 * 3,360 with a share of 40%. */
#define AI2_SCENARIO                                                                               \
    "cluster: {nodes: 1, gpus_per_node: 100}, teams: {A: {share: 60}, B: {share: 40}}, "           \
    "policy: {order: time-budget, preemption: requeue}"
#define PAST_WEEK_JOBS "a0 0 167h 66 team=A; b0 0 168h 20 team=B; "

static void test_time_budget_starts_team_with_lower_ratio_first(void **state)
{
    run_jobs(*state,
             PAST_WEEK_JOBS
             "a1 167h 1h 66 team=A; a 168h 1h 100 team=A priority=9; b 168h 1h 100 team=B",
             AI2_SCENARIO);
    assert_starts(*state, "b=604800 a=608400");
}

static void test_time_budget_preempts_after_minimum_runtime(void **state)
{
    run_jobs(*state, PAST_WEEK_JOBS "a 167h 24h 66 team=A protected=4h; b 168h 1h 40 team=B",
             AI2_SCENARIO);
    assert_preemptions(*state, "a<b@615600"); /* 171 hours */
}

static void test_time_budget_preempts_unprotected_job_immediately(void **state)
{
    run_jobs(*state,
             PAST_WEEK_JOBS
             "a 167h 24h 66 team=A protected=4h; uncharged 167h 24h 14 team=A protected=0; "
             "b 168h 1h 34 team=B",
             AI2_SCENARIO);
    assert_preemptions(*state, "uncharged<b@604800");
}

static void test_time_budget_does_not_charge_unprotected_job(void **state)
{
    run_jobs(
        *state,
        "uncharged 0 100h 100 team=B protected=0; a0 100h 1h 100 team=A; a 101h 1h 100 team=A; b "
        "101h 1h 100 team=B protected=1h",
        AI2_SCENARIO);
    assert_starts(*state, "b=363600 a=367200");
}

static void test_owed_gpu_hours_are_share_capped_at_demand(void **state)
{
    const SimFixture *fixture = *state;
    run_jobs(
        *state,
        "a 0 9h 100 team=A protected=8h; b1 0 1h 10 team=B; b2 1h 1h 30 team=B; b3 2h 1h 50 team=B",
        AI2_SCENARIO ", measure: {to: 3h}");
    assert_near(fixture->results.summary.teams.data[1].owed_gpu_hours, 10 + 40 + 40, 1e-9);
}

/* Team A has 36 of the 40 GPUs in single-GPU jobs, and team C the other 4. Team B then submits
 * `job_count` jobs of `gpus` GPUs each. */
static void run_reclaim_scenario(SimFixture *fixture, int job_count, int gpus)
{
    run_scenario(
        fixture,
        "{cluster: {nodes: 5}, "
        "teams: {A: {quota: 10, share: 1}, B: {quota: 10, share: 3}, C: {quota: 10, share: 1}}, "
        "policy: {order: {time-aware: {history: 0}}, backfill: greedy, preemption: requeue}, "
        "trace: {jobs: [{submit: 1h, team: B, gpus: %d, duration: 9h}], repeat: {every: 1ms, "
        "times: %d}}, "
        "events: [{at: 0, burst: {team: C, jobs: 4, gpus: 1, duration: 9h}}, "
        "{at: 0, burst: {team: A, jobs: 40, gpus: 1, duration: 9h}}]}",
        gpus, job_count);
}

static void test_time_aware_divides_surplus_by_weight(void **state)
{
    const SimFixture *fixture = *state;
    run_reclaim_scenario(*state, 40, 1);
    assert_int_equal(count_team_gpus(fixture, 0, 0), 36);
    assert_int_equal(count_team_gpus(fixture, 0, 2 * HOUR), 14);
    assert_int_equal(count_team_gpus(fixture, 1, 2 * HOUR), 22);
    assert_int_equal(count_team_gpus(fixture, 2, 2 * HOUR), 4);
}

static void test_time_aware_job_beyond_fair_share_does_not_reclaim(void **state)
{
    run_reclaim_scenario(*state, 1, 24);
    assert_preemptions(*state, "");
}

static void test_time_aware_usage_affects_surplus_but_not_quota(void **state)
{
    const struct {
        int quota, expected_a_gpus, expected_b_gpus;
    } cases[] = {{0, 4, 12}, {8, 8, 8}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        run_jobs(
            *state, "a 0 1w 12 team=A protected=1w; b 0 1w 4 team=B protected=1w",
            "cluster: {nodes: 2}, teams: {A: {quota: %d, share: 1}, B: {quota: %d, share: 1}}, "
            "policy: {order: time-aware, backfill: greedy}, "
            "events: [{at: 1w, burst: {team: A, jobs: 16, gpus: 1, duration: 1h}}, "
            "{at: 1w, burst: {team: B, jobs: 16, gpus: 1, duration: 1h}}]",
            cases[i].quota, cases[i].quota);
        assert_int_equal(count_team_gpus(*state, 0, WEEK), cases[i].expected_a_gpus);
        assert_int_equal(count_team_gpus(*state, 1, WEEK), cases[i].expected_b_gpus);
    }
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_time_budget_starts_team_with_lower_ratio_first),
        SIM_TEST(test_time_budget_preempts_after_minimum_runtime),
        SIM_TEST(test_time_budget_preempts_unprotected_job_immediately),
        SIM_TEST(test_time_budget_does_not_charge_unprotected_job),
        SIM_TEST(test_owed_gpu_hours_are_share_capped_at_demand),
        SIM_TEST(test_time_aware_divides_surplus_by_weight),
        SIM_TEST(test_time_aware_job_beyond_fair_share_does_not_reclaim),
        SIM_TEST(test_time_aware_usage_affects_surplus_but_not_quota),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
