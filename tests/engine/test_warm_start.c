/* Tests of warm starts, in which jobs start at their recorded times until `trace.from`. */
#include "tests/support/sim_fixture.h"

#define JOB(id, team, submit, start, duration, gpus)                                               \
    "{id: " #id ", team: " #team ", submit: " #submit ", start: " #start ", duration: " #duration  \
    ", gpus: " #gpus "}, "
#define WARM_START_TRACE(end_time, jobs)                                                           \
    "trace: {from: " #end_time ", warmup: recorded, jobs: [" jobs "]}, "

static bool has_warning(const SimFixture *fixture, const char *code)
{
    FOR_EACH (warning, fixture->scenario.warnings)
        if (g_str_equal(warning->code, code))
            return true;
    return false;
}

static void test_warm_start_uses_recorded_starts_until_warm_start_end(void **state)
{
    run_scenario(*state,
                 "{" ONE_NODE WARM_START_TRACE(
                     150, JOB(a, x, 0, 100, 100, 8) JOB(b, x, 1, 10, 50, 8) JOB(c, x, 2, 900, 10, 8)
                              JOB(d, x, 3, 200, 10, 8)) "policy: fifo}");
    assert_starts(*state, "b=10 a=100 c=200 d=210");
}

static void test_pending_job_retains_wait_time_from_warm_start(void **state)
{
    const SimFixture *fixture = *state;
    run_scenario(*state, "{" ONE_NODE WARM_START_TRACE(
                             150, JOB(a, x, 0, 0, 200, 8) JOB(b, x, 20, 500, 10, 8)
                                      JOB(c, x, 160, 200, 10, 8)) "policy: {order: fair-share}}");
    assert_starts(fixture, "b=200 c=210");
    assert_int_equal(fixture->results.jobs[find_job(fixture, "b")].wait_time, 180 * SECOND);
    assert_near(fixture->results.summary.metrics.window_start, 150, 0);
}

static void test_warm_start_usage_counts_in_fair_share(void **state)
{
    run_scenario(
        *state, "{" ONE_NODE WARM_START_TRACE(
                    1000, JOB(x0, x, 0, 0, 900, 8) JOB(x1, x, 1000, 1000, 10, 8)
                              JOB(y1, y, 1000, 1010, 10,
                                  8)) "teams: {x: {share: 1}, y: {share: 1}}, policy: fair-share}");
    assert_starts(*state, "y1=1000 x1=1010");
}

static void test_limits_apply_only_after_warm_start(void **state)
{
    run_scenario(*state,
                 "{" TWO_NODES WARM_START_TRACE(
                     50, JOB(a, x, 0, 0, 100, 4) JOB(b, x, 0, 5, 200, 4)
                             JOB(c, x, 60, 60, 10,
                                 4)) "teams: {x: {quota: 4, ceiling: 4}}, policy: static-quota}");
    assert_starts(*state, "a=0 b=5 c=205");
}

static void test_warm_start_ignores_limits_under_every_preset(void **state)
{
    static const char *const PRESETS[] = {"kubernetes", "volcano", "runai", "srtf", "tiresias"};
    for (size_t i = 0; i < G_N_ELEMENTS(PRESETS); i++) {
        run_scenario(*state,
                     "{" TWO_NODES WARM_START_TRACE(
                         50, JOB(a, x, 0, 7, 100, 4) JOB(b, x, 0, 5, 200, 12)
                                 JOB(c, x, 60, 60, 300,
                                     4)) "teams: {x: {quota: 4, ceiling: 12}}, policy: %s}",
                     PRESETS[i]);
        assert_starts(*state, "b=5 a=7 c=205");
    }
}

static void test_kubernetes_warm_start_skips_pool_with_nodes_smaller_than_pod(void **state)
{
    run_scenario(*state, "{cluster: {pools: {small: {nodes: 2, gpus_per_node: 4}, large: {nodes: "
                         "1}}}, " WARM_START_TRACE(
                             50, JOB(a, x, 0, 0, 100, 8)) "policy: {kubernetes: {quotas: false}}}");
    assert_placement(*state, "a", "2:8");
}

