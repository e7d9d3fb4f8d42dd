/* The bins of GPU time, the backlog, and lost work. */
#include "tests/support/record_builder.h"

static void assert_bins(RecordBuilder *builder, const double expected_gpu_seconds[BIN_COUNT])
{
    const Summary *summary = record_builder_analyse(builder);
    for (int bin = 0; bin < BIN_COUNT; bin++)
        assert_close(summary->bin_gpu_seconds[bin], expected_gpu_seconds[bin]);
}

/* The attempt holds 2 GPUs for a restore of 10 s, a work phase of 100 s and a notice period of 20
 * s. The work phase is 10% checkpoint stalls, 10% slowdown and 80% work. The work of its first 75 s
 * is retained. */
static void add_preempted_job(RecordBuilder *builder)
{
    JobId job = record_builder_add_job(builder, 0, 2, 0, 200 * SECOND);
    Attempt *attempt = record_builder_add_attempt(builder, job, 0, 130 * SECOND, OUTCOME_PREEMPTED);
    attempt->work_start = 10 * SECOND;
    attempt->notice_time = 110 * SECOND;
    attempt->checkpoint_stall_time = attempt->slowdown_time = 10 * SECOND;
    attempt->work = 80 * SECOND;
    attempt->retained_work = 60 * SECOND;
}

static void test_attempt_is_divided_among_four_bins(void **state)
{
    RecordBuilder *builder = *state;
    add_preempted_job(builder);
    assert_bins(builder, (double[BIN_COUNT]){120, 40, 80, 20, [BIN_IDLE_NO_DEMAND] = 780});
    const RunMetrics *metrics = &builder->results.summary.metrics;
    assert_close(metrics->utilization, 0.25);
    assert_close(metrics->goodput, 120 / 1040.0);
    assert_close(metrics->backlog_gpu_hours, 280 / 3600.0);
    assert_close(builder->results.jobs[0].lost_gpu_seconds, 40);
}

static void test_window_clips_bins_but_not_lost_gpu_hours(void **state)
{
    RecordBuilder *builder = *state;
    add_preempted_job(builder);
    record_builder_set_window(builder, 60 * SECOND, 90 * SECOND);
    assert_bins(builder, (double[BIN_COUNT]){40, 8, 6, 6, [BIN_IDLE_NO_DEMAND] = 180});
    assert_close(builder->results.summary.metrics.job_metrics.lost_gpu_hours, 40 / 3600.0);
}

static void test_attempt_preempted_during_restore_counts_as_checkpoint_time(void **state)
{
    JobId job = record_builder_add_job(*state, 0, 8, 0, HOUR);
    Attempt *attempt = record_builder_add_attempt(*state, job, 0, 30 * SECOND, OUTCOME_PREEMPTED);
    attempt->work_start = MINUTE;
    attempt->notice_time = 20 * SECOND;
    attempt->work = attempt->retained_work = 0;
    assert_bins(*state, (double[BIN_COUNT]){[BIN_CHECKPOINT] = 240});
}

static void test_idle_bins_follow_idle_steps_and_node_joins(void **state)
{
    RecordBuilder *builder = *state;
    record_builder_add_node(builder, 60 * SECOND);
    record_builder_add_completed_job(builder, 0, 2, 0, 0, 100 * SECOND);
    ARRAY_PUSH(builder->record.idle_steps, ((IdleStep){10 * SECOND, 0, 1, 2, 3}));
    ARRAY_PUSH(builder->record.idle_steps, ((IdleStep){80 * SECOND, 8, 0, 0, 1}));
    assert_bins(builder, (double[BIN_COUNT]){200, 0, 0, 0, 160, 70, 140, 230, 320});
    assert_close(builder->results.summary.metrics.utilization, 200 / 960.0);
    assert_close(builder->results.summary.metrics.offered_load, 200 / 1120.0);
}

static void test_backlog_is_remaining_work_at_window_end(void **state)
{
    RecordBuilder *builder = *state;
    record_builder_add_attempt(builder, record_builder_add_job(builder, 0, 1, 0, 9 * HOUR), 0, HOUR,
                               OUTCOME_TIMEOUT);
    JobId slowed_job = record_builder_add_job(builder, 0, 2, 0, 2 * HOUR);
    Attempt *half_speed_attempt =
        record_builder_add_attempt(builder, slowed_job, 0, 4 * HOUR, OUTCOME_COMPLETED);
    half_speed_attempt->work = half_speed_attempt->retained_work =
        half_speed_attempt->slowdown_time = 2 * HOUR;
    record_builder_add_completed_job(builder, 0, 8, 2 * HOUR, 4 * HOUR, 5 * HOUR);
    record_builder_add_completed_job(builder, 0, 8, 3 * HOUR, 5 * HOUR, 6 * HOUR);
    record_builder_set_window(builder, HOUR, 2 * HOUR);
    assert_close(record_builder_analyse(builder)->metrics.backlog_gpu_hours, 2 + 8);
}

