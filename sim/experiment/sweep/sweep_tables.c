#include "sim/experiment/sweep/sweep_tables.h"

#include "sim/experiment/sweep/parameter_columns.h"

typedef struct {
    Hdf5File *file;
    const SweepSummary *summary;
    ParameterColumns parameters;
    TableWriter runs, team_runs, run_promises, points, team_points;
} SweepTables;

static void add_column(TableWriter *writer, const char *name, CellType type, const char *long_name)
{
    table_writer_add_column(writer, (Hdf5Column){name, "1", long_name, .type = type});
}

static void add_enum_column(TableWriter *writer, const char *name, const char *const *value_names,
                            int value_count, const char *long_name)
{
    table_writer_add_column(writer, (Hdf5Column){name, "1", long_name, CELL_ENUM, value_count,
                                                 .enum_names = value_names});
}

static void add_metric_columns(TableWriter *writer, const MetricTable *metrics)
{
    FOR_EACH (metric, *metrics)
        table_writer_add_column(writer, (Hdf5Column){metric->name, metric->units, metric->long_name,
                                                     .type = CELL_DOUBLE});
}

/* `source` is the struct that `metrics` describes. */
static void append_metrics(TableWriter *writer, const MetricTable *metrics, const void *source)
{
    FOR_EACH (metric, *metrics)
        table_writer_append_double(writer, metric_get(metric, source));
}

static void add_stats_columns(TableWriter *writer, const MetricTable *metrics)
{
    static const struct {
        const char *suffix, *description;
    } STATISTICS[] = {
        {"", "mean over seeds"},
        {"_low", "lower bound of the 95% confidence interval"},
        {"_high", "upper bound of the 95% confidence interval"},
        {"_diff", "mean difference from the baseline"},
        {"_diff_low", "lower bound of the difference's 95% confidence interval"},
        {"_diff_high", "upper bound of the difference's 95% confidence interval"},
    };
    FOR_EACH (metric, *metrics)
        for (size_t i = 0; i < G_N_ELEMENTS(STATISTICS); i++) {
            g_autofree char *name = g_strconcat(metric->name, STATISTICS[i].suffix, nullptr);
            g_autofree char *long_name =
                g_strconcat(metric->long_name, ": ", STATISTICS[i].description, nullptr);
            table_writer_add_column(
                writer, (Hdf5Column){name, metric->units, long_name, .type = CELL_DOUBLE});
        }
}

static void append_estimate(TableWriter *writer, const MeanEstimate *estimate)
{
    table_writer_append_double(writer, estimate->mean);
    table_writer_append_double(writer, estimate->lower_bound);
    table_writer_append_double(writer, estimate->upper_bound);
}

static void append_stats(TableWriter *writer, const MetricTable *metrics, const MetricStats *stats)
{
    for (int32_t i = 0; i < metrics->count; i++) {
        append_estimate(writer, &stats[i].value);
        append_estimate(writer, &stats[i].difference);
    }
}

static void open_run_table(SweepTables *tables)
{
    TableWriter *writer = &tables->runs;
    table_writer_open(writer, tables->file, "runs", "run", tables->summary->run_count);
    add_column(writer, "id", CELL_INT64, "run id, as in the file names of --records");
    parameter_columns_add_to_table(&tables->parameters, writer);
    add_column(writer, "seed", CELL_INT64, "seed");
    add_enum_column(writer, "status", RUN_STATUS_NAMES, RUN_STATUS_COUNT, "run status");
    add_column(writer, "error", CELL_TEXT, "error message, if the status is not ok");
    add_enum_column(writer, "stop", STOP_REASON_NAMES, STOP_REASON_COUNT,
                    "stop reason, if the status is ok");
    add_column(writer, "promises_broken", CELL_INT32, "number of broken promises");
    add_column(writer, "promises_not_exercised", CELL_INT32, "number of promises not exercised");
    add_metric_columns(writer, &RUN_METRICS);
}

