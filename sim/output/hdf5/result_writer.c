/* Writes a result file: its root attributes and aggregate tables. record_tables.c writes the
 * per-job and per-event tables. */
#include "sim/output/hdf5/columns.h"
#include "sim/output/hdf5/record_tables.h"
#include "sim/output/hdf5/result_file.h"
#include "sim/output/hdf5/result_identity.h"
#include "sim/output/hdf5/team_waits.h"
#include "sim/util/version.h"

static void write_root_attributes(Hdf5File *file, const Scenario *scenario, const Summary *summary,
                                  const char *scenario_yaml)
{
    g_autofree char *checksums = format_input_checksums(scenario);
    hid_t root = file->id;
    hdf5_set_int(file, root, "format_version", RESULT_FORMAT_VERSION);
    hdf5_set_text(file, root, "program", "clustersim");
    hdf5_set_text(file, root, "version", CLUSTERSIM_VERSION);
    hdf5_set_text(file, root, "name", summary->name);
    hdf5_set_text(file, root, "policy", summary->policy);
    hdf5_set_text(file, root, "scenario", scenario_yaml);
    hdf5_set_text(file, root, "input_checksums", checksums);
    hdf5_set_scalar(file, root, "seed", H5T_NATIVE_UINT64, &scenario->seed);
    hdf5_set_int(file, root, "cluster_nodes", summary->node_count);
    hdf5_set_int(file, root, "cluster_gpus", summary->gpus);
    hdf5_set_text(file, root, "stop", STOP_REASON_NAMES[summary->stop_reason]);
    if (summary->epoch != UNSET)
        hdf5_set_double(file, root, "epoch", to_seconds(summary->epoch));
}

static void write_summary(Hdf5File *file, const Summary *summary)
{
    hid_t group = hdf5_create_group(file, "summary");
    FOR_EACH (metric, RUN_METRICS) {
        double value = metric_get(metric, &summary->metrics);
        if (metric->is_count)
            hdf5_set_int(file, group, metric->name, (int64_t)value);
        else
            hdf5_set_double(file, group, metric->name, value);
    }
    H5Gclose(group);

    /* An HDF5 attribute cannot have attributes, so a table holds the units of each metric. */
    const Hdf5Column metric_columns[] = {
        hdf5_make_index_column("figure"),
        {"name", "1", "attribute of /summary", CELL_TEXT, FROM_MEMBER(RUN_METRICS.data, name)},
        {"unit", "1", "units of the metric", CELL_TEXT, FROM_MEMBER(RUN_METRICS.data, units)},
        {"meaning", "1", "description of the metric", CELL_TEXT,
         FROM_MEMBER(RUN_METRICS.data, long_name)},
    };
    WRITE_TABLE(file, "figures", RUN_METRICS.count, metric_columns);

    const Hdf5Column bin_columns[] = {
        hdf5_make_index_column("bin"),
        {"name", "1", "name of the bin", CELL_TEXT, FROM_ARRAY(BIN_NAMES)},
        {"gpu_seconds", "GPU s", "GPU time in the window", CELL_DOUBLE,
         FROM_ARRAY(summary->bin_gpu_seconds)},
    };
    WRITE_TABLE(file, "bins", BIN_COUNT, bin_columns);

    const Assumption *assumptions = summary->assumptions.data;
    const Hdf5Column assumption_columns[] = {
        hdf5_make_index_column("assumption"),
        {"topic", "1", "topic of the assumption", CELL_TEXT, FROM_MEMBER(assumptions, topic)},
        {"text", "1", "description of the assumption", CELL_TEXT, FROM_MEMBER(assumptions, text)},
    };
    WRITE_TABLE(file, "assumptions", summary->assumptions.count, assumption_columns);
}

