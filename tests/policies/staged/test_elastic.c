/* Tests the resizing of elastic jobs, and the replicas of services. */
#include "tests/support/sim_fixture.h"

/* The format arguments are the resize pause and the cooldown, in seconds. */
#define LINEAR_SCALING                                                                             \
    ONE_NODE "elastic: {resize: %d, cooldown: %d, efficiency: 1}, policy: {order: priority, "      \
             "preemption: requeue}"

static void test_elastic_job_grows_into_idle_gpus(void **state)
{
    run_jobs(*state, "a 0 100 4; e 0 200 8 min_gpus=2", LINEAR_SCALING, 10, 0);
    assert_attempts(*state, "e", "0-100:4 100-260:8");
}

static void test_elastic_job_shrinks_before_any_preemption(void **state)
{
    run_jobs(*state, "low 0 900 2; e 0 200 6 min_gpus=2 priority=1; b 100 900 3 priority=9",
             LINEAR_SCALING, 10, 0);
    assert_preemptions(*state, "");
    assert_attempts(*state, "e", "0-100:6 100-310:3");
    assert_starts(*state, "b=100");
}

static void test_elastic_job_regrows_only_after_cooldown(void **state)
{
    run_jobs(*state, "e 0 200 8 min_gpus=4; b 100 10 4 priority=9", LINEAR_SCALING, 0, 60);
    assert_attempts(*state, "e", "0-100:8 100-160:4 160-230:8");
}

static void test_elastic_job_resizes_in_whole_pods(void **state)
{
    run_jobs(*state, "a 0 900 3; e 0 100 8 min_gpus=2 pods=4", LINEAR_SCALING, 0, 0);
    assert_attempts(*state, "e", "0-200:4");
}

static void test_elastic_job_speed_scales_sublinearly(void **state)
{
    run_jobs(*state, "a 0 900 4; e 0 100 8 min_gpus=2", ONE_NODE "elastic: {efficiency: 0.8}");
    assert_ends(*state, "e=160");
}

static void test_service_shortfall_includes_notice_and_startup(void **state)
{
    const SimFixture *fixture = *state;
    run_scenario(
        *state,
        "{" ONE_NODE "policy: {order: priority, preemption: checkpoint}, measure: {to: 1d}, "
        "teams: {web: {ceiling: {00:00-01:00: 0, else: 8}}}, "
        "trace: [{jobs: [{id: a, submit: 0, duration: 2h, gpus: 8}]}, "
        "{service: {name: chat, team: web, gpus: 4, replicas: 2, startup: 120, span: 1d}}]}");
    assert_starts(*state, "chat-1=3660 chat-2=3660");
    assert_ends(*state, "chat-1=86400");
    const ServiceMetrics *chat = &fixture->results.summary.services.data[0].service;
    assert_near(chat->longest_shortfall, 3600 + 60 + 120, 0);
    assert_near(chat->unserved_gpu_hours, 8 * 3780 / 3600.0, 1e-9);
}

static void test_pending_replica_is_cancelled_when_service_ends(void **state)
{
    run_scenario(*state,
                 "{" ONE_NODE "trace: [{jobs: [{id: a, submit: 0, duration: 2h, gpus: 8}]}, "
                 "{service: {name: chat, replicas: 1, span: 1h}}]}");
    assert_starts(*state, "chat-1=never");
}

static void test_elastic_job_is_preempted_if_shrinking_is_insufficient(void **state)
{
    run_jobs(*state, "e 0 200 8 min_gpus=4; b 100 10 6 priority=9", LINEAR_SCALING, 0, 0);
    assert_preemptions(*state, "e<b@100");
    assert_starts(*state, "b=100");
}

static void test_elastic_job_grows_only_to_team_ceiling(void **state)
{
    run_jobs(*state, "e 0 300 8 min_gpus=2 team=x", LINEAR_SCALING ", teams: {x: {ceiling: 6}}", 0,
             0);
    assert_attempts(*state, "e", "0-400:6");
}

static void test_protected_elastic_job_still_shrinks(void **state)
{
    run_jobs(*state, "e 0 200 8 min_gpus=4 protected=1h; b 100 900 4 priority=9", LINEAR_SCALING, 0,
             0);
    assert_attempts(*state, "e", "0-100:8 100-300:4");
}

static void test_elastic_job_shrinks_only_by_shortfall_after_preemption(void **state)
{
    run_jobs(*state, "low 0 900 3; e 0 160 5 min_gpus=1 priority=1; b 100 900 5 priority=9",
             ONE_NODE "elastic: {resize: 0, efficiency: 1}, policy: {order: priority, "
                      "preemption: {checkpoint: {notice: 50}}}");
    assert_preemptions(*state, "low<b@100");
    assert_attempts(*state, "e", "0-100:5 100-200:3");
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_elastic_job_grows_into_idle_gpus),
        SIM_TEST(test_elastic_job_shrinks_before_any_preemption),
        SIM_TEST(test_elastic_job_regrows_only_after_cooldown),
        SIM_TEST(test_elastic_job_resizes_in_whole_pods),
        SIM_TEST(test_elastic_job_speed_scales_sublinearly),
        SIM_TEST(test_service_shortfall_includes_notice_and_startup),
        SIM_TEST(test_pending_replica_is_cancelled_when_service_ends),
        SIM_TEST(test_elastic_job_is_preempted_if_shrinking_is_insufficient),
        SIM_TEST(test_elastic_job_grows_only_to_team_ceiling),
        SIM_TEST(test_protected_elastic_job_still_shrinks),
        SIM_TEST(test_elastic_job_shrinks_only_by_shortfall_after_preemption),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