/* Returns the row's index in /runs. */
static int32_t append_run_row(SweepTables *tables, int64_t run_index, const RunRow *row)
{
    const Sweep *sweep = tables->summary->sweep;
    TableWriter *writer = &tables->runs;
    int32_t row_index = table_writer_begin_row(writer);
    table_writer_append_int(writer, run_index);
    parameter_columns_append_values(&tables->parameters, run_index / sweep->design.seed_count,
                                    writer);
    table_writer_append_int(writer, sweep_get_seed(sweep, run_index));
    table_writer_append_int(writer, row->status);
    table_writer_append_text(writer, row->error_message);
    table_writer_append_int(writer, row->summary.stop_reason);
    table_writer_append_int(writer, run_row_count_verdicts(row, VERDICT_BROKEN));
    table_writer_append_int(writer, run_row_count_verdicts(row, VERDICT_NOT_EXERCISED));
    append_metrics(writer, &RUN_METRICS, &row->summary.metrics);
    return row_index;
}

/* Adds /runs/point, /team_runs and /run_promises, which part files omit. */
static void open_run_detail_tables(SweepTables *tables)
{
    add_column(&tables->runs, "point", CELL_INT32, "row of /points");

    TableWriter *writer = &tables->team_runs;
    table_writer_open(writer, tables->file, "team_runs", "team_run",
                      tables->summary->team_run_count);
    add_column(writer, "run", CELL_INT32, "row of /runs");
    add_column(writer, "point", CELL_INT32, "row of /points");
    add_column(writer, "team", CELL_INT32, "row of /teams");
    parameter_columns_add_to_table(&tables->parameters, writer);
    add_column(writer, "seed", CELL_INT64, "seed");
    add_metric_columns(writer, &TEAM_METRICS);

    writer = &tables->run_promises;
    table_writer_open(writer, tables->file, "run_promises", "run_promise",
                      tables->summary->promise_row_count);
    add_column(writer, "run", CELL_INT32, "row of /runs");
    add_column(writer, "point", CELL_INT32, "row of /points");
    add_enum_column(writer, "kind", PROMISE_KIND_NAMES, PROMISE_KIND_COUNT, "kind of promise");
    add_column(writer, "subject", CELL_TEXT, "team, class or jobs that the promise covers");
    add_enum_column(writer, "verdict", VERDICT_NAMES, VERDICT_COUNT, "verdict on this run");
    add_column(writer, "worst", CELL_DOUBLE, "worst observed value, in `unit`");
    add_column(writer, "bound", CELL_DOUBLE, "promised bound, in `unit`");
    add_column(writer, "unit", CELL_TEXT, "unit of worst and bound");
    add_column(writer, "sentence", CELL_TEXT, "description of the worst case");
}

static void append_promise_row(TableWriter *writer, int32_t run_row_index, int32_t point_row_index,
                               const PromiseRow *promise)
{
    table_writer_begin_row(writer);
    table_writer_append_int(writer, run_row_index);
    table_writer_append_int(writer, point_row_index);
    table_writer_append_int(writer, promise->kind);
    table_writer_append_text(writer, promise->subject);
    table_writer_append_int(writer, promise->verdict);
    table_writer_append_double(writer, promise->worst);
    table_writer_append_double(writer, promise->bound);
    table_writer_append_text(writer, promise->units);
    table_writer_append_text(writer, promise->sentence);
}

static void append_run_with_details(void *context, int64_t run_index, const RunRow *row)
{
    SweepTables *tables = context;
    const SweepSummary *summary = tables->summary;
    int64_t point_index = run_index / summary->sweep->design.seed_count;
    int32_t run_row_index = append_run_row(tables, run_index, row);
    int32_t point_row_index = sweep_summary_find_point_row(summary, point_index);
    table_writer_append_int(&tables->runs, point_row_index);
    TableWriter *writer = &tables->team_runs;
    FOR_EACH (team, row->summary.teams) {
        table_writer_begin_row(writer);
        table_writer_append_int(writer, run_row_index);
        table_writer_append_int(writer, point_row_index);
        table_writer_append_int(writer, string_table_find(&summary->team_names, team->name));
        parameter_columns_append_values(&tables->parameters, point_index, writer);
        table_writer_append_int(writer, sweep_get_seed(summary->sweep, run_index));
        append_metrics(writer, &TEAM_METRICS, team);
    }
    FOR_EACH (promise, row->promises)
        append_promise_row(&tables->run_promises, run_row_index, point_row_index, promise);
}