static void write_group_table(Hdf5File *file, const char *table_name, const char *dimension_name,
                              const GroupMetricsArray *groups, MetricTable metrics)
{
    ARRAY(Hdf5Column) columns = {};
    Hdf5Column name_column = {"name", "1", "name", CELL_TEXT, FROM_MEMBER(groups->data, name)};
    ARRAY_PUSH(columns, hdf5_make_index_column(dimension_name));
    ARRAY_PUSH(columns, name_column);
    FOR_EACH (metric, metrics) {
        Hdf5Column column = {metric->name,
                             metric->units,
                             metric->long_name,
                             metric->is_count ? CELL_COUNT : CELL_DOUBLE,
                             FROM_ARRAY(groups->data),
                             .offset = metric->offset};
        ARRAY_PUSH(columns, column);
    }
    hdf5_write_table(file, table_name, groups->count, columns.data, columns.count);
    ARRAY_FREE(columns);
}

static void derive_node_gpus(const void *cluster, RowBlock block)
{
    int32_t *cells = block.cells;
    for (int32_t i = 0; i < block.row_count; i++)
        cells[i] = cluster_get_node_size(cluster, block.first_row_index + i).gpus;
}

static void write_cluster(Hdf5File *file, const Cluster *cluster)
{
    const Node *nodes = cluster->nodes.data;
    const Hdf5Column columns[] = {
        hdf5_make_index_column("node"),
        {"name", "1", "name", CELL_TEXT, FROM_MEMBER(nodes, name)},
        {"gpus", "1", "GPUs", CELL_INT32, .source = cluster, .derive = derive_node_gpus},
        {"pool", "1", "row of /pools", CELL_INT32, FROM_MEMBER(nodes, pool)},
        {"leaf", "1", "index of the node's leaf switch", CELL_INT32,
         FROM_MEMBER(nodes, switches[0])},
        {"joins", "s", "time at which the node joins the cluster", CELL_TIME,
         FROM_MEMBER(nodes, join_time)},
    };
    WRITE_TABLE(file, "nodes", cluster->nodes.count, columns);

    const Hdf5Column pool_columns[] = {
        hdf5_make_index_column("pool"),
        {"name", "1", "name", CELL_TEXT, FROM_MEMBER(cluster->pools.data, name)},
        {"gpu_type", "1", "GPU type", CELL_TEXT, FROM_MEMBER(cluster->pools.data, gpu_type)},
    };
    WRITE_TABLE(file, "pools", cluster->pools.count, pool_columns);
}

static void write_series(Hdf5File *file, const Series *series, int32_t team_count)
{
    const SeriesPoint *points = series->points.data;
    const Hdf5Column columns[] = {
        {"time", "s", "start of the step", CELL_TIME, FROM_MEMBER(points, time)},
        {"available", "1", "mean GPUs in service", CELL_DOUBLE, FROM_MEMBER(points, available)},
        {"allocated", "1", "mean allocated GPUs", CELL_DOUBLE, FROM_MEMBER(points, allocated)},
        {"queued", "1", "mean GPUs requested by pending jobs", CELL_DOUBLE,
         FROM_MEMBER(points, queued)},
        {"down", "1", "mean GPUs out of service", CELL_DOUBLE, FROM_MEMBER(points, down)},
        {"fragmented", "1", "mean GPUs idle due to fragmentation", CELL_DOUBLE,
         FROM_MEMBER(points, fragmented)},
    };
    WRITE_TABLE(file, "series", series->points.count, columns);
    hdf5_add_dimension(file, "series", team_count, hdf5_make_index_column("team"));

    const char *const dimensions[] = {"time", "team"};
    hdf5_add_matrix(file, "series", dimensions,
                    (Hdf5Column){"team_allocated", "1", "mean GPUs allocated to the team",
                                 CELL_DOUBLE, .source = series->team_allocated});
    hdf5_add_matrix(file, "series", dimensions,
                    (Hdf5Column){"team_queued", "1",
                                 "mean GPUs requested by the team's pending jobs", CELL_DOUBLE,
                                 .source = series->team_queued});
    const char *const limit_names[SERIES_LIMIT_COUNT] = {"team_quota", "team_floor",
                                                         "team_ceiling"};
    for (int limit_kind = 0; limit_kind < SERIES_LIMIT_COUNT; limit_kind++)
        if (series->team_limits[limit_kind])
            hdf5_add_matrix(file, "series", dimensions,
                            (Hdf5Column){limit_names[limit_kind], "1",
                                         "mean of the team's limit, in GPUs", CELL_DOUBLE,
                                         .source = series->team_limits[limit_kind]});
}

