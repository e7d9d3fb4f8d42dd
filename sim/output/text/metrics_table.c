#include "sim/output/text/metrics_table.h"

#include "sim/output/text/metric_format.h"

#include <math.h>

TextTable create_run_table(const Summary *runs, int run_count)
{
    TextTable table = {.min_label_width = 20, .min_cell_width = 10};
    if (run_count > 1) {
        text_table_add_row(&table, STYLE_PLAIN, "");
        for (int i = 0; i < run_count; i++)
            text_table_add_cell(&table, STYLE_BOLD, runs[i].name);
    }
    return table;
}

char *describe_run_setup(const Summary *run)
{
    const RunMetrics *metrics = &run->metrics;
    g_autofree char *jobs_text = format_counted_noun(llround(metrics->job_metrics.jobs), "job");
    g_autofree char *teams_text = format_counted_noun(run->teams.count, "team");
    g_autofree char *gpus_text = format_counted_noun(run->gpus, "GPU");
    g_autofree char *nodes_text = format_counted_noun(run->node_count, "node");
    return g_strdup_printf("%s from %s on %s (%s), measured over %s", jobs_text, teams_text,
                           gpus_text, nodes_text,
                           format_duration(metrics->window_end - metrics->window_start).text);
}

/* RunMetrics plus the derived values that the table displays. */
typedef struct {
    RunMetrics run_metrics;
    double incomplete_started_count; /* jobs that started but did not complete */
} DisplayedMetrics;

typedef enum : uint8_t { PREFER_NONE, PREFER_LOW, PREFER_HIGH } MetricPreference;

typedef enum : uint8_t {
    ROW_DEFAULT,
    ROW_STARTS_GROUP, /* preceded by a blank row */
    ROW_IF_NONZERO,   /* omitted if 0 in every run */
    ROW_IF_DEFINED,   /* omitted if NaN in every run */
} MetricRowKind;

typedef struct {
    const char *label;
    size_t offset; /* in DisplayedMetrics */
    DisplayUnit unit;
    MetricPreference preference;
    MetricRowKind kind;
    const char *description;
} MetricRow;

#define OFFSET_OF(field) offsetof(DisplayedMetrics, run_metrics.field)

static const MetricRow METRIC_ROWS[] = {
    {"Offered load", OFFSET_OF(offered_load), UNIT_PERCENT, PREFER_NONE, ROW_DEFAULT,
     "submitted work / capacity"},
    {"Utilization", OFFSET_OF(utilization), UNIT_PERCENT, PREFER_HIGH, ROW_DEFAULT,
     "allocated / available GPU time"},
    {"Goodput", OFFSET_OF(goodput), UNIT_PERCENT, PREFER_HIGH, ROW_DEFAULT,
     "useful work / available GPU time"},
    {"Backlog, GPU-hours", OFFSET_OF(backlog_gpu_hours), UNIT_GPU_HOURS, PREFER_LOW, ROW_DEFAULT,
     "submitted work unfinished at the end of the window"},
    {"Unserved, GPU-hours", OFFSET_OF(unserved_gpu_hours), UNIT_GPU_HOURS, PREFER_LOW,
     ROW_IF_NONZERO, "service demand that was not met"},
    {"Held idle, GPU-hours", OFFSET_OF(held_idle_gpu_hours), UNIT_GPU_HOURS, PREFER_LOW,
     ROW_IF_NONZERO, "allocated to idle jobs; included in utilization and goodput"},
    {"Standby, GPU-hours", OFFSET_OF(standby_gpu_hours), UNIT_GPU_HOURS, PREFER_LOW, ROW_IF_NONZERO,
     "quota or GPUs held by pending jobs"},
    {"Wait, median", OFFSET_OF(job_metrics.wait_p50), UNIT_SECONDS, PREFER_LOW, ROW_STARTS_GROUP,
     "total time pending, of jobs that started"},
    {"  mean", OFFSET_OF(job_metrics.wait_mean), UNIT_SECONDS, PREFER_LOW, ROW_DEFAULT, nullptr},
    {"  95th percentile", OFFSET_OF(job_metrics.wait_p95), UNIT_SECONDS, PREFER_LOW, ROW_DEFAULT,
     nullptr},
    {"  maximum", OFFSET_OF(job_metrics.wait_max), UNIT_SECONDS, PREFER_LOW, ROW_DEFAULT, nullptr},
    {"  weighted by work", OFFSET_OF(job_metrics.wait_weighted), UNIT_SECONDS, PREFER_LOW,
     ROW_DEFAULT, "mean wait, weighted by each job's GPU-hours"},
    {"  honest users", OFFSET_OF(honest_wait_mean), UNIT_SECONDS, PREFER_LOW, ROW_IF_DEFINED,
     "mean wait of users who do not inflate priority"},
    {"  inflating users", OFFSET_OF(inflating_wait_mean), UNIT_SECONDS, PREFER_NONE, ROW_IF_DEFINED,
     "mean wait of users who inflate priority"},
    {"Jobs never started", OFFSET_OF(job_metrics.never_started), UNIT_COUNT, PREFER_LOW,
     ROW_DEFAULT, nullptr},
    {"Timed out or cancelled", offsetof(DisplayedMetrics, incomplete_started_count), UNIT_COUNT,
     PREFER_LOW, ROW_IF_NONZERO, "includes jobs still unfinished when the run stopped"},
    {"Fairness", OFFSET_OF(fairness), UNIT_PERCENT, PREFER_HIGH, ROW_STARTS_GROUP,
     "delivered / entitled GPU time, over all teams"},
    {"  worst team", OFFSET_OF(fairness_worst), UNIT_PERCENT, PREFER_HIGH, ROW_DEFAULT, nullptr},
    {"True fairness", OFFSET_OF(true_fairness), UNIT_PERCENT, PREFER_HIGH, ROW_IF_DEFINED,
     "fairness by true team instead of billed team"},
    {"  worst team", OFFSET_OF(true_fairness_worst), UNIT_PERCENT, PREFER_HIGH, ROW_IF_DEFINED,
     nullptr},
    {"Preemptions", OFFSET_OF(job_metrics.preemptions), UNIT_COUNT, PREFER_LOW, ROW_STARTS_GROUP,
     nullptr},
    {"Resizes", OFFSET_OF(resizes), UNIT_COUNT, PREFER_NONE, ROW_IF_NONZERO,
     "size changes of elastic jobs"},
    {"Node failures", OFFSET_OF(node_failures), UNIT_COUNT, PREFER_LOW, ROW_IF_NONZERO,
     "attempts ended by a node failure"},
    {"Evictions", OFFSET_OF(drains), UNIT_COUNT, PREFER_LOW, ROW_IF_NONZERO,
     "attempts ended by an `evict` event"},
    {"Lost work, GPU-hours", OFFSET_OF(job_metrics.lost_gpu_hours), UNIT_GPU_HOURS, PREFER_LOW,
     ROW_DEFAULT, "work that was done and then discarded"},
    {"Would-be preemptions", OFFSET_OF(would_evict), UNIT_COUNT, PREFER_NONE, ROW_IF_NONZERO,
     "skipped because of `warn_only`"},
    {"  cost, GPU-hours", OFFSET_OF(would_cost_gpu_hours), UNIT_GPU_HOURS, PREFER_NONE,
     ROW_IF_NONZERO, "lost work, notice and restores"},
    {"Conflicts", OFFSET_OF(conflicts), UNIT_COUNT, PREFER_LOW, ROW_IF_NONZERO,
     "conflicts between two policy rules"},
};