static void open_point_tables(SweepTables *tables)
{
    TableWriter *writer = &tables->points;
    table_writer_open(writer, tables->file, "points", "point",
                      tables->summary->point_indices.count);
    add_column(writer, "label", CELL_TEXT, "display label of the point");
    parameter_columns_add_to_table(&tables->parameters, writer);
    add_column(writer, "baseline", CELL_INT32, "baseline point, or -1");
    add_column(writer, "runs", CELL_INT32, "runs");
    add_column(writer, "runs_failed", CELL_INT32, "runs that failed or crashed");
    add_column(writer, "runs_broken", CELL_INT32, "runs that broke a promise");
    add_stats_columns(writer, &RUN_METRICS);

    writer = &tables->team_points;
    table_writer_open(writer, tables->file, "team_points", "team_point",
                      tables->summary->team_point_count);
    add_column(writer, "point", CELL_INT32, "row of /points");
    add_column(writer, "team", CELL_INT32, "row of /teams");
    parameter_columns_add_to_table(&tables->parameters, writer);
    add_stats_columns(writer, &TEAM_METRICS);
}

static void append_point_reference(TableWriter *writer, const SweepSummary *summary,
                                   int64_t point_index)
{
    table_writer_append_int(writer, sweep_summary_find_point_row(summary, point_index));
}

static void append_point_rows(void *context, const PointStats *stats)
{
    SweepTables *tables = context;
    const SweepSummary *summary = tables->summary;
    const SweepDesign *design = &summary->sweep->design;
    int64_t point_index = stats->verdict.point_index;
    g_autofree char *label = design_format_point_label(design, point_index);
    TableWriter *writer = &tables->points;
    int32_t point_row_index = table_writer_begin_row(writer);
    table_writer_append_text(writer, label);
    parameter_columns_append_values(&tables->parameters, point_index, writer);
    append_point_reference(writer, summary, design_get_baseline_point_index(design, point_index));
    table_writer_append_int(writer, stats->verdict.run_count);
    table_writer_append_int(writer, stats->verdict.failed_count);
    table_writer_append_int(writer, stats->verdict.broken_count);
    append_stats(writer, &RUN_METRICS, stats->metrics);

    writer = &tables->team_points;
    FOR_EACH (team, stats->teams) {
        table_writer_begin_row(writer);
        table_writer_append_int(writer, point_row_index);
        table_writer_append_int(writer, string_table_find(&summary->team_names, team->name));
        parameter_columns_append_values(&tables->parameters, point_index, writer);
        append_stats(writer, &TEAM_METRICS, team->metrics);
    }
}

static void write_search_table(Hdf5File *file, const SweepSummary *summary)
{
    const SweepDesign *design = &summary->sweep->design;
    TableWriter writer;
    table_writer_open(&writer, file, "finds", "find", summary->searches.count);
    hdf5_set_text(file, writer.group, "key", design->search_parameter->column_name);
    hdf5_set_text(file, writer.group, "goal", design->is_maximizing ? "largest" : "smallest");
    hdf5_set_int(file, writer.group, "values", design->candidate_count);
    add_column(&writer, "label", CELL_TEXT, "display label of the search");
    add_column(&writer, "answer", CELL_INT32, "first point at which the promises hold, or -1");
    add_column(&writer, "before", CELL_INT32,
               "point before the answer, or the last point if there is no answer; or -1");
    add_column(&writer, "relapse", CELL_INT32, "first failing point beyond the answer, or -1");
    add_column(&writer, "safe", CELL_INT32, "point from which all tested values pass, or -1");
    add_column(&writer, "tried", CELL_INT32, "number of values tested");
    FOR_EACH (search, summary->searches) {
        g_autofree char *label = design_format_search_label(design, search->first_point_index);
        table_writer_begin_row(&writer);
        table_writer_append_text(&writer, label);
        append_point_reference(&writer, summary, search->answer.point_index);
        append_point_reference(&writer, summary, search->before.point_index);
        append_point_reference(&writer, summary, search->relapse.point_index);
        append_point_reference(&writer, summary, search->safe_point_index);
        table_writer_append_int(&writer, search->probe_count);
    }
    table_writer_close(&writer);
}

