/* Max-min shares, owed GPU time and fairness, and the periods and series on the same timeline. */
#include "sim/analysis/usage/max_min.h"
#include "tests/support/record_builder.h"

static void assert_shares(double capacity, const double weights[3], const double demands[3],
                          const double expected_shares[3])
{
    MaxMinDemand max_min_demands[3];
    for (int team = 0; team < 3; team++)
        max_min_demands[team] =
            (MaxMinDemand){.demand = demands[team], .weight = weights[team], .team = team};
    compute_max_min_shares(max_min_demands, 3, capacity);
    for (int i = 0; i < 3; i++)
        assert_close(max_min_demands[i].share, expected_shares[max_min_demands[i].team]);
}

static void test_max_min_redistributes_surplus_by_weight(void **)
{
    assert_shares(10, (double[]){1, 1, 2}, (double[]){1, 9, 9}, (double[]){1, 3, 6});
    assert_shares(12, (double[]){1, 1, 1}, (double[]){9, 5, 1}, (double[]){6, 5, 1});
    assert_shares(12, (double[]){1, 1, 1}, (double[]){1, 2, 3}, (double[]){1, 2, 3});
}

static void test_max_min_assigns_only_the_remainder_to_zero_weight(void **)
{
    assert_shares(8, (double[]){0, 1, 0}, (double[]){5, 9, 5}, (double[]){0, 8, 0});
    assert_shares(8, (double[]){0, 1, 0}, (double[]){1, 4, 9}, (double[]){1, 4, 3});
}

static void test_team_with_pending_job_is_owed_its_share(void **state)
{
    record_builder_add_completed_job(*state, 0, 8, 0, 0, 2 * HOUR);
    record_builder_add_completed_job(*state, 1, 8, 0, 2 * HOUR, 4 * HOUR);
    /* In GPU-hours: team 0 is owed 8 and allocated 16; team 1 is owed 8 + 16 and allocated 16. */
    const Summary *summary = record_builder_analyse(*state);
    assert_close(summary->teams.data[0].delivered_gpu_hours, 8);
    assert_close(summary->teams.data[1].owed_gpu_hours, 24);
    assert_true(isnan(summary->teams.data[2].fairness));
    assert_close(summary->metrics.fairness, 24 / 32.0);
    assert_close(summary->metrics.fairness_worst, 2 / 3.0);
    assert_close(summary->metrics.jain, 25 / 26.0);
}

static void test_demand_is_averaged_over_hours_aligned_to_window_start(void **state)
{
    record_builder_add_completed_job(*state, 0, 8, 0, 0, 9 * HOUR);
    record_builder_add_job(*state, 1, 8, 75 * MINUTE, HOUR);
    record_builder_set_window(*state, 30 * MINUTE, 2 * HOUR);
    /* Team 1 is owed its full demand of 8 GPUs x 15 min in the first hour, and then 4 GPUs x 30
     * min. */
    assert_close(record_builder_analyse(*state)->teams.data[1].owed_gpu_hours, 2 + 2);
}

static void test_owed_gpu_time_excludes_down_gpus(void **state)
{
    RecordBuilder *builder = *state;
    record_builder_add_job(builder, 0, 8, 0, HOUR);
    ARRAY_PUSH(builder->record.idle_steps, ((IdleStep){.time = 90 * MINUTE, .down_gpus = 8}));
    record_builder_set_window(builder, 0, DAY);
    assert_close(record_builder_analyse(builder)->teams.data[0].owed_gpu_hours, 12);
}

static void test_infeasible_jobs_have_zero_owed_gpu_time(void **state)
{
    RecordBuilder *builder = *state;
    builder->record.job_results[record_builder_add_job(builder, 0, 16, 0, HOUR)].obstacle =
        OBSTACLE_NODES;
    builder->record.job_results[record_builder_add_job(builder, 1, 2, 0, HOUR)].obstacle =
        OBSTACLE_CEILING;
    builder->record.job_results[record_builder_add_job(builder, 2, 2, 0, HOUR)].obstacle =
        OBSTACLE_QUOTA;
    record_builder_set_window(builder, 0, MAX_SIM_TIME);
    const Summary *summary = record_builder_analyse(builder);
    assert_close(summary->teams.data[0].owed_gpu_hours + summary->teams.data[1].owed_gpu_hours, 0);
    assert_close(summary->teams.data[2].owed_gpu_hours, 2 * 24 * 36500);
    assert_close(summary->metrics.fairness, 0);
}

