/* Tests of outages, added nodes, time limits, and the order of events within an instant. */
#include "tests/support/sim_fixture.h"

/* Format argument: the type and nodes of an outage from 250 s to 750 s. */
#define OUTAGE_SCENARIO                                                                            \
    TWO_NODES "checkpoint: {interval: 100, write: 20, restore: 30}, measure: {to: end}, events: "  \
              "[{at: 250, for: 500, %s}]"

static void test_node_failure_stops_multi_node_job(void **state)
{
    run_jobs(*state, "a 0 1000 16", OUTAGE_SCENARIO, "fail: 1");
    assert_attempts(*state, "a", "0-250:16 750-1580:16");
    assert_int_equal(get_attempt(*state, "a", 0)->outcome, OUTCOME_NODE_FAILED);
    assert_bin(*state, BIN_LOST, 16 * 50);
    assert_bin(*state, BIN_DOWN, 8 * 500);
}

static void test_evict_event_stops_jobs_after_notice(void **state)
{
    run_jobs(*state, "a 0 1000 16", OUTAGE_SCENARIO, "evict: 1, notice: 60");
    assert_attempts(*state, "a", "0-270:16 750-1530:16");
    assert_int_equal(get_attempt(*state, "a", 0)->outcome, OUTCOME_DRAINED);
    assert_bin(*state, BIN_DOWN, 8 * 480);
}

static void test_drained_node_finishes_running_jobs_and_starts_none(void **state)
{
    run_jobs(*state, "a 0 1000 8; b 0 400 2; c 300 10 1", OUTAGE_SCENARIO, "drain: node1");
    assert_attempts(*state, "b", "0-400:2");
    assert_starts(*state, "c=750");
    assert_bin(*state, BIN_DOWN, 6 * 150 + 8 * 350);
}

static void test_node_recovers_after_last_overlapping_outage(void **state)
{
    run_jobs(*state, "a 20 10 8",
             ONE_NODE "events: [{at: 0, fail: 1, for: 50}, {at: 10, drain: 1, for: 90}]");
    assert_starts(*state, "a=100");
}

static void test_periodic_outage_repeats(void **state)
{
    run_jobs(*state, "a 0 60 8; b 210 60 8",
             ONE_NODE "events: [{at: 0, fail: 1, for: 30, every: 100}]");
    assert_starts(*state, "a=30 b=230");
}

static void test_job_stays_pending_until_added_node_joins(void **state)
{
    run_jobs(*state, "a 0 10 16; b 1 10 8", ONE_NODE "events: [{at: 50, add: 1}]");
    assert_starts(*state, "a=50 b=1");
}

static void test_preemption_by_failed_job_counts_as_secondary_loss(void **state)
{
    const RunMetrics *metrics = &((SimFixture *)*state)->results.summary.metrics;
    run_jobs(*state, "low 0 9h 8; high 1h 9h 8 priority=1",
             TWO_NODES
             "checkpoint: none, policy: {preemption: requeue}, events: [{at: 3h, fail: 1}]");
    assert_preemptions(*state, "low<high@10800");
    assert_near(metrics->lost_failed_gpu_hours, 8 * 2, 1e-9);
    assert_near(metrics->lost_knock_on_gpu_hours, 8 * 3, 1e-9);
}

static void test_random_failures_are_independent_of_policy(void **state)
{
    const Record *record = &((SimFixture *)*state)->record;
    const char *scenario_format =
        "{cluster: {nodes: 8, failures: {per_1000_node_days: 200}}, trace: {generate: {span: 9d, "
        "load: 1.2}}, until: 9d, checkpoint: {heeds_notice: 0.5}, policy: %s}";
    run_scenario(*state, scenario_format, "fifo");
    int outage_count = record->outages.count;
    g_autofree Outage *expected_outages =
        g_memdup2(record->outages.data, outage_count * sizeof(Outage));
    run_scenario(*state, scenario_format, "preempt");
    assert_true(outage_count > 0);
    assert_int_equal(record->outages.count, outage_count);
    for (int i = 0; i < outage_count; i++) {
        assert_int_equal(record->outages.data[i].node, expected_outages[i].node);
        assert_int_equal(record->outages.data[i].start, expected_outages[i].start);
        assert_int_equal(record->outages.data[i].end, expected_outages[i].end);
    }
}