static void write_periods(Hdf5File *file, const TeamPeriods *periods)
{
    const TeamPeriod *rows = periods->data;
    const Hdf5Column columns[] = {
        hdf5_make_index_column("period"),
        {"kind", "1", "kind of period", CELL_ENUM, FROM_MEMBER(rows, kind),
         WITH_ENUM_NAMES(PERIOD_KIND_NAMES)},
        {"start", "s", "start of the period", CELL_TIME, FROM_MEMBER(rows, start)},
        {"end", "s", "end of the period", CELL_TIME, FROM_MEMBER(rows, end)},
        {"team", "1", "row of /teams", CELL_INT32, FROM_MEMBER(rows, team)},
        {"gpu_hours", "GPU h", "allocated GPU time", CELL_DOUBLE, FROM_MEMBER(rows, gpu_hours)},
        {"queued_gpu_hours", "GPU h", "GPU time requested by pending jobs", CELL_DOUBLE,
         FROM_MEMBER(rows, queued_gpu_hours)},
        {"owed_gpu_hours", "GPU h", "entitlement: weighted max-min share, capped at demand",
         CELL_DOUBLE, FROM_MEMBER(rows, owed_gpu_hours)},
        {"delivered_gpu_hours", "GPU h", "allocated GPU time, capped at the entitlement",
         CELL_DOUBLE, FROM_MEMBER(rows, delivered_gpu_hours)},
        {"budget_gpu_hours", "GPU h", "budget, prorated to the period", CELL_DOUBLE,
         FROM_MEMBER(rows, budget_gpu_hours)},
        {"tree_gpu_hours", "GPU h", "GPU time allocated to the team and its descendants",
         CELL_DOUBLE, FROM_MEMBER(rows, tree_gpu_hours)},
        {"jobs", "1", "jobs submitted", CELL_INT32, FROM_MEMBER(rows, job_count)},
        {"never_started", "1", "jobs that never started", CELL_INT32,
         FROM_MEMBER(rows, never_started_count)},
        {"wait_mean", "s", "mean wait of jobs that started", CELL_DOUBLE,
         FROM_MEMBER(rows, wait_mean)},
        {"wait_p95", "s", "95th percentile wait of jobs that started", CELL_DOUBLE,
         FROM_MEMBER(rows, wait_p95)},
        {"preemptions", "1", "preemptions by the policy", CELL_INT32,
         FROM_MEMBER(rows, preemption_count)},
        {"lost_gpu_hours", "GPU h", "GPU time spent on discarded work", CELL_DOUBLE,
         FROM_MEMBER(rows, lost_gpu_hours)},
    };
    WRITE_TABLE(file, "periods", periods->count, columns);
}

static void write_usage(Hdf5File *file, const Results *results)
{
    const PeriodUsage *rows = results->usage.data;
    const Hdf5Column columns[] = {
        hdf5_make_index_column("entry"),
        {"kind", "1", "kind of period", CELL_ENUM, FROM_MEMBER(rows, kind),
         WITH_ENUM_NAMES(PERIOD_KIND_NAMES)},
        {"start", "s", "start of the period", CELL_TIME, FROM_MEMBER(rows, start)},
        {"team", "1", "row of /teams", CELL_INT32, FROM_MEMBER(rows, team)},
        {"pool", "1", "row of /pools", CELL_INT32, FROM_MEMBER(rows, pool)},
        {"class", "1", "row of /classes", CELL_INT32, FROM_MEMBER(rows, job_class)},
        {"gpu_hours", "GPU h", "allocated GPU time", CELL_DOUBLE, FROM_MEMBER(rows, gpu_hours)},
    };
    WRITE_TABLE(file, "usage", results->usage.count, columns);
}