static void assert_period(const RecordBuilder *builder, int row_index, PeriodKind kind,
                          Millis start_time, Millis end_time)
{
    const TeamPeriod *period = &builder->results.periods.data[row_index];
    assert_int_equal(period->kind, kind);
    assert_int_equal(period->start, start_time);
    assert_int_equal(period->end, end_time);
    assert_close(period->gpu_hours, 2 * (double)(end_time - start_time) / HOUR);
    assert_close(period->delivered_gpu_hours, period->gpu_hours);
}

static void test_trace_without_dates_has_only_weekly_periods(void **state)
{
    RecordBuilder *builder = *state;
    record_builder_add_completed_job(builder, 1, 2, 0, 0, 10 * DAY);
    record_builder_set_window(builder, 10 * MINUTE, NEVER);
    record_builder_analyse(builder);
    assert_int_equal(builder->results.periods.count, 2);
    assert_period(builder, 0, PERIOD_WEEK, 10 * MINUTE, WEEK);
    assert_period(builder, 1, PERIOD_WEEK, WEEK, 10 * DAY);
}

static void test_periods_follow_local_calendar(void **state)
{
    RecordBuilder *builder = *state;
    /* Saturday 29 March 2025, 00:00 in Berlin, where daylight saving time begins the next day. */
    builder->scenario.trace.epoch = 1743202800 * SECOND;
    g_time_zone_unref(builder->scenario.timezone);
    builder->scenario.timezone = g_time_zone_new_identifier("CET-1CEST,M3.5.0,M10.5.0/3");
    record_builder_add_completed_job(builder, 0, 2, 0, 0, 5 * DAY);
    record_builder_analyse(builder);
    assert_int_equal(builder->results.periods.count, 4);
    assert_period(builder, 0, PERIOD_WEEK, 0, 47 * HOUR);
    assert_period(builder, 1, PERIOD_MONTH, 0, 71 * HOUR);
    assert_period(builder, 2, PERIOD_WEEK, 47 * HOUR, 5 * DAY);
    assert_period(builder, 3, PERIOD_MONTH, 71 * HOUR, 5 * DAY);
}

static void test_series_has_step_means_over_entire_run(void **state)
{
    RecordBuilder *builder = *state;
    record_builder_add_completed_job(builder, 0, 8, 0, 0, 75 * SECOND);
    record_builder_add_completed_job(builder, 2, 4, 30 * SECOND, 75 * SECOND, DAY + SECOND);
    record_builder_set_window(builder, 0, 30 * SECOND);
    record_builder_analyse(builder);
    const Series *series = &builder->results.series;
    assert_int_equal(series->step, MINUTE);
    assert_int_equal(series->points.count, 1441);
    assert_close(series->points.data[0].queued, 2);
    assert_close(series->points.data[1].allocated, 2 + 3);
    assert_close(series->team_allocated[3 + 2], 3);
    assert_close(series->team_queued[3 + 2], 1);
    assert_close(series->points.data[1440].allocated, 4);
    assert_close(series->points.data[1440].available, 8);
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_max_min_redistributes_surplus_by_weight),
        cmocka_unit_test(test_max_min_assigns_only_the_remainder_to_zero_weight),
        RECORD_BUILDER_TEST(test_team_with_pending_job_is_owed_its_share),
        RECORD_BUILDER_TEST(test_demand_is_averaged_over_hours_aligned_to_window_start),
        RECORD_BUILDER_TEST(test_owed_gpu_time_excludes_down_gpus),
        RECORD_BUILDER_TEST(test_infeasible_jobs_have_zero_owed_gpu_time),
        RECORD_BUILDER_TEST(test_trace_without_dates_has_only_weekly_periods),
        RECORD_BUILDER_TEST(test_periods_follow_local_calendar),
        RECORD_BUILDER_TEST(test_series_has_step_means_over_entire_run),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
