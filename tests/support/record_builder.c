#include "tests/support/record_builder.h"

int record_builder_setup(void **state)
{
    RecordBuilder *builder = g_new0(RecordBuilder, 1);
    Scenario *scenario = &builder->scenario;
    trace_init(&scenario->trace);
    Pool pool = {.name = g_strdup("main"),
                 .gpu_type = g_strdup("h100"),
                 .speed = 1,
                 .node_size = {.gpus = 8}};
    ARRAY_PUSH(scenario->cluster.pools, pool);
    record_builder_add_node(builder, 0);
    for (int team_index = 0; team_index < 3; team_index++) {
        Team team = DEFAULT_TEAM;
        team.name = g_strdup_printf("team%d", team_index);
        ARRAY_PUSH(scenario->teams, team);
    }
    ARRAY_PUSH(scenario->classes, (JobClass){.name = g_strdup("batch")});
    ARRAY_PUSH(scenario->classes, (JobClass){.name = g_strdup("training")});
    string_table_intern(&scenario->trace.users, "ada");
    string_table_intern(&scenario->trace.users, "zoë");
    scenario->measure_end = scenario->until = NEVER;
    scenario->timezone = g_time_zone_new_utc();
    builder->record.job_results = g_new0(JobResult, RECORD_BUILDER_MAX_JOBS);
    *state = builder;
    return 0;
}

int record_builder_teardown(void **state)
{
    RecordBuilder *builder = *state;
    results_clear(&builder->results);
    record_clear(&builder->record);
    scenario_clear(&builder->scenario);
    g_free(builder);
    return 0;
}

void record_builder_add_node(RecordBuilder *builder, Millis join_time)
{
    Cluster *cluster = &builder->scenario.cluster;
    Node node = {.name = g_strdup_printf("node%d", cluster->nodes.count), .join_time = join_time};
    ARRAY_PUSH(cluster->nodes, node);
    cluster->gpus += 8;
}

JobId record_builder_add_job(RecordBuilder *builder, int32_t team, int32_t gpus, Millis submit_time,
                             Millis duration)
{
    JobId job_id = builder->scenario.trace.jobs.count;
    Job job = {.submit_time = submit_time,
               .eligible_time = submit_time,
               .duration = duration,
               .id = job_id,
               .gpus = gpus,
               .team = team};
    ARRAY_PUSH(builder->scenario.trace.jobs, job);
    builder->record.job_results[job_id] = (JobResult){.end = UNSET, .state = JOB_NEVER_STARTED};
    return job_id;
}

Attempt *record_builder_add_attempt(RecordBuilder *builder, JobId job, Millis start_time,
                                    Millis end_time, Outcome outcome)
{
    Record *record = &builder->record;
    Attempt attempt = {.start = start_time,
                       .work_start = start_time,
                       .end = end_time,
                       .notice_time = UNSET,
                       .work = end_time - start_time,
                       .retained_work = end_time - start_time,
                       .job = job,
                       .preemptor = NONE,
                       .gpus = builder->scenario.trace.jobs.data[job].gpus,
                       .outcome = outcome};
    ARRAY_PUSH(record->attempts, attempt);
    record->job_results[job] =
        outcome == OUTCOME_COMPLETED   ? (JobResult){.end = end_time, .state = JOB_COMPLETED}
        : outcome == OUTCOME_TIMEOUT   ? (JobResult){.end = end_time, .state = JOB_TIMEOUT}
        : outcome == OUTCOME_CANCELLED ? (JobResult){.end = end_time, .state = JOB_CANCELLED}
                                       : (JobResult){.end = UNSET, .state = JOB_UNFINISHED};
    record->end = MAX(record->end, end_time);
    return &record->attempts.data[record->attempts.count - 1];
}

JobId record_builder_add_completed_job(RecordBuilder *builder, int32_t team, int32_t gpus,
                                       Millis submit_time, Millis start_time, Millis end_time)
{
    JobId job = record_builder_add_job(builder, team, gpus, submit_time, end_time - start_time);
    record_builder_add_attempt(builder, job, start_time, end_time, OUTCOME_COMPLETED);
    return job;
}

void record_builder_set_window(RecordBuilder *builder, Millis start_time, Millis end_time)
{
    builder->scenario.measure_start = start_time;
    builder->scenario.measure_end = end_time;
}

const Summary *record_builder_analyse(RecordBuilder *builder)
{
    Error error;
    results_clear(&builder->results);
    assert_true(analyse_run(&builder->scenario, &builder->record, "test-run", "fifo",
                            &builder->results, &error));
    return &builder->results.summary;
}

void assert_close_at(double actual, double expected, const char *file, int line)
{
    if (fabs(actual - expected) <= 1e-9 * fmax(1, fabs(expected)))
        return;
    print_error("expected %.12g, but got %.12g\n", expected, actual);
    _fail(file, line);
}