static void write_lookup_tables(const SweepTables *tables)
{
    const SweepSummary *summary = tables->summary;
    const Hdf5Column key_columns[] = {
        hdf5_make_index_column("key"),
        {"name", "1", "column", CELL_TEXT,
         FROM_MEMBER(tables->parameters.columns.data, column.name)},
    };
    WRITE_TABLE(tables->file, "keys", tables->parameters.columns.count, key_columns);
    const Hdf5Column team_columns[] = {
        hdf5_make_index_column("team"),
        {"name", "1", "name", CELL_TEXT, FROM_ARRAY(summary->team_names.strings.data)},
    };
    WRITE_TABLE(tables->file, "teams", summary->team_names.strings.count, team_columns);
    const AssumptionCount *assumptions = summary->assumptions.data;
    const Hdf5Column assumption_columns[] = {
        hdf5_make_index_column("assumption"),
        {"topic", "1", "topic of the assumption", CELL_TEXT, FROM_MEMBER(assumptions, topic)},
        {"text", "1", "description of the assumption", CELL_TEXT, FROM_MEMBER(assumptions, text)},
        {"runs", "1", "runs to which the assumption applies", CELL_INT64,
         FROM_MEMBER(assumptions, run_count)},
    };
    WRITE_TABLE(tables->file, "assumptions", summary->assumptions.count, assumption_columns);
}

bool write_result_tables(Hdf5File *file, const SweepSummary *summary, Error *error)
{
    const SweepDesign *design = &summary->sweep->design;
    SweepTables tables = {file, summary, .parameters = parameter_columns_make(design)};
    write_lookup_tables(&tables);
    if (design->search_parameter)
        write_search_table(file, summary);
    open_run_table(&tables);
    open_run_detail_tables(&tables);
    open_point_tables(&tables);
    SweepVisitor visitor = {
        .context = &tables, .visit_run = append_run_with_details, .visit_point = append_point_rows};
    bool ok = sweep_summary_visit_runs(summary, visitor, error);
    TableWriter *writers[] = {&tables.runs, &tables.team_runs, &tables.run_promises, &tables.points,
                              &tables.team_points};
    for (size_t i = 0; i < G_N_ELEMENTS(writers); i++)
        table_writer_close(writers[i]);
    parameter_columns_clear(&tables.parameters);
    return ok;
}

static void append_run_without_details(void *context, int64_t run_index, const RunRow *row)
{
    append_run_row(context, run_index, row);
}

static bool write_serialized_rows(Hdf5File *file, const SweepSummary *summary, Error *error)
{
    TableWriter writer;
    table_writer_open(&writer, file, "packed", "run", summary->run_count);
    add_column(&writer, "row", CELL_TEXT, "serialized run for `sweep merge`, in base64");
    GBytes *bytes;
    for (int64_t run_index = 0; (bytes = journal_read_next_bytes(summary->journal, &run_index));
         run_index++) {
        g_autofree char *base64 =
            g_base64_encode(g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes));
        g_bytes_unref(bytes);
        table_writer_begin_row(&writer);
        table_writer_append_text(&writer, base64);
    }
    table_writer_close(&writer);
    return journal_check(summary->journal, error);
}

bool write_part_tables(Hdf5File *file, const SweepSummary *summary, Error *error)
{
    const SweepDesign *design = &summary->sweep->design;
    SweepTables tables = {file, summary, .parameters = parameter_columns_make(design)};
    open_run_table(&tables);
    SweepVisitor visitor = {.context = &tables, .visit_run = append_run_without_details};
    bool ok = sweep_summary_visit_runs(summary, visitor, error);
    table_writer_close(&tables.runs);
    parameter_columns_clear(&tables.parameters);
    return ok && write_serialized_rows(file, summary, error);
}