/* The values of a /promises row that cannot be read directly from its PromiseResult. */
typedef struct {
    const char *subject, *units, *sentence;
    Millis end_time;
    uint8_t kind, verdict;
} PromiseTableRow;

static void write_promises(Hdf5File *file, const Scenario *scenario,
                           const PromiseResults *promise_results)
{
    const PromiseResult *results = promise_results->data;
    g_autofree PromiseTableRow *rows = g_new(PromiseTableRow, promise_results->count);
    for (int32_t i = 0; i < promise_results->count; i++)
        rows[i] = (PromiseTableRow){
            .kind = scenario->promises.data[i].kind,
            .subject = scenario->promises.data[i].subject,
            .units = results[i].units,
            .sentence = results[i].sentence,
            .end_time = results[i].witness.end_time == NEVER ? UNSET : results[i].witness.end_time,
            .verdict = results[i].verdict};
    const Hdf5Column columns[] = {
        hdf5_make_index_column("promise"),
        {"kind", "1", "kind of promise", CELL_ENUM, PROMISE_KIND_COUNT, FROM_MEMBER(rows, kind),
         .enum_names = PROMISE_KIND_NAMES},
        {"subject", "1", "team, class or jobs that the promise covers", CELL_TEXT,
         FROM_MEMBER(rows, subject)},
        {"verdict", "1", "verdict on this run", CELL_ENUM, VERDICT_COUNT,
         FROM_MEMBER(rows, verdict), .enum_names = VERDICT_NAMES},
        {"worst", "1", "worst observed value, in `unit`", CELL_DOUBLE,
         FROM_MEMBER(results, worst_value)},
        {"bound", "1", "promised bound, in `unit`", CELL_DOUBLE, FROM_MEMBER(results, bound)},
        {"unit", "1", "unit of worst and bound", CELL_TEXT, FROM_MEMBER(rows, units)},
        {"closeness", "1", "closeness to the bound; above 1 if broken", CELL_DOUBLE,
         FROM_MEMBER(results, closeness)},
        {"job", "1", "row of /jobs in the worst case, or -1", CELL_INT32,
         FROM_MEMBER(results, witness.job)},
        {"team", "1", "row of /teams in the worst case, or -1", CELL_INT32,
         FROM_MEMBER(results, witness.team)},
        {"start", "s", "start of the worst case", CELL_TIME,
         FROM_MEMBER(results, witness.start_time)},
        {"end", "s", "end of the worst case", CELL_TIME, FROM_MEMBER(rows, end_time)},
        {"sentence", "1", "description of the worst case", CELL_TEXT, FROM_MEMBER(rows, sentence)},
    };
    WRITE_TABLE(file, "promises", promise_results->count, columns);
}

bool result_file_write(const char *path, const Scenario *scenario, const char *scenario_yaml,
                       const Record *record, const Results *results, AccessLimit limit,
                       Error *error)
{
    Hdf5File file;
    if (!hdf5_create(&file, path, nullptr, limit, error))
        return false;
    write_root_attributes(&file, scenario, &results->summary, scenario_yaml);
    write_summary(&file, &results->summary);
    write_group_table(&file, "teams", "team", &results->summary.teams, TEAM_METRICS);
    write_group_table(&file, "users", "user", &results->users, USER_METRICS);
    write_group_table(&file, "services", "service", &results->summary.services, SERVICE_METRICS);
    write_group_table(&file, "classes", "class", &results->summary.classes, GROUP_METRICS);
    write_group_table(&file, "sizes", "size", &results->sizes, GROUP_METRICS);
    write_cluster(&file, &scenario->cluster);
    write_series(&file, &results->series, scenario->teams.count);
    write_periods(&file, &results->periods);
    write_usage(&file, results);
    team_waits_write(&file, &results->summary.teams);
    write_promises(&file, scenario, &results->promise_results);
    record_tables_write(&file, scenario, record, results);
    return hdf5_commit(&file, error);
}