static void test_job_times_out_only_beyond_time_limit(void **state)
{
    run_jobs(*state, "a 0 100 1 time_limit=100; b 0 101 1 time_limit=100; c 0 900 1 class=training",
             ONE_NODE "classes: {training: {time_limit: 200}}");
    assert_ends(*state, "a=100 b=100 c=200");
    assert_int_equal(get_attempt(*state, "a", 0)->outcome, OUTCOME_COMPLETED);
    assert_int_equal(get_attempt(*state, "b", 0)->outcome, OUTCOME_TIMEOUT);
}

static void test_idle_job_ends_at_idle_timeout(void **state)
{
    run_jobs(*state, "a 0 1000 8 class=interactive; b 0 10 8",
             ONE_NODE "classes: {interactive: {idle: 70%%, idle_timeout: 50}}");
    assert_starts(*state, "b=350");
}

static void test_instant_processes_completions_then_outages_then_starts(void **state)
{
    run_jobs(*state, "a 0 100 8; b 100 10 8", ONE_NODE "events: [{at: 100, fail: 1, for: 50}]");
    assert_attempts(*state, "a", "0-100:8");
    assert_attempts(*state, "b", "150-160:8");
}

static void test_write_ending_at_node_failure_is_retained(void **state)
{
    run_jobs(
        *state, "a 0 1000 8; b 50 10 8 priority=1",
        ONE_NODE
        "policy: {order: priority, preemption: checkpoint}, events: [{at: 110, fail: 1, for: 50}]");
    assert_int_equal(get_attempt(*state, "a", 0)->retained_work, 50 * SECOND);
    assert_starts(*state, "b=160");
}

static void test_pass_runs_after_all_completions_and_arrivals_of_instant(void **state)
{
    run_jobs(*state, "a 0 100 8; b 50 10 8; c 100 10 8 priority=1",
             ONE_NODE "policy: {order: priority, preemption: requeue}");
    assert_preemptions(*state, "");
    assert_starts(*state, "c=100 b=110");
}

static void test_evict_event_defaults_to_policy_notice(void **state)
{
    run_jobs(*state, "a 0 900 8",
             ONE_NODE "checkpoint: none, policy: {preemption: {checkpoint: {notice: 40}}}, "
                      "events: [{at: 100, evict: 1, for: 500}]");
    assert_attempts(*state, "a", "0-140:8 600-1500:8");
}

static void test_failure_during_write_discards_checkpoint_and_frees_bandwidth(void **state)
{
    run_jobs(*state, "a 0 900 8; b 0 900 8; c 100 9 8 priority=1; d 100 9 8 priority=1",
             "cluster: {nodes: 2, storage: {write_gb_s: 10}}, checkpoint: {gb_per_gpu: 100}, "
             "policy: {order: priority, preemption: checkpoint}, events: [{at: 140, fail: 1}]");
    assert_int_equal(get_attempt(*state, "b", 0)->retained_work, 0);
    /* Job a writes 200 GB at 5 GB/s until the failure, and the other 600 GB at 10 GB/s. */
    assert_int_equal(get_attempt(*state, "a", 0)->end, (140 + 60) * SECOND);
}

static void test_burst_jobs_arrive_after_trace_jobs_with_same_submit_time(void **state)
{
    run_jobs(*state, "a 10 100 8",
             ONE_NODE "events: [{at: 10, burst: {jobs: 2, gpus: 8, duration: 5}}]");
    assert_starts(*state, "a=10 burst1-1=110 burst1-2=115");
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_node_failure_stops_multi_node_job),
        SIM_TEST(test_evict_event_stops_jobs_after_notice),
        SIM_TEST(test_drained_node_finishes_running_jobs_and_starts_none),
        SIM_TEST(test_node_recovers_after_last_overlapping_outage),
        SIM_TEST(test_periodic_outage_repeats),
        SIM_TEST(test_job_stays_pending_until_added_node_joins),
        SIM_TEST(test_preemption_by_failed_job_counts_as_secondary_loss),
        SIM_TEST(test_random_failures_are_independent_of_policy),
        SIM_TEST(test_job_times_out_only_beyond_time_limit),
        SIM_TEST(test_idle_job_ends_at_idle_timeout),
        SIM_TEST(test_instant_processes_completions_then_outages_then_starts),
        SIM_TEST(test_write_ending_at_node_failure_is_retained),
        SIM_TEST(test_pass_runs_after_all_completions_and_arrivals_of_instant),
        SIM_TEST(test_evict_event_defaults_to_policy_notice),
        SIM_TEST(test_failure_during_write_discards_checkpoint_and_frees_bandwidth),
        SIM_TEST(test_burst_jobs_arrive_after_trace_jobs_with_same_submit_time),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