static double get_row_value(const MetricRow *row, const Summary *run)
{
    const JobMetrics *job_metrics = &run->metrics.job_metrics;
    DisplayedMetrics displayed_metrics = {run->metrics, job_metrics->jobs - job_metrics->completed -
                                                            job_metrics->never_started};
    return metric_get(&(MetricDescriptor){.offset = row->offset}, &displayed_metrics);
}

static bool are_formatted_values_equal(const MetricRow *row, double a, double b)
{
    return g_str_equal(format_metric(row->unit, a).text, format_metric(row->unit, b).text);
}

static void add_metric_row(TextTable *table, const MetricRow *row, const Summary *runs,
                           int run_count)
{
    double min_value = NAN, max_value = NAN;
    for (int i = 0; i < run_count; i++) {
        min_value = fmin(min_value, get_row_value(row, &runs[i]));
        max_value = fmax(max_value, get_row_value(row, &runs[i]));
    }
    if ((row->kind == ROW_IF_NONZERO && max_value == 0) ||
        (row->kind == ROW_IF_DEFINED && isnan(max_value)))
        return;
    if (row->kind == ROW_STARTS_GROUP)
        text_table_add_row(table, STYLE_PLAIN, "");

    bool has_best_value =
        row->preference != PREFER_NONE && !are_formatted_values_equal(row, min_value, max_value);
    double best_value = row->preference == PREFER_HIGH ? max_value : min_value;
    text_table_add_row(table, STYLE_PLAIN, row->label);
    for (int i = 0; i < run_count; i++) {
        double value = get_row_value(row, &runs[i]);
        bool is_best_value = has_best_value && are_formatted_values_equal(row, value, best_value);
        add_metric_cell(table, is_best_value ? STYLE_SUCCESS : STYLE_PLAIN, row->unit, value);
    }
    if (run_count == 1)
        text_table_add_comment(table, row->description);
}

void render_metrics_table(TextBuffer *buffer, const Summary *runs, int run_count)
{
    TextTable table = create_run_table(runs, run_count);
    for (size_t i = 0; i < G_N_ELEMENTS(METRIC_ROWS); i++)
        add_metric_row(&table, &METRIC_ROWS[i], runs, run_count);
    text_table_flush(&table, buffer);
}
