/* The metrics of optional scenario features: team trees, weight schedules, services, elastic jobs,
 * shared accounts, idle jobs, priority inflation and conflicts. */
#include "tests/support/record_builder.h"

static void set_job_attributes(RecordBuilder *builder, JobId job, JobAttributes attributes)
{
    Trace *trace = &builder->scenario.trace;
    trace->jobs.data[job].attributes = trace_intern_attributes(trace, &attributes);
}

static void add_child_team(RecordBuilder *builder, int32_t parent, int32_t child)
{
    Team *teams = builder->scenario.teams.data;
    teams[parent].has_children = true;
    teams[child].parent = parent;
    teams[child].depth = teams[parent].depth + 1;
}

static void test_team_tree_divides_owed_time_and_aggregates_metrics(void **state)
{
    RecordBuilder *builder = *state;
    Team parent_team = DEFAULT_TEAM;
    parent_team.name = g_strdup("lab");
    ARRAY_PUSH(builder->scenario.teams, parent_team);
    add_child_team(builder, 3, 0);
    add_child_team(builder, 3, 1);
    for (int team = 0; team < 3; team++)
        record_builder_add_completed_job(builder, team, 8, 0, team * HOUR, (team + 1) * HOUR);
    /* In successive hours, teams 0 to 2 are owed (2, 2, 4), (0, 4, 4) and (0, 0, 8) GPU-hours. */
    const Summary *summary = record_builder_analyse(builder);
    const GroupMetrics *teams = summary->teams.data;
    assert_close(teams[0].owed_gpu_hours, 2);
    assert_close(teams[1].owed_gpu_hours, 6);
    assert_close(teams[2].owed_gpu_hours, 16);
    assert_close(teams[3].owed_gpu_hours, 8);
    assert_close(teams[3].job_metrics.gpu_hours, 16);
    assert_close(teams[3].job_metrics.wait_p50, 1800);
    assert_close(summary->metrics.job_metrics.jobs, 3);
    assert_close(summary->metrics.fairness, 16.0 / 24);
}

static void test_owed_time_follows_weight_schedule(void **state)
{
    RecordBuilder *builder = *state;
    ValueSchedule *weight_schedule = builder->scenario.teams.data[0].limit_schedules[LIMIT_WEIGHT] =
        value_schedule_new(weekly_schedule_from_constant(1));
    ARRAY_PUSH(weight_schedule->overrides, ((ScheduleOverride){4 * HOUR + 30 * MINUTE, NEVER, 0,
                                                               weekly_schedule_from_constant(3)}));
    record_builder_add_completed_job(builder, 0, 8, 0, 0, 10 * HOUR);
    record_builder_add_job(builder, 1, 8, 0, HOUR);
    /* The ratio of mean weights is 1:1 for four hours, 2:1 for one hour, and 3:1 for five hours. */
    assert_close(record_builder_analyse(builder)->teams.data[1].owed_gpu_hours, 16 + 8.0 / 3 + 10);
}

static JobId add_replica(RecordBuilder *builder, Millis start_time, Millis end_time)
{
    if (builder->scenario.services.count == 0)
        ARRAY_PUSH(builder->scenario.services, ((Service){g_strdup("chat"), 0, 2, 0}));
    JobId job = record_builder_add_job(builder, 0, 2, start_time, end_time - start_time);
    JobAttributes attributes = DEFAULT_JOB_ATTRIBUTES;
    attributes.service = 0;
    set_job_attributes(builder, job, attributes);
    builder->record.job_results[job].end = end_time;
    return job;
}

static void test_service_has_shortfall_until_replicas_are_ready(void **state)
{
    RecordBuilder *builder = *state;
    JobId base_replica = add_replica(builder, 0, 10 * HOUR);
    record_builder_add_attempt(builder, base_replica, 0, 10 * HOUR, OUTCOME_COMPLETED)->work_start =
        HOUR;
    record_builder_add_completed_job(builder, 1, 4, HOUR, HOUR, 2 * HOUR);
    JobId late_replica = add_replica(builder, 3 * HOUR, 8 * HOUR);
    record_builder_add_attempt(builder, late_replica, 4 * HOUR, 8 * HOUR, OUTCOME_COMPLETED)
        ->work_start = 5 * HOUR;
    add_replica(builder, 5 * HOUR, 6 * HOUR);
    record_builder_set_window(builder, 0, 9 * HOUR);

    const Summary *summary = record_builder_analyse(builder);
    ServiceMetrics service = summary->services.data[0].service;
    assert_close(service.wanted_replica_hours, 9 + 5 + 1);
    assert_close(service.unserved_replica_hours, 1 + 2 + 1);
    assert_close(service.longest_shortfall, 3 * 3600);
    assert_close(service.shortfall_start, 3 * 3600);
    assert_close(summary->metrics.unserved_gpu_hours, 8);
    assert_close(summary->metrics.job_metrics.jobs, 1);
    assert_close(summary->metrics.job_metrics.never_started, 0);
    assert_close(summary->metrics.job_metrics.wait_max, 0);
    assert_close(summary->metrics.backlog_gpu_hours, 0);
    assert_close(summary->metrics.offered_load, (30.0 + 4) / 72);
}

