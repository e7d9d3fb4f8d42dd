/* The per-period usage, waits and budgets of teams, and the series of their limits. */
#include "tests/support/record_builder.h"

static void test_wait_is_attributed_to_week_of_submit_time(void **state)
{
    RecordBuilder *builder = *state;
    record_builder_add_completed_job(builder, 0, 1, 0, 100 * SECOND, DAY);
    record_builder_add_completed_job(builder, 0, 1, WEEK - 100 * SECOND, WEEK + 200 * SECOND,
                                     8 * DAY);
    record_builder_add_job(builder, 0, 1, WEEK, HOUR);
    record_builder_analyse(builder);
    const TeamPeriod *weeks = builder->results.periods.data;
    assert_int_equal(builder->results.periods.count, 2);
    assert_int_equal(weeks[0].job_count, 2);
    assert_close(weeks[0].wait_mean, 200);
    assert_close(weeks[0].wait_p95, 290);
    assert_int_equal(weeks[1].job_count, 1);
    assert_int_equal(weeks[1].never_started_count, 1);
    assert_true(isnan(weeks[1].wait_mean));
}

static void test_preemption_is_attributed_to_week_of_attempt_end(void **state)
{
    RecordBuilder *builder = *state;
    JobId job = record_builder_add_job(builder, 1, 2, 0, 30 * DAY);
    record_builder_add_attempt(builder, job, 0, WEEK + HOUR, OUTCOME_PREEMPTED)->retained_work =
        WEEK - 2 * HOUR;
    record_builder_analyse(builder);
    const TeamPeriod *weeks = builder->results.periods.data;
    assert_int_equal(weeks[0].preemption_count, 0);
    assert_close(weeks[0].lost_gpu_hours, 0);
    assert_int_equal(weeks[1].preemption_count, 1);
    assert_close(weeks[1].lost_gpu_hours, 6);
}

static void test_usage_is_clipped_to_week_and_window_bounds(void **state)
{
    RecordBuilder *builder = *state;
    record_builder_add_completed_job(builder, 2, 1, 0, 0, HOUR);
    record_builder_add_completed_job(builder, 2, 2, 0, 0, 3 * WEEK);
    record_builder_add_completed_job(builder, 2, 4, 2 * DAY, 2 * DAY, 2 * DAY + HOUR);
    record_builder_set_window(builder, DAY, 15 * DAY);
    record_builder_analyse(builder);
    const PeriodUsage *usage = builder->results.usage.data;
    assert_int_equal(builder->results.usage.count, 3);
    assert_close(usage[0].gpu_hours, 2 * 6 * 24 + 4);
    assert_close(usage[1].gpu_hours, 2 * 7 * 24);
    assert_close(usage[2].gpu_hours, 2 * 24);
    assert_int_equal(usage[2].start, 2 * WEEK);
    assert_int_equal(usage[2].team, 2);
    assert_int_equal(builder->results.periods.data[0].job_count, 1);
}

static void test_default_window_does_not_clip_gpu_hours(void **state)
{
    RecordBuilder *builder = *state;
    record_builder_add_completed_job(builder, 0, 2, 0, 0, HOUR);
    record_builder_add_completed_job(builder, 1, 8, DAY, DAY, 10 * DAY);
    record_builder_set_window(builder, 0, DAY);
    builder->scenario.is_measure_to_default = true;
    const Summary *summary = record_builder_analyse(builder);
    assert_close(summary->metrics.utilization, 2.0 / (8 * 24));
    assert_close(summary->metrics.job_metrics.gpu_hours, 2 + 8 * 9 * 24);
    assert_close(summary->teams.data[1].job_metrics.gpu_hours, 8 * 9 * 24);
    assert_int_equal(builder->results.periods.count, 3);
    assert_close(builder->results.periods.data[1].gpu_hours, 8 * 6 * 24);
    assert_close(builder->results.periods.data[2].owed_gpu_hours, 8 * 3 * 24);
    assert_close(builder->results.usage.data[2].gpu_hours, 8 * 3 * 24);
}

