/* Percentiles, and the wait and completion metrics of a run and of its groups. */
#include "sim/analysis/common/sample.h"
#include "tests/support/record_builder.h"

static void test_percentiles_interpolate_linearly(void **)
{
    Millis durations[] = {40 * SECOND, 0, 10 * SECOND, 100 * SECOND};
    Sample sample = {.data = durations, .count = 4};
    assert_close(sample_get_percentile(&sample, 0), 0);
    assert_close(sample_get_percentile(&sample, 0.5), 25);
    assert_close(sample_get_percentile(&sample, 0.95), 91);
    assert_close(sample_get_percentile(&sample, 1), 100);
    assert_true(isnan(sample_get_percentile(&(Sample){}, 0.5)));
}

static void test_percentiles_are_correct_for_bitonic_sample_with_duplicates(void **)
{
    /* Each value from 0 to 99 s occurs 20 times, so the value at rank r is floor(r / 20) s. */
    Millis durations[2000];
    for (int i = 0; i < 1000; i++)
        durations[i] = durations[1999 - i] = (i / 10) * SECOND;
    Sample sample = {.data = durations, .count = 2000};
    assert_close(sample_get_percentile(&sample, 0.5), 49.5);
    assert_close(sample_get_percentile(&sample, 0.503), 50);
    assert_close(sample_get_percentile(&sample, 0.99), 98.01);
}

static void test_wait_and_completion_metrics_cover_all_jobs(void **state)
{
    record_builder_add_completed_job(*state, 0, 8, 0, 0, 100 * SECOND);
    record_builder_add_completed_job(*state, 0, 4, 0, 100 * SECOND, 150 * SECOND);
    record_builder_add_completed_job(*state, 1, 8, 110 * SECOND, 150 * SECOND, 155 * SECOND);
    const RunMetrics *metrics = &record_builder_analyse(*state)->metrics;
    assert_close(metrics->job_metrics.wait_mean, 140.0 / 3);
    assert_close(metrics->job_metrics.wait_p50, 40);
    assert_close(metrics->job_metrics.wait_p95, 94);
    assert_close(metrics->job_metrics.wait_p99, 98.8);
    assert_close(metrics->job_metrics.wait_max, 100);
    assert_close(metrics->job_metrics.wait_weighted, (200 * 100 + 40 * 40) / 1040.0);
    assert_close(metrics->job_metrics.jct_mean, 295.0 / 3);
    assert_close(metrics->job_metrics.jct_p99, 149);
    assert_close(metrics->job_metrics.slowdown_mean, (1 + 3 + 4.5) / 3);
    assert_close(metrics->makespan, 155);
}

static void test_slowdown_is_at_least_one(void **state)
{
    record_builder_add_completed_job(*state, 0, 1, 0, 0, SECOND);
    assert_close(record_builder_analyse(*state)->metrics.job_metrics.slowdown_mean, 1);
}

static void test_wait_starts_at_eligible_time_and_resumes_after_preemption(void **state)
{
    RecordBuilder *builder = *state;
    JobId job = record_builder_add_job(builder, 0, 8, 0, 100 * SECOND);
    builder->scenario.trace.jobs.data[job].eligible_time = 5 * SECOND;
    record_builder_add_attempt(builder, job, 10 * SECOND, 50 * SECOND, OUTCOME_PREEMPTED);
    record_builder_add_attempt(builder, job, 80 * SECOND, 140 * SECOND, OUTCOME_COMPLETED);
    const JobMetrics *overall_metrics = &record_builder_analyse(builder)->metrics.job_metrics;
    assert_close(overall_metrics->wait_max, 35);
    assert_close(overall_metrics->jct_mean, 140);
    assert_close(overall_metrics->preemptions, 1);
}

