/* Tests of the SRTF policy's order and preemption. */
#include "tests/support/sim_fixture.h"

/* Preemption has no cost, as the literature assumes. */
#define ZERO_OVERHEAD "checkpoint: {write: 0, restore: 0}, "

static void test_srtf_preempts_only_for_less_remaining_work(void **state)
{
    run_jobs(*state, "long 0 100 8; short 10 20 8; late 60 60 8",
             ONE_NODE ZERO_OVERHEAD "policy: srtf");
    assert_attempts(*state, "long", "0-10:8 30-120:8");
    assert_starts(*state, "short=10 late=120");
}

static void test_srtf_reprieves_unneeded_victim(void **state)
{
    run_jobs(*state, "a 0 300 4; b 0 900 1; c 0 600 3; new 10 20 3",
             ONE_NODE ZERO_OVERHEAD "policy: srtf");
    assert_preemptions(*state, "c<new@10");
}

static void test_srtf_ignores_time_limits_and_priorities(void **state)
{
    run_jobs(*state, "a 0 100 8 priority=9 time_limit=110; b 10 20 8 time_limit=900",
             ONE_NODE ZERO_OVERHEAD "policy: srtf");
    assert_starts(*state, "b=10");
}

static void test_srtf_respects_preemption_protection(void **state)
{
    run_jobs(*state, "a 0 100 8 class=serving; b 10 20 8", ONE_NODE ZERO_OVERHEAD "policy: srtf");
    assert_starts(*state, "b=100");
    run_jobs(*state, "a 0 100 8 protected=50; b 10 20 8", ONE_NODE ZERO_OVERHEAD "policy: srtf");
    assert_starts(*state, "b=50");
}

/* The reference simulates shortest remaining processing time in steps of one second. */
static void test_srtf_on_one_gpu_matches_reference_srpt(void **state)
{
    constexpr int JOB_COUNT = 200;
    constexpr int ARRIVAL_INTERVAL = 10;
    const SimFixture *fixture = *state;
    g_autoptr(GRand) rng = g_rand_new_with_seed(1);
    g_autoptr(GString) job_rows = g_string_new("");
    int remaining_work[JOB_COUNT];
    for (int job = 0; job < JOB_COUNT; job++) {
        remaining_work[job] = g_rand_int_range(rng, 1, 2 * ARRIVAL_INTERVAL + 4);
        g_string_append_printf(job_rows, "%sj%d %d %d 1", job ? "; " : "", job,
                               job * ARRIVAL_INTERVAL, remaining_work[job]);
    }
    run_jobs(*state, job_rows->str,
             "cluster: {nodes: 1, gpus_per_node: 1}, " ZERO_OVERHEAD "policy: srtf");
    int64_t expected_end_sum = 0, actual_end_sum = 0;
    for (int time = 0, completed_count = 0; completed_count < JOB_COUNT; time++) {
        int shortest_job = NONE;
        for (int job = 0; job < JOB_COUNT && job * ARRIVAL_INTERVAL <= time; job++)
            if (remaining_work[job] &&
                (shortest_job == NONE || remaining_work[job] < remaining_work[shortest_job]))
                shortest_job = job;
        if (shortest_job != NONE && !--remaining_work[shortest_job]) {
            expected_end_sum += (time + 1) * SECOND;
            actual_end_sum += fixture->record.job_results[completed_count++].end;
        }
    }
    assert_int_equal(actual_end_sum, expected_end_sum);
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_srtf_preempts_only_for_less_remaining_work),
        SIM_TEST(test_srtf_reprieves_unneeded_victim),
        SIM_TEST(test_srtf_ignores_time_limits_and_priorities),
        SIM_TEST(test_srtf_respects_preemption_protection),
        SIM_TEST(test_srtf_on_one_gpu_matches_reference_srpt),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
