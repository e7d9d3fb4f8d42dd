#include "sim/output/text/trace_summary.h"

#include "sim/output/text/footnotes.h"
#include "sim/output/text/metric_format.h"

#include <math.h>

constexpr int MAX_BAR_WIDTH = 30;

static void render_group_table(TextBuffer *buffer, const char *title,
                               const TraceGroupStatsArray *groups, double total_gpu_hours)
{
    TextTable table = {};
    text_table_add_header(&table, title, "jobs", "GPU-hours", "share", nullptr);
    int32_t row_count = 0;
    FOR_EACH (group, *groups) {
        if (group->job_count == 0 || ++row_count > MAX_DISPLAYED_TEAMS)
            continue;
        text_table_add_row(&table, STYLE_PLAIN, group->name);
        add_metric_cell(&table, STYLE_PLAIN, UNIT_COUNT, group->job_count);
        add_metric_cell(&table, STYLE_PLAIN, UNIT_GPU_HOURS, group->gpu_hours);
        add_metric_cell(&table, STYLE_PLAIN, UNIT_PERCENT, group->gpu_hours / total_gpu_hours);
    }
    text_table_flush(&table, buffer);
    if (row_count > MAX_DISPLAYED_TEAMS)
        text_append_line(buffer, STYLE_DIM, "%d more not shown; --json lists all.",
                         row_count - MAX_DISPLAYED_TEAMS);
}

static void render_period_table(TextBuffer *buffer, const OfferedLoad *load, Millis epoch)
{
    static const char FULL_BAR[MAX_BAR_WIDTH + 1] = "##############################";
    const OfferedPeriod *first_period = load->periods,
                        *end_period = first_period + load->period_count;
    double max_offered_gpus = 0;
    for (const OfferedPeriod *period = first_period; period < end_period; period++)
        max_offered_gpus = fmax(max_offered_gpus, period->offered_gpus);
    TextTable table = {};
    text_table_add_header(&table, epoch == UNSET ? "From" : "From (UTC)", "jobs", "peak GPUs",
                          "offered GPUs", nullptr);
    for (const OfferedPeriod *period = first_period; period < end_period; period++) {
        ShortString label = epoch == UNSET ? format_duration(to_seconds(period->start))
                                           : format_date(epoch + period->start);
        /* Truncate the timestamp to the resolution of the periods. */
        if (epoch != UNSET)
            label
                .text[strlen(first_period->end - first_period->start >= DAY ? "2026-03-04"
                                                                            : "2026-03-04T15:00")] =
                '\0';
        text_table_add_row(&table, STYLE_PLAIN, label.text);
        add_metric_cell(&table, STYLE_PLAIN, UNIT_COUNT, period->job_count);
        add_metric_cell(&table, STYLE_PLAIN, UNIT_COUNT, (double)period->peak_gpus);
        add_metric_cell(&table, STYLE_PLAIN, UNIT_GPU_HOURS, period->offered_gpus);
        int bar_width = (int)lround(MAX_BAR_WIDTH * period->offered_gpus / max_offered_gpus);
        if (bar_width > 0)
            text_table_add_comment(&table, FULL_BAR + MAX_BAR_WIDTH - bar_width);
    }
    text_table_flush(&table, buffer);
}

static void render_skipped_rows(TextBuffer *buffer, const RowCounts *row_counts)
{
    if (count_skipped_rows(row_counts, 0) == 0)
        return;
    TextTable table = {};
    text_table_add_header(&table, "Skip reason", "rows", nullptr);
    for (int skip_kind = 0; skip_kind < SKIP_KIND_COUNT; skip_kind++) {
        if (row_counts->skipped_counts[skip_kind] == 0)
            continue;
        text_table_add_row(&table, STYLE_PLAIN, get_skip_reason(skip_kind).text);
        add_metric_cell(&table, STYLE_PLAIN, UNIT_COUNT,
                        (double)row_counts->skipped_counts[skip_kind]);
    }
    text_table_flush(&table, buffer);
}

static void render_overview(TextBuffer *buffer, const TraceSummary *summary, const Trace *trace,
                            const TraceFormat *format)
{
    g_autofree char *jobs_text = format_counted_noun(trace->jobs.count, "job");
    g_autofree char *teams_text = format_counted_noun(summary->teams.count, "team");
    g_autofree char *users_text = format_counted_noun(trace->users.strings.count, "user");
    text_append_line(buffer, STYLE_BOLD, "%s from %s and %s, in the %s format", jobs_text,
                     teams_text, users_text, format->name);
    bool has_dates = trace->epoch != UNSET;
    text_append_line(buffer, STYLE_PLAIN, "Arrivals   over %s%s%s",
                     format_duration(summary->submit_span).text, has_dates ? ", from " : "",
                     has_dates ? format_date(trace->epoch + trace->jobs.data[0].submit_time).text
                               : "");
    if (summary->submit_span > 0)
        text_append_line(buffer, STYLE_PLAIN,
                         "Demand     %.1f GPUs on average; a smaller cluster accumulates a backlog",
                         summary->mean_gpus);
    const OfferedLoad *load = &summary->offered_load;
    text_append_line(buffer, STYLE_PLAIN,
                     "Peak       %s GPUs if no job is ever pending; 95th percentile %s, median %s",
                     format_count(load->peak_gpus).text, format_count(load->gpus_p95).text,
                     format_count(load->gpus_p50).text);
    text_append_line(buffer, STYLE_PLAIN, "Work       %s GPU-hours, with up to %s GPUs per job",
                     format_count(llround(summary->gpu_hours)).text,
                     format_count(summary->max_job_gpus).text);
    text_append_line(buffer, STYLE_PLAIN, "Durations  median %s, 95th percentile %s, maximum %s",
                     format_duration(summary->duration_p50).text,
                     format_duration(summary->duration_p95).text,
                     format_duration(summary->duration_max).text);
}

void render_trace_summary(TextBuffer *buffer, const Scenario *scenario, const TraceSummary *summary,
                          const TraceReadStats *read_stats)
{
    render_overview(buffer, summary, &scenario->trace,
                    read_stats->format ? read_stats->format : NATIVE_FORMAT);
    if (summary->offered_load.period_count > 1)
        render_period_table(buffer, &summary->offered_load, scenario->trace.epoch);
    render_group_table(buffer, "GPUs", &summary->sizes, summary->gpu_hours);
    if (summary->teams.count > 1)
        render_group_table(buffer, "Team", &summary->teams, summary->gpu_hours);
    if (summary->classes.count > 1)
        render_group_table(buffer, "Class", &summary->classes, summary->gpu_hours);
    render_skipped_rows(buffer, &read_stats->counts);
    render_assumptions(buffer, &scenario->assumptions);
}