static void test_unfinished_job_waits_until_run_stops(void **state)
{
    RecordBuilder *builder = *state;
    record_builder_add_attempt(builder, record_builder_add_job(builder, 0, 8, 0, HOUR), 0,
                               50 * SECOND, OUTCOME_PREEMPTED);
    record_builder_add_job(builder, 0, 8, 0, HOUR);
    record_builder_set_window(builder, 0, DAY);
    builder->record.stop_reason = STOP_UNTIL;
    builder->record.end = 200 * SECOND;
    const RunMetrics *metrics = &record_builder_analyse(builder)->metrics;
    assert_close(metrics->window_end, 200);
    assert_close(metrics->job_metrics.wait_mean, 150);
    assert_close(metrics->job_metrics.never_started, 1);
    assert_close(metrics->job_metrics.completed, 0);
    assert_true(isnan(metrics->job_metrics.jct_mean));
}

static void test_window_includes_submits_at_both_bounds(void **state)
{
    for (int i = 0; i < 5; i++)
        record_builder_add_completed_job(*state, 0, 1, i * MINUTE, i * MINUTE + i * i * SECOND,
                                         HOUR);
    record_builder_set_window(*state, MINUTE, 3 * MINUTE);
    const JobMetrics *overall_metrics = &record_builder_analyse(*state)->metrics.job_metrics;
    assert_close(overall_metrics->wait_mean, (1 + 4 + 9) / 3.0);
    assert_close(overall_metrics->jobs, 5);
}

static void test_group_metrics_cover_only_member_jobs(void **state)
{
    RecordBuilder *builder = *state;
    record_builder_add_completed_job(builder, 0, 1, 0, 0, HOUR);
    record_builder_add_completed_job(builder, 1, 3, 0, HOUR, 2 * HOUR);
    record_builder_add_completed_job(builder, 1, 4, 0, 3 * HOUR, 5 * HOUR);
    builder->scenario.trace.jobs.data[1].user = 1;
    builder->scenario.trace.jobs.data[2].job_class = 1;
    const Summary *summary = record_builder_analyse(builder);
    assert_close(summary->teams.data[1].job_metrics.wait_p50, 7200);
    assert_close(summary->teams.data[1].job_metrics.gpu_hours, 11);
    assert_true(isnan(summary->teams.data[2].job_metrics.wait_max));
    assert_close(summary->classes.data[0].job_metrics.wait_p50, 1800);
    assert_close(builder->results.users.data[0].job_metrics.gpu_hours, 9);

    const GroupMetricsArray *sizes = &builder->results.sizes;
    assert_int_equal(sizes->count, 3);
    assert_string_equal(sizes->data[1].name, "2");
    assert_string_equal(sizes->data[2].name, "3-4");
    assert_close(sizes->data[2].job_metrics.jobs, 2);
}

static void test_run_without_jobs_has_nan_metrics(void **state)
{
    const RunMetrics *metrics = &record_builder_analyse(*state)->metrics;
    assert_close(metrics->job_metrics.jobs, 0);
    assert_true(isnan(metrics->job_metrics.wait_p99) && isnan(metrics->makespan));
    assert_true(isnan(metrics->utilization) && isnan(metrics->fairness_worst));
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_percentiles_interpolate_linearly),
        cmocka_unit_test(test_percentiles_are_correct_for_bitonic_sample_with_duplicates),
        RECORD_BUILDER_TEST(test_wait_and_completion_metrics_cover_all_jobs),
        RECORD_BUILDER_TEST(test_slowdown_is_at_least_one),
        RECORD_BUILDER_TEST(test_wait_starts_at_eligible_time_and_resumes_after_preemption),
        RECORD_BUILDER_TEST(test_unfinished_job_waits_until_run_stops),
        RECORD_BUILDER_TEST(test_window_includes_submits_at_both_bounds),
        RECORD_BUILDER_TEST(test_group_metrics_cover_only_member_jobs),
        RECORD_BUILDER_TEST(test_run_without_jobs_has_nan_metrics),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
