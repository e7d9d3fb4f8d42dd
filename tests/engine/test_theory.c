/* Compares simulations with closed forms: the ring all-reduce model, Daly's expected completion
 * time and Erlang C. */
#include "tests/support/sim_fixture.h"

#include <gsl/gsl_randist.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

static void test_placement_slowdown_matches_ring_all_reduce_model(void **state)
{
    static const double COMMUNICATION_FRACTIONS[] = {0.05, 0.15, 0.30};
    static const struct {
        const char *job_request, *oversubscription;
        double expected_slowdowns[3];
    } CASES[] = {
        {"gpus: 16", "1", {1.00, 1.00, 1.00}},
        {"gpus: 16", "1.2", {1.01, 1.02, 1.05}},
        {"gpus: 8, nodes: 2", "1", {1.05, 1.14, 1.28}},
        {"gpus: 16", "2", {1.05, 1.14, 1.28}},
        {"gpus: 16", "7", {1.29, 1.87, 2.74}},
        {"gpus: 8, nodes: 8", "1", {1.34, 2.01, 3.03}},
    };
    for (size_t case_index = 0; case_index < G_N_ELEMENTS(CASES); case_index++) {
        for (int fraction_index = 0; fraction_index < 3; fraction_index++) {
            /* Job a leaves one node of the first leaf switch free, so b spans two leaves. */
            run_scenario(
                *state,
                "{cluster: {nodes: 64, fabric: {oversubscription: %s, communication: %g}}, "
                "trace: {jobs: [{id: a, submit: 0, duration: 1d, gpus: 248}, {id: b, "
                "submit: 0, duration: 1000, %s}]}}",
                CASES[case_index].oversubscription, COMMUNICATION_FRACTIONS[fraction_index],
                CASES[case_index].job_request);
            assert_near(to_seconds(get_attempt(*state, "b", 0)->end) / 1000,
                        CASES[case_index].expected_slowdowns[fraction_index], 0.005);
        }
    }
}

/* T = M exp(R / M) (exp((interval + write) / M) - 1) x work / interval, where M is the mean time
 * between failures and R is the restore time. */
static void test_completion_time_under_failures_matches_daly_formula(void **state)
{
    const SimFixture *fixture = *state;
    const double mtbf = 4 * 3600, checkpoint_interval = 3600, write_time = 600, restore_time = 900,
                 work_time = 1000 * 3600;
    run_scenario(*state, "{cluster: {nodes: 1, failures: {per_1000_node_days: 6000, repair_median: "
                         "1ms, repair_sigma: 0}}, "
                         "checkpoint: {interval: 1h, write: 600, restore: 900, stall: true}, "
                         "trace: {jobs: [{submit: 0, duration: 1000h, gpus: 8}], repeat: {every: "
                         "2000h, times: 200}}}");
    double expected_completion_time = mtbf * exp(restore_time / mtbf) *
                                      expm1((checkpoint_interval + write_time) / mtbf) * work_time /
                                      checkpoint_interval;
    assert_near(fixture->results.summary.metrics.job_metrics.jct_mean / expected_completion_time, 1,
                0.01);
}

/* Simulates an M/M/4 queue. Times are in seconds. */
static double simulate_mean_wait(SimFixture *fixture, gsl_rng *rng, double mean_interarrival_time,
                                 double service_time)
{
    g_autoptr(GString) job_rows = g_string_new("0 0 1 1");
    double submit_time = 0;
    for (int job = 1; job < 5000; job++) {
        submit_time += gsl_ran_exponential(rng, mean_interarrival_time);
        g_string_append_printf(job_rows, ";%d %.3f %.3f 1", job, submit_time,
                               0.001 + gsl_ran_exponential(rng, service_time));
    }
    run_jobs(fixture, job_rows->str, "cluster: {nodes: 1, gpus_per_node: 4}, measure: {from: 1d}");
    return fixture->results.summary.metrics.job_metrics.wait_mean;
}

/* Four servers and an offered load of 3: a job waits with probability 13.5 / (13 + 13.5), and
 * its mean wait is then the service time / (4 - 3). */
static void test_mean_wait_matches_erlang_c(void **state)
{
    constexpr int RUN_COUNT = 30;
    const double service_time = 900, expected_wait_time = 13.5 / 26.5 * service_time,
                 t_quantile_95 = 2.045;
    gsl_rng *rng = gsl_rng_alloc(gsl_rng_mt19937);
    double mean_waits[RUN_COUNT];
    for (int run_index = 0; run_index < RUN_COUNT; run_index++)
        mean_waits[run_index] = simulate_mean_wait(*state, rng, service_time / 3, service_time);
    gsl_rng_free(rng);
    double half_width = t_quantile_95 * gsl_stats_sd(mean_waits, 1, RUN_COUNT) / sqrt(RUN_COUNT);
    assert_true(half_width < 0.1 * expected_wait_time);
    assert_near(gsl_stats_mean(mean_waits, 1, RUN_COUNT), expected_wait_time, half_width);
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_placement_slowdown_matches_ring_all_reduce_model),
        SIM_TEST(test_completion_time_under_failures_matches_daly_formula),
        SIM_TEST(test_mean_wait_matches_erlang_c),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
