/* Tests of the Tiresias policy's order and preemption. */
#include "tests/support/sim_fixture.h"

/* Preemption has no cost, as the literature assumes. */
#define ZERO_OVERHEAD "checkpoint: {write: 0, restore: 0}, "

static void test_tiresias_preempts_job_after_one_gpu_hour(void **state)
{
    run_jobs(*state, "a 0 1000 8; b 10 100 8", ONE_NODE ZERO_OVERHEAD "policy: tiresias");
    assert_attempts(*state, "a", "0-450:8 550-1100:8");
}

static void test_tiresias_attained_service_scales_with_gpus(void **state)
{
    run_jobs(*state, "narrow 0 9000 2; wide 0 9000 6; new 10 100 2",
             ONE_NODE ZERO_OVERHEAD "policy: tiresias");
    assert_preemptions(*state, "wide<new@600");
}

/* Job b is demoted at 900 s, and then follows a on the second level. */
static void test_tiresias_orders_level_by_submit_time(void **state)
{
    run_jobs(*state, "a 0 1000 8; b 10 1000 8", ONE_NODE ZERO_OVERHEAD "policy: tiresias");
    assert_attempts(*state, "a", "0-450:8 900-1450:8");
    assert_attempts(*state, "b", "450-900:8 1450-2000:8");
}

/* Each 1-GPU job delays the 8-GPU job only until the 1-GPU job has attained one GPU-hour. */
static void test_tiresias_small_jobs_do_not_starve_earlier_large_job(void **state)
{
    run_jobs(*state, "wide 0 7200 8; n1 500 20000 1; n2 10000 20000 1; n3 20000 20000 1",
             ONE_NODE ZERO_OVERHEAD "policy: tiresias");
    assert_attempts(*state, "wide", "0-500:8 4100-10000:8 13600-14400:8");
}

/* Each node has 3 free GPUs. Job c is selected but has no placement, so d may use only the 2 GPUs
 * that c does not reserve, and e none. */
static void test_tiresias_selected_job_without_placement_reserves_gpus(void **state)
{
    run_jobs(*state, "a 0 100 5; b 0 200 5; c 10 50 4; d 20 300 2; e 30 10 1",
             TWO_NODES ZERO_OVERHEAD "policy: tiresias");
    assert_starts(*state, "c=100 d=20 e=100");
    const SimFixture *fixture = *state;
    assert_near(fixture->record.team_waits[0][REASON_FRAGMENTATION], 90, 1e-9);
    assert_near(fixture->record.team_waits[0][REASON_ORDER], 70, 1e-9);
}

static void test_tiresias_preempts_for_cpus(void **state)
{
    run_jobs(*state, "a 0 9000 1 cpus=8; b 10 100 1 cpus=8",
             "cluster: {nodes: 1, cpus_per_node: 8}, " ZERO_OVERHEAD "policy: tiresias");
    assert_preemptions(*state, "a<b@3600");
}

/* The reference applies the published selection rule in steps of one second. Sizes are powers of
 * two, so each job reaches the threshold of 72 GPU-seconds at a whole second. */
static void test_tiresias_on_one_node_matches_reference(void **state)
{
    constexpr int JOB_COUNT = 200;
    constexpr int ARRIVAL_INTERVAL = 20;
    constexpr int THRESHOLD_GPU_SECONDS = 72;
    const SimFixture *fixture = *state;
    g_autoptr(GRand) rng = g_rand_new_with_seed(1);
    g_autoptr(GString) job_rows = g_string_new("");
    int durations[JOB_COUNT], gpus[JOB_COUNT], run_times[JOB_COUNT] = {};
    for (int job = 0; job < JOB_COUNT; job++) {
        durations[job] = g_rand_int_range(rng, 1, 90);
        gpus[job] = 1 << g_rand_int_range(rng, 0, 4);
        g_string_append_printf(job_rows, "%sj%d %d %d %d", job ? "; " : "", job,
                               job * ARRIVAL_INTERVAL, durations[job], gpus[job]);
    }
    run_jobs(*state, job_rows->str, ONE_NODE ZERO_OVERHEAD "policy: {tiresias: {threshold: 0.02}}");
    for (int time = 0, completed_count = 0; completed_count < JOB_COUNT; time++) {
        int free_gpus = 8;
        bool is_selected[JOB_COUNT] = {};
        for (int level = 0; level < 2; level++) {
            for (int job = 0; job < JOB_COUNT && job * ARRIVAL_INTERVAL <= time; job++) {
                if (run_times[job] < durations[job] && gpus[job] <= free_gpus &&
                    (run_times[job] * gpus[job] >= THRESHOLD_GPU_SECONDS) == level) {
                    is_selected[job] = true;
                    free_gpus -= gpus[job];
                }
            }
        }
        for (int job = 0; job < JOB_COUNT; job++) {
            if (is_selected[job] && ++run_times[job] == durations[job]) {
                assert_int_equal(fixture->record.job_results[job].end, (time + 1) * SECOND);
                completed_count++;
            }
        }
    }
}

static void test_tiresias_uses_configured_level_count(void **state)
{
    run_jobs(*state, "a 0 1000 8; b 10 1000 8",
             ONE_NODE ZERO_OVERHEAD "policy: {tiresias: {levels: 3, growth: 2}}");
    assert_attempts(*state, "a", "0-450:8 900-1350:8 1800-1900:8");
}

static void test_tiresias_promotes_job_after_wait_ratio_is_reached(void **state)
{
    run_jobs(*state, "a 0 600 8; b 10 400 8; c 20 400 8; d 30 400 8",
             ONE_NODE ZERO_OVERHEAD "policy: {tiresias: {promote: 2}}");
    assert_attempts(*state, "a", "0-450:8 1350-1500:8");
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_tiresias_preempts_job_after_one_gpu_hour),
        SIM_TEST(test_tiresias_attained_service_scales_with_gpus),
        SIM_TEST(test_tiresias_orders_level_by_submit_time),
        SIM_TEST(test_tiresias_small_jobs_do_not_starve_earlier_large_job),
        SIM_TEST(test_tiresias_selected_job_without_placement_reserves_gpus),
        SIM_TEST(test_tiresias_preempts_for_cpus),
        SIM_TEST(test_tiresias_on_one_node_matches_reference),
        SIM_TEST(test_tiresias_uses_configured_level_count),
        SIM_TEST(test_tiresias_promotes_job_after_wait_ratio_is_reached),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