/* Adds an attempt that retains none of its work. */
static void add_lost_attempt(RecordBuilder *builder, JobId job, Millis start_time, Millis end_time,
                             Outcome outcome, JobId preemptor)
{
    Attempt *attempt = record_builder_add_attempt(builder, job, start_time, end_time, outcome);
    attempt->retained_work = 0;
    attempt->preemptor = preemptor;
}

static void add_jobs(RecordBuilder *builder, int job_count)
{
    while (job_count--)
        record_builder_add_job(builder, 0, 1, 0, DAY);
}

static void test_lost_gpu_hours_are_split_by_outcome(void **state)
{
    add_jobs(*state, 5);
    add_lost_attempt(*state, 0, 0, HOUR, OUTCOME_PREEMPTED, NONE);
    add_lost_attempt(*state, 1, 0, 2 * HOUR, OUTCOME_CANCELLED, NONE);
    add_lost_attempt(*state, 2, 0, 4 * HOUR, OUTCOME_NODE_FAILED, NONE);
    add_lost_attempt(*state, 3, 0, 8 * HOUR, OUTCOME_DRAINED, NONE);
    add_lost_attempt(*state, 4, 0, 16 * HOUR, OUTCOME_TIMEOUT, NONE);
    const RunMetrics *metrics = &record_builder_analyse(*state)->metrics;
    assert_close(metrics->job_metrics.preemptions, 2);
    assert_close(metrics->node_failures, 1);
    assert_close(metrics->drains, 1);
    assert_close(metrics->job_metrics.lost_gpu_hours, 31);
    assert_close(metrics->lost_preempted_gpu_hours, 3);
    assert_close(metrics->lost_failed_gpu_hours, 4);
    assert_close(metrics->lost_drained_gpu_hours, 8);
    assert_close(metrics->lost_timeout_gpu_hours, 16);
}

static void test_knock_on_loss_includes_chain_of_simultaneous_preemptions(void **state)
{
    add_jobs(*state, 3);
    add_lost_attempt(*state, 0, 0, 4 * HOUR, OUTCOME_PREEMPTED, 1);
    add_lost_attempt(*state, 1, HOUR, 4 * HOUR, OUTCOME_PREEMPTED, 2);
    add_lost_attempt(*state, 2, 2 * HOUR, 4 * HOUR, OUTCOME_NODE_FAILED, NONE);
    assert_close(record_builder_analyse(*state)->metrics.lost_knock_on_gpu_hours, 4 + 3);
}

static void test_knock_on_loss_requires_failure_as_latest_interruption(void **state)
{
    add_jobs(*state, 5);
    add_lost_attempt(*state, 1, 0, HOUR, OUTCOME_PREEMPTED, 0);
    add_lost_attempt(*state, 2, 0, 4 * HOUR, OUTCOME_PREEMPTED, 0);
    add_lost_attempt(*state, 3, 0, 8 * HOUR, OUTCOME_PREEMPTED, 0);
    add_lost_attempt(*state, 0, HOUR, 2 * HOUR, OUTCOME_NODE_FAILED, NONE);
    add_lost_attempt(*state, 0, 4 * HOUR, 5 * HOUR, OUTCOME_PREEMPTED, 4);
    assert_close(record_builder_analyse(*state)->metrics.lost_knock_on_gpu_hours, 4);
}

int main()
{
    const struct CMUnitTest tests[] = {
        RECORD_BUILDER_TEST(test_attempt_is_divided_among_four_bins),
        RECORD_BUILDER_TEST(test_window_clips_bins_but_not_lost_gpu_hours),
        RECORD_BUILDER_TEST(test_attempt_preempted_during_restore_counts_as_checkpoint_time),
        RECORD_BUILDER_TEST(test_idle_bins_follow_idle_steps_and_node_joins),
        RECORD_BUILDER_TEST(test_backlog_is_remaining_work_at_window_end),
        RECORD_BUILDER_TEST(test_lost_gpu_hours_are_split_by_outcome),
        RECORD_BUILDER_TEST(test_knock_on_loss_includes_chain_of_simultaneous_preemptions),
        RECORD_BUILDER_TEST(test_knock_on_loss_requires_failure_as_latest_interruption),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
