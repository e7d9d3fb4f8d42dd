#include "sim/experiment/sweep/sweep_summary.h"

constexpr int MAX_LISTED_FAILURES = 5;

static void record_assumption(SweepSummary *summary, const Assumption *assumption)
{
    int32_t assumption_index = string_table_intern(&summary->assumption_texts, assumption->text);
    if (assumption_index == summary->assumptions.count)
        ARRAY_PUSH(
            summary->assumptions,
            ((AssumptionCount){.topic = assumption->topic,
                               .text = summary->assumption_texts.strings.data[assumption_index]}));
    summary->assumptions.data[assumption_index].run_count++;
}

static void record_promise(SweepSummary *summary, const PromiseRow *promise)
{
    g_autofree char *name =
        g_strdup_printf("%s (%s)", PROMISE_KIND_NAMES[promise->kind], promise->subject);
    summary->promise_row_count++;
    string_table_intern(&summary->promise_names, name);
    if (promise->verdict != VERDICT_NOT_EXERCISED)
        string_table_intern(&summary->exercised_promise_names, name);
}

static void record_run(void *context, int64_t run_index, const RunRow *row)
{
    SweepSummary *summary = context;
    summary->run_count++;
    summary->team_run_count += row->summary.teams.count;
    summary->livelock_run_count += row->summary.stop_reason == STOP_LIVELOCK;
    FOR_EACH (team, row->summary.teams)
        string_table_intern(&summary->team_names, team->name);
    FOR_EACH (promise, row->promises)
        record_promise(summary, promise);
    FOR_EACH (assumption, row->summary.assumptions)
        record_assumption(summary, assumption);
    summary->failed_run_count += row->status != RUN_OK;
    if (row->status != RUN_OK && summary->first_failures.count < MAX_LISTED_FAILURES)
        ARRAY_PUSH(summary->first_failures, ((FailedRun){run_index, g_strdup(row->error_message)}));
}

static void record_probe(SearchResult *search, const PointVerdict *verdict)
{
    bool has_answer = search->answer.point_index != NONE;
    search->probe_count++;
    if (point_passes(verdict)) {
        if (!has_answer)
            search->answer = *verdict;
        if (search->safe_point_index == NONE)
            search->safe_point_index = verdict->point_index;
        return;
    }
    search->safe_point_index = NONE;
    if (!has_answer)
        search->before = *verdict;
    else if (search->relapse.point_index == NONE)
        search->relapse = *verdict;
}

/* Returns false if memory is exhausted. */
static bool record_search_point(SweepSummary *summary, const PointVerdict *verdict)
{
    SearchResult empty_result = {.first_point_index = verdict->point_index,
                                 .answer.point_index = NONE,
                                 .before.point_index = NONE,
                                 .relapse.point_index = NONE,
                                 .safe_point_index = NONE};
    bool starts_search = summary->searches.count == 0 ||
                         verdict->point_index % summary->sweep->design.candidate_count == 0;
    if (starts_search && !ARRAY_TRY_PUSH(summary->searches, empty_result))
        return false;
    record_probe(&summary->searches.data[summary->searches.count - 1], verdict);
    return true;
}

static void record_point(void *context, const PointStats *stats)
{
    SweepSummary *summary = context;
    summary->broken_run_count += stats->verdict.broken_count;
    summary->team_point_count += stats->teams.count;
    for (int32_t i = 0; i < RUN_METRICS.count; i++)
        summary->varies_by_seed |= stats->metrics[i].value.squared_deviation_sum > 0;
    if (summary->first_points.count < MAX_DISPLAYED_POINTS) {
        PointSummary point_summary = {
            stats->verdict, g_memdup2(stats->metrics, RUN_METRICS.count * sizeof(MetricStats))};
        ARRAY_PUSH(summary->first_points, point_summary);
    }
    summary->is_out_of_memory |=
        !ARRAY_TRY_PUSH(summary->point_indices, stats->verdict.point_index) ||
        (summary->sweep->design.search_parameter && !record_search_point(summary, &stats->verdict));
}

bool sweep_summary_visit_runs(const SweepSummary *summary, SweepVisitor visitor, Error *error)
{
    return aggregate_runs(&summary->sweep->design, summary->journal, visitor, error);
}

bool sweep_summary_init(SweepSummary *summary, const Sweep *sweep, Journal *journal,
                        bool is_partial, Error *error)
{
    *summary = (SweepSummary){.sweep = sweep, .journal = journal, .is_partial = is_partial};
    SweepVisitor visitor = {
        .context = summary, .visit_run = record_run, .visit_point = record_point};
    return sweep_summary_visit_runs(summary, visitor, error) &&
           (!summary->is_out_of_memory || set_out_of_memory_error(error));
}

void sweep_summary_clear(SweepSummary *summary)
{
    ARRAY_FREE(summary->point_indices);
    string_table_clear(&summary->team_names);
    string_table_clear(&summary->promise_names);
    string_table_clear(&summary->exercised_promise_names);
    ARRAY_FREE(summary->searches);
    string_table_clear(&summary->assumption_texts);
    ARRAY_FREE(summary->assumptions);
    FOR_EACH (point_summary, summary->first_points)
        g_free(point_summary->metrics);
    ARRAY_FREE(summary->first_points);
    FOR_EACH (failure, summary->first_failures)
        g_free(failure->error_message);
    ARRAY_FREE(summary->first_failures);
}

int32_t sweep_summary_find_point_row(const SweepSummary *summary, int64_t point_index)
{
    const SweepIndices *points = &summary->point_indices;
    int32_t row_index = LOWER_BOUND(i, 0, points->count, points->data[i] < point_index);
    return row_index < points->count && points->data[row_index] == point_index ? row_index : NONE;
}

bool sweep_summary_passes(const SweepSummary *summary, bool allow_unexercised)
{
    if (summary->failed_run_count > 0)
        return false;
    /* Promise verdicts require the runs of all shards, and a batch system would treat a nonzero
     * exit status as a failed shard. */
    if (summary->is_partial)
        return true;
    FOR_EACH (search, summary->searches)
        if (search->answer.point_index == NONE)
            return false;
    return (summary->searches.count > 0 || summary->broken_run_count == 0) &&
           (allow_unexercised ||
            summary->exercised_promise_names.strings.count == summary->promise_names.strings.count);
}