static void test_period_boundary_splits_an_hour_of_the_window(void **state)
{
    RecordBuilder *builder = *state;
    record_builder_add_completed_job(builder, 0, 4, 20 * MINUTE, 20 * MINUTE, WEEK + 6 * MINUTE);
    record_builder_add_completed_job(builder, 1, 2, WEEK + MINUTE, WEEK + MINUTE,
                                     WEEK + 31 * MINUTE);
    record_builder_set_window(builder, 20 * MINUTE, NEVER);
    record_builder_analyse(builder);
    const TeamPeriod *rows = builder->results.periods.data;
    assert_int_equal(builder->results.periods.count, 3);
    assert_close(rows[0].gpu_hours, 4 * (7 * 24 - 1 / 3.0));
    assert_close(rows[1].gpu_hours, 0.4);
    assert_close(rows[2].owed_gpu_hours, 1);
    assert_int_equal(rows[2].job_count, 1);
}

static void test_period_excludes_cpu_jobs_and_submits_at_specified_end(void **state)
{
    RecordBuilder *builder = *state;
    record_builder_add_completed_job(builder, 0, 1, 0, 0, HOUR);
    record_builder_add_completed_job(builder, 0, 0, 0, HOUR, 2 * HOUR);
    record_builder_add_completed_job(builder, 0, 1, DAY, DAY, 2 * DAY);
    record_builder_set_window(builder, 0, DAY);
    record_builder_analyse(builder);
    assert_int_equal(builder->results.periods.data[0].job_count, 1);
    assert_close(builder->results.periods.data[0].wait_mean, 0);
}

static void test_empty_billing_interval_counts_its_jobs(void **state)
{
    RecordBuilder *builder = *state;
    record_builder_add_job(builder, 0, 16, 0, HOUR);
    record_builder_analyse(builder);
    assert_int_equal(builder->results.periods.count, 1);
    assert_int_equal(builder->results.periods.data[0].never_started_count, 1);
}

static void test_budget_is_prorated_by_week_and_covers_descendants(void **state)
{
    RecordBuilder *builder = *state;
    Team *teams = builder->scenario.teams.data;
    teams[0].budget = 1000;
    teams[0].budget_period = (Period){.duration = 10 * DAY};
    teams[1].parent = 0;
    record_builder_add_completed_job(builder, 1, 1, 0, 0, 12 * DAY);
    record_builder_analyse(builder);
    const TeamPeriod *rows = builder->results.periods.data;
    assert_int_equal(builder->results.periods.count, 4);
    assert_close(rows[0].budget_gpu_hours, 700);
    assert_close(rows[0].gpu_hours, 0);
    assert_close(rows[0].tree_gpu_hours, 7 * 24);
    assert_true(isnan(rows[1].budget_gpu_hours));
    assert_close(rows[2].budget_gpu_hours, 300 + 200);
}

static void test_series_follows_limit_schedule(void **state)
{
    RecordBuilder *builder = *state;
    WeeklySchedule quota_schedule = weekly_schedule_from_constant(8);
    ARRAY_PUSH(quota_schedule, ((ScheduleSegment){90 * SECOND, 2}));
    builder->scenario.teams.data[1].limit_schedules[LIMIT_QUOTA] =
        value_schedule_new(quota_schedule);
    record_builder_add_completed_job(builder, 1, 1, 0, 0, DAY);
    record_builder_analyse(builder);
    double *const *limits = builder->results.series.team_limits;
    assert_close(limits[LIMIT_QUOTA][1], 8);
    assert_close(limits[LIMIT_QUOTA][3 + 1], 5);
    assert_close(limits[LIMIT_QUOTA][6 + 1], 2);
    assert_null(limits[LIMIT_FLOOR]);
}

int main()
{
    const struct CMUnitTest tests[] = {
        RECORD_BUILDER_TEST(test_wait_is_attributed_to_week_of_submit_time),
        RECORD_BUILDER_TEST(test_preemption_is_attributed_to_week_of_attempt_end),
        RECORD_BUILDER_TEST(test_usage_is_clipped_to_week_and_window_bounds),
        RECORD_BUILDER_TEST(test_default_window_does_not_clip_gpu_hours),
        RECORD_BUILDER_TEST(test_period_boundary_splits_an_hour_of_the_window),
        RECORD_BUILDER_TEST(test_period_excludes_cpu_jobs_and_submits_at_specified_end),
        RECORD_BUILDER_TEST(test_empty_billing_interval_counts_its_jobs),
        RECORD_BUILDER_TEST(test_budget_is_prorated_by_week_and_covers_descendants),
        RECORD_BUILDER_TEST(test_series_follows_limit_schedule),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