static void test_warm_start_splits_job_across_nodes_when_fragmented(void **state)
{
    run_scenario(*state,
                 "{" TWO_NODES WARM_START_TRACE(50, JOB(a, x, 0, 0, 100, 6) JOB(b, x, 0, 1, 100, 6)
                                                        JOB(c, x, 0, 2, 100, 4)) "policy: fifo}");
    assert_placement(*state, "c", "0:2 1:2");
}

static void test_warm_start_replays_current_attempt_of_requeued_job(void **state)
{
    for (int end_time = 50; end_time <= 150; end_time += 100) {
        run_scenario(
            *state,
            "{" ONE_NODE "trace: {from: %d, warmup: recorded, jobs: [{id: a, submit: 0, start: 10, "
            "earlier_run: 60, restart_after: 100, duration: 500, gpus: 8}]}, policy: fifo}",
            end_time);
        assert_starts(*state, end_time == 50 ? "a=10" : "a=110");
    }
}

static void test_trace_rules_apply_to_warm_start_jobs(void **state)
{
    const SimFixture *fixture = *state;
    run_scenario(
        *state,
        "{" ONE_NODE
        "trace: {from: 50, warmup: recorded, rules: [{if: {gpus: 8}, set: {team: y}}], jobs: [" JOB(
            a, x, 0, 0, 10, 8) JOB(b, x, 60, 60, 10, 8) "]}, policy: fifo}");
    assert_int_equal(fixture->scenario.teams.count, 1);
}

static void test_warm_start_ends_at_first_recorded_end_by_default(void **state)
{
    run_scenario(*state, "{" ONE_NODE "trace: {warmup: recorded, jobs: [" JOB(a, x, 0, 50, 100, 8)
                             JOB(b, x, 60, 400, 10, 8) "]}, policy: fifo}");
    assert_starts(*state, "a=50 b=150");
}

static void test_scaling_does_not_duplicate_warm_start_jobs(void **state)
{
    const SimFixture *fixture = *state;
    run_scenario(*state, "{" ONE_NODE "trace: {from: 50, warmup: recorded, scale: 2, jobs: [" JOB(
                             b, x, 60, 60, 10, 8) JOB(a, x, 0, 0, 10, 8) "]}, policy: fifo}");
    assert_int_equal(fixture->scenario.trace.jobs.count, 3);
    assert_starts(fixture, "a=0 b=60 b#2=70");
}

static void test_warm_start_shorter_than_three_half_lives_warns(void **state)
{
    for (int half_life = 100; half_life <= 101; half_life++) {
        run_scenario(*state,
                     "{" ONE_NODE WARM_START_TRACE(
                         310, JOB(a, x, 0, 0, 10, 8)
                                  JOB(b, x, 400, 400, 10,
                                      8)) "policy: {order: {fair-share: {half_life: %d}}}}",
                     half_life);
        assert_int_equal(has_warning(*state, "short-history"), half_life > 100);
    }
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_warm_start_uses_recorded_starts_until_warm_start_end),
        SIM_TEST(test_pending_job_retains_wait_time_from_warm_start),
        SIM_TEST(test_warm_start_usage_counts_in_fair_share),
        SIM_TEST(test_limits_apply_only_after_warm_start),
        SIM_TEST(test_warm_start_ignores_limits_under_every_preset),
        SIM_TEST(test_kubernetes_warm_start_skips_pool_with_nodes_smaller_than_pod),
        SIM_TEST(test_warm_start_splits_job_across_nodes_when_fragmented),
        SIM_TEST(test_warm_start_replays_current_attempt_of_requeued_job),
        SIM_TEST(test_trace_rules_apply_to_warm_start_jobs),
        SIM_TEST(test_warm_start_ends_at_first_recorded_end_by_default),
        SIM_TEST(test_scaling_does_not_duplicate_warm_start_jobs),
        SIM_TEST(test_warm_start_shorter_than_three_half_lives_warns),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