static void test_shrunk_elastic_job_has_no_queued_gpus(void **state)
{
    RecordBuilder *builder = *state;
    JobId job = record_builder_add_job(builder, 0, 8, 0, 3 * HOUR);
    Attempt *shrunk_attempt =
        record_builder_add_attempt(builder, job, HOUR, 3 * HOUR, OUTCOME_RESIZED);
    shrunk_attempt->gpus = 4;
    shrunk_attempt->work = shrunk_attempt->retained_work = HOUR;
    record_builder_add_attempt(builder, job, 3 * HOUR, 5 * HOUR, OUTCOME_COMPLETED);
    record_builder_set_window(builder, 0, 4 * HOUR);
    const RunMetrics *metrics = &record_builder_analyse(builder)->metrics;
    assert_close(builder->results.periods.data[0].queued_gpu_hours, 8);
    assert_close(metrics->resizes, 1);
    assert_close(metrics->job_metrics.wait_max, 3600);
    assert_close(metrics->job_metrics.preemptions, 0);
    assert_close(metrics->backlog_gpu_hours, 8);
    assert_close(metrics->goodput, 0.5);
}

static void test_true_fairness_attributes_jobs_to_true_team(void **state)
{
    RecordBuilder *builder = *state;
    Trace *trace = &builder->scenario.trace;
    FOR_EACH (team, builder->scenario.teams)
        string_table_intern(&trace->teams, team->name);
    builder->scenario.teams.data[2].weight = 2;
    record_builder_add_completed_job(builder, 0, 2, 0, 0, HOUR);
    record_builder_add_completed_job(builder, 1, 2, 0, 0, HOUR);
    record_builder_add_job(builder, 1, 2, 0, HOUR);
    JobAttributes attributes = DEFAULT_JOB_ATTRIBUTES;
    attributes.true_team = string_table_intern(&trace->labels, "team0");
    set_job_attributes(builder, record_builder_add_completed_job(builder, 2, 4, 0, 0, HOUR),
                       attributes);
    const Summary *summary = record_builder_analyse(builder);
    assert_close(summary->metrics.fairness, 1);
    assert_close(summary->teams.data[0].true_gpu_hours, 6);
    assert_close(summary->metrics.true_fairness, 6.0 / 8);
    assert_close(summary->metrics.true_fairness_worst, 0.5);
}

static void test_idle_gpu_time_is_summed_across_attempts(void **state)
{
    RecordBuilder *builder = *state;
    JobId job = record_builder_add_job(builder, 0, 2, 0, 5 * HOUR);
    JobAttributes attributes = DEFAULT_JOB_ATTRIBUTES;
    attributes.idle_duration = 3 * HOUR;
    set_job_attributes(builder, job, attributes);
    record_builder_add_attempt(builder, job, 0, 3 * HOUR, OUTCOME_PREEMPTED);
    record_builder_add_attempt(builder, job, 4 * HOUR, 6 * HOUR, OUTCOME_COMPLETED);
    record_builder_set_window(builder, 0, 5 * HOUR);
    const Summary *summary = record_builder_analyse(builder);
    assert_close(summary->metrics.held_idle_gpu_hours, 2 * (1 + 1));
    builder->scenario.is_measure_to_default = true;
    assert_close(record_builder_analyse(builder)->metrics.held_idle_gpu_hours, 2 * 3);
    assert_true(isnan(summary->metrics.true_fairness) && isnan(summary->metrics.honest_wait_mean));
}

static void test_honest_and_inflating_users_have_separate_wait_metrics(void **state)
{
    RecordBuilder *builder = *state;
    builder->scenario.inflating_users = g_memdup2((bool[]){false, true}, 2 * sizeof(bool));
    JobId inflated_job = record_builder_add_completed_job(builder, 0, 8, 0, 0, HOUR);
    builder->scenario.trace.jobs.data[inflated_job].user = 1;
    record_builder_add_completed_job(builder, 0, 8, 0, HOUR, 2 * HOUR);
    record_builder_add_completed_job(builder, 0, 8, 0, 2 * HOUR, 3 * HOUR);
    const RunMetrics *metrics = &record_builder_analyse(builder)->metrics;
    assert_close(metrics->inflating_wait_mean, 0);
    assert_close(metrics->honest_wait_mean, 5400);
    assert_close(metrics->honest_wait_p95, 3600 * 1.95);
}

static void test_conflicts_and_dry_run_preemptions_are_counted(void **state)
{
    RecordBuilder *builder = *state;
    record_builder_add_completed_job(builder, 0, 8, 0, 0, HOUR);
    ARRAY_PUSH(builder->record.conflicts, ((Conflict){0, 0, NONE, CONFLICT_WINDOW}));
    ARRAY_PUSH(builder->record.dry_run_preemptions, ((DryRunPreemption){0, 0, 0, 7200, 1800}));
    const Summary *summary = record_builder_analyse(builder);
    assert_int_equal(summary->conflict_counts[CONFLICT_WINDOW], 1);
    assert_close(summary->metrics.would_evict, 1);
    assert_close(summary->metrics.would_cost_gpu_hours, 2.5);
}

int main()
{
    const struct CMUnitTest tests[] = {
        RECORD_BUILDER_TEST(test_team_tree_divides_owed_time_and_aggregates_metrics),
        RECORD_BUILDER_TEST(test_owed_time_follows_weight_schedule),
        RECORD_BUILDER_TEST(test_service_has_shortfall_until_replicas_are_ready),
        RECORD_BUILDER_TEST(test_shrunk_elastic_job_has_no_queued_gpus),
        RECORD_BUILDER_TEST(test_true_fairness_attributes_jobs_to_true_team),
        RECORD_BUILDER_TEST(test_idle_gpu_time_is_summed_across_attempts),
        RECORD_BUILDER_TEST(test_honest_and_inflating_users_have_separate_wait_metrics),
        RECORD_BUILDER_TEST(test_conflicts_and_dry_run_preemptions_are_counted),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
