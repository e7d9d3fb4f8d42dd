#include "sim/experiment/sweep/aggregate.h"

#include "sim/util/string_table.h"

typedef struct {
    const SweepDesign *design;
    Journal *journal;
    QuantileCache quantile_cache;
    PointStats stats;       /* of the current point */
    StringTable team_names; /* parallel to stats.teams */
    double max_closeness;   /* of the result that stats.verdict.worst_message describes */
} PointAggregator;

/* `source` and `baseline` are structs that `metrics` describes. `baseline` may be nullptr. */
static void accumulate_metrics(MetricStats *stats, const MetricTable *metrics, const void *source,
                               const void *baseline)
{
    for (int32_t i = 0; i < metrics->count; i++) {
        double value = metric_get(&metrics->data[i], source);
        estimate_add_value(&stats[i].value, value);
        if (baseline)
            estimate_add_value(&stats[i].difference,
                               value - metric_get(&metrics->data[i], baseline));
    }
}

static void finish_metrics(MetricStats *stats, const MetricTable *metrics, QuantileCache *cache)
{
    for (int32_t i = 0; i < metrics->count; i++) {
        estimate_finish(&stats[i].value, cache);
        estimate_finish(&stats[i].difference, cache);
    }
}

static MetricStats *find_or_add_team(PointAggregator *aggregator, const char *name)
{
    int32_t team_index = string_table_intern(&aggregator->team_names, name);
    if (team_index == aggregator->stats.teams.count)
        ARRAY_PUSH(aggregator->stats.teams,
                   ((PointTeamStats){aggregator->team_names.strings.data[team_index],
                                     g_new0(MetricStats, TEAM_METRICS.count)}));
    return aggregator->stats.teams.data[team_index].metrics;
}

static void accumulate_teams(PointAggregator *aggregator, const GroupMetricsArray *teams,
                             const GroupMetricsArray *baseline_teams)
{
    g_autoptr(GHashTable) baseline_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (team, *baseline_teams)
        g_hash_table_insert(baseline_by_name, team->name, team);
    FOR_EACH (team, *teams)
        accumulate_metrics(find_or_add_team(aggregator, team->name), &TEAM_METRICS, team,
                           g_hash_table_lookup(baseline_by_name, team->name));
}

static void accumulate_verdict(PointAggregator *aggregator, const RunRow *row)
{
    PointVerdict *verdict = &aggregator->stats.verdict;
    verdict->run_count++;
    verdict->failed_count += row->status != RUN_OK;
    verdict->broken_count += run_row_count_verdicts(row, VERDICT_BROKEN) > 0;
    verdict->unexercised_count += run_row_count_verdicts(row, VERDICT_NOT_EXERCISED) > 0;
    if (row->status != RUN_OK && verdict->failed_count == 1 && verdict->broken_count == 0) {
        g_strlcpy(verdict->worst_message, row->error_message, sizeof verdict->worst_message);
        aggregator->max_closeness = 1; /* only a broken promise exceeds 1 */
    }
    FOR_EACH (promise, row->promises) {
        if (promise->closeness <= aggregator->max_closeness)
            continue;
        aggregator->max_closeness = promise->closeness;
        g_snprintf(verdict->worst_message, sizeof verdict->worst_message, "%s (%s): %s",
                   PROMISE_KIND_NAMES[promise->kind], promise->subject, promise->sentence);
    }
}

static void accumulate_run(PointAggregator *aggregator, int64_t run_index, const RunRow *row)
{
    int32_t seed_count = aggregator->design->seed_count;
    int64_t baseline_run_index =
        design_get_baseline_point_index(aggregator->design, run_index / seed_count) * seed_count +
        run_index % seed_count;
    int64_t next_run_index = baseline_run_index;
    g_auto(RunRow) baseline_row = {};
    bool has_baseline =
        journal_read_next_row(aggregator->journal, &next_run_index, &baseline_row) &&
        next_run_index == baseline_run_index;
    accumulate_verdict(aggregator, row);
    accumulate_metrics(aggregator->stats.metrics, &RUN_METRICS, &row->summary.metrics,
                       has_baseline ? &baseline_row.summary.metrics : nullptr);
    accumulate_teams(aggregator, &row->summary.teams,
                     has_baseline ? &baseline_row.summary.teams : &(GroupMetricsArray){});
}

static void begin_point(PointAggregator *aggregator, int64_t point_index)
{
    aggregator->stats = (PointStats){.verdict.point_index = point_index,
                                     .metrics = g_new0(MetricStats, RUN_METRICS.count)};
    aggregator->max_closeness = -1;
}

static void end_point(PointAggregator *aggregator, SweepVisitor visitor)
{
    PointStats *stats = &aggregator->stats;
    finish_metrics(stats->metrics, &RUN_METRICS, &aggregator->quantile_cache);
    FOR_EACH (team, stats->teams)
        finish_metrics(team->metrics, &TEAM_METRICS, &aggregator->quantile_cache);
    if (visitor.visit_point)
        visitor.visit_point(visitor.context, stats);

    FOR_EACH (team, stats->teams)
        g_free(team->metrics);
    ARRAY_FREE(stats->teams);
    g_free(stats->metrics);
    string_table_clear(&aggregator->team_names);
}

bool aggregate_runs(const SweepDesign *design, Journal *journal, SweepVisitor visitor, Error *error)
{
    PointAggregator aggregator = {.design = design, .journal = journal};
    g_auto(RunRow) row = {};
    int64_t run_index = 0;
    bool has_row = journal_read_next_row(journal, &run_index, &row);
    while (has_row) {
        int64_t point_index = run_index / design->seed_count;
        begin_point(&aggregator, point_index);
        do {
            accumulate_run(&aggregator, run_index, &row);
            if (visitor.visit_run)
                visitor.visit_run(visitor.context, run_index, &row);
            run_index++;
            has_row = journal_read_next_row(journal, &run_index, &row);
        } while (has_row && run_index / design->seed_count == point_index);
        end_point(&aggregator, visitor);
    }
    return journal_check(journal, error);
}
