#include "sim/output/text/backtest.h"

#include "sim/analysis/backtest/cause_counts.h"
#include "sim/analysis/event_format.h"
#include "sim/output/text/footnotes.h"
#include "sim/output/text/metric_format.h"
#include "sim/output/text/metrics_table.h"
#include "sim/output/text/outlier_causes.h"

#include <math.h>

constexpr int MAX_DISPLAYED_GROUPS = 10;
constexpr int MAX_DISPLAYED_OUTLIERS = 5;

static const char *const GROUPING_TITLES[GROUPING_COUNT] = {"Partition", "Account", "GPUs"};

/* `recorded_value` is nullptr for a metric that is defined only for simulated schedules. */
static void add_overview_row(TextTable *table, const char *label, DisplayUnit unit,
                             const double *recorded_value, double simulated_value,
                             double fifo_value)
{
    text_table_add_row(table, STYLE_PLAIN, label);
    text_table_add_cell(table, STYLE_PLAIN,
                        recorded_value ? format_metric(unit, *recorded_value).text : "");
    add_metric_cell(table, STYLE_PLAIN, unit, simulated_value);
    add_metric_cell(table, STYLE_PLAIN, unit, fifo_value);
}

static void render_overview_table(TextBuffer *buffer, const Backtest *backtest)
{
    const RunMetrics *recorded_metrics = &backtest->summaries[SCHEDULE_RECORDED].metrics;
    const RunMetrics *simulated_metrics = &backtest->summaries[SCHEDULE_SIMULATED].metrics;
    const RunMetrics *fifo_metrics = &backtest->summaries[SCHEDULE_FIFO].metrics;
    const StartErrors *simulated_errors = &backtest->overall_errors.errors[SCHEDULE_SIMULATED];
    const StartErrors *fifo_errors = &backtest->overall_errors.errors[SCHEDULE_FIFO];
    TextTable table = {.min_cell_width = 10};
    text_table_add_row(&table, STYLE_PLAIN, "");
    text_table_add_cell(&table, STYLE_BOLD, "recorded");
    text_table_add_cell(&table, STYLE_BOLD, "simulated");
    text_table_add_cell(&table, STYLE_BOLD, "plain FIFO");
    add_overview_row(&table, "Mean wait", UNIT_SECONDS, &recorded_metrics->job_metrics.wait_mean,
                     simulated_metrics->job_metrics.wait_mean, fifo_metrics->job_metrics.wait_mean);
    add_overview_row(&table, "  median", UNIT_SECONDS, &recorded_metrics->job_metrics.wait_p50,
                     simulated_metrics->job_metrics.wait_p50, fifo_metrics->job_metrics.wait_p50);
    add_overview_row(&table, "  95th percentile", UNIT_SECONDS,
                     &recorded_metrics->job_metrics.wait_p95,
                     simulated_metrics->job_metrics.wait_p95, fifo_metrics->job_metrics.wait_p95);
    add_overview_row(&table, "Utilization", UNIT_PERCENT, &recorded_metrics->utilization,
                     simulated_metrics->utilization, fifo_metrics->utilization);
    add_overview_row(&table, "Mean start error", UNIT_SECONDS, nullptr, simulated_errors->mean,
                     fifo_errors->mean);
    add_overview_row(&table, "  median", UNIT_SECONDS, nullptr, simulated_errors->p50,
                     fifo_errors->p50);
    add_overview_row(&table, "  95th percentile", UNIT_SECONDS, nullptr, simulated_errors->p95,
                     fifo_errors->p95);
    g_autofree char *tolerance_label =
        g_strconcat("Starts within ", format_wait_duration(START_ERROR_TOLERANCE).text, nullptr);
    add_overview_row(&table, tolerance_label, UNIT_PERCENT, nullptr,
                     simulated_errors->fraction_within_tolerance,
                     fifo_errors->fraction_within_tolerance);
    if (simulated_errors->never_started_count > 0 || fifo_errors->never_started_count > 0) {
        add_overview_row(&table, "Never started", UNIT_COUNT, nullptr,
                         (double)simulated_errors->never_started_count,
                         (double)fifo_errors->never_started_count);
        text_table_add_comment(&table, "excluded from the waits and errors");
    }
    text_table_flush(&table, buffer);
}

static void render_fifo_comparison(TextBuffer *buffer, const Backtest *backtest)
{
    const StartErrors *simulated_errors = &backtest->overall_errors.errors[SCHEDULE_SIMULATED];
    const StartErrors *fifo_errors = &backtest->overall_errors.errors[SCHEDULE_FIFO];
    if (isnan(simulated_errors->mean))
        return;
    text_append_newline(buffer);
    if (simulated_errors->mean == 0 && simulated_errors->never_started_count == 0) {
        text_append_line(buffer, STYLE_SUCCESS, "The simulation reproduces every recorded start.");
        return;
    }
    bool is_more_accurate =
        simulated_errors->mean < fifo_errors->mean &&
        simulated_errors->never_started_count <= fifo_errors->never_started_count;
    text_append_line(buffer, is_more_accurate ? STYLE_SUCCESS : STYLE_WARNING,
                     "The simulation %s plain FIFO. On average, it starts jobs %s too %s.",
                     is_more_accurate ? "is closer than" : "is no closer than",
                     format_duration(fabs(simulated_errors->bias)).text,
                     simulated_errors->bias < 0 ? "early" : "late");
}

static void render_error_table(TextBuffer *buffer, const char *title, const ErrorStatsArray *groups,
                               int32_t max_row_count)
{
    /* Each column title spans two lines. */
    static const char *const COLUMN_TITLES[][2] = {
        {"", "jobs"}, {"mean wait", "recorded"}, {"", "simulated"}, {"error", "median"},
        {"", "p95"},  {"FIFO error", "median"},  {"", "p95"}};
    if (groups->count < 2)
        return;
    TextTable table = {.min_label_width = 12, .min_cell_width = 8};
    for (int line_index = 0; line_index < 2; line_index++) {
        text_table_add_row(&table, STYLE_BOLD, line_index ? title : "");
        for (size_t i = 0; i < G_N_ELEMENTS(COLUMN_TITLES); i++)
            text_table_add_cell(&table, STYLE_BOLD, COLUMN_TITLES[i][line_index]);
    }
    for (int32_t i = 0; i < MIN(groups->count, max_row_count); i++) {
        const ErrorStats *group = &groups->data[i];
        text_table_add_row(&table, STYLE_PLAIN, group->name);
        add_metric_cell(&table, STYLE_PLAIN, UNIT_COUNT, (double)group->job_count);
        add_metric_cell(&table, STYLE_PLAIN, UNIT_SECONDS, group->wait_mean[SCHEDULE_RECORDED]);
        add_metric_cell(&table, STYLE_PLAIN, UNIT_SECONDS, group->wait_mean[SCHEDULE_SIMULATED]);
        for (ScheduleSource source = SCHEDULE_SIMULATED; source < SCHEDULE_SOURCE_COUNT; source++) {
            TextStyle style = source == SCHEDULE_FIFO ? STYLE_DIM : STYLE_PLAIN;
            add_metric_cell(&table, style, UNIT_SECONDS, group->errors[source].p50);
            add_metric_cell(&table, style, UNIT_SECONDS, group->errors[source].p95);
        }
        if (group->errors[SCHEDULE_SIMULATED].never_started_count > 0)
            text_table_add_comment(&table, "some never started");
    }
    text_table_flush(&table, buffer);
    if (groups->count > max_row_count)
        text_append_line(buffer, STYLE_DIM, "%s more not shown; --json lists all.",
                         format_count(groups->count - max_row_count).text);
}

static void render_outliers(TextBuffer *buffer, const Scenario *scenario, const Backtest *backtest)
{
    CauseCounts cause_counts = count_outliers_by_cause(backtest);
    if (cause_counts.count == 0)
        return;
    text_append_heading(buffer, "Likely causes of the largest errors");
    FOR_EACH (cause_count, cause_counts) {
        g_autofree char *jobs_text = format_counted_noun(cause_count->job_count, "job");
        text_append_line(buffer, STYLE_PLAIN, "- %s: %s", jobs_text,
                         OUTLIER_CAUSE_TEXTS[cause_count->cause].explanation);
    }
    TextTable table = {};
    text_table_add_header(&table, "Largest errors", "recorded wait", "simulated", nullptr);
    for (int32_t i = 0; i < MIN(backtest->outliers.count, MAX_DISPLAYED_OUTLIERS); i++) {
        const Outlier *outlier = &backtest->outliers.data[i];
        Millis eligible_time = scenario->trace.jobs.data[outlier->job].eligible_time;
        text_table_add_row(&table, STYLE_PLAIN, format_job_label(scenario, outlier->job).text);
        text_table_add_cell(&table, STYLE_PLAIN,
                            format_wait_duration(outlier->recorded_start - eligible_time).text);
        text_table_add_cell(
            &table, STYLE_PLAIN,
            outlier->simulated_start == NEVER
                ? "never started"
                : format_wait_duration(outlier->simulated_start - eligible_time).text);
        text_table_add_comment(&table, OUTLIER_CAUSE_TEXTS[outlier->cause].label);
    }
    text_table_flush(&table, buffer);
}

static void render_standstills(TextBuffer *buffer, const Scenario *scenario,
                               const Backtest *backtest)
{
    const Standstill *longest_standstill = backtest->standstills.data;
    Millis total_duration = 0;
    FOR_EACH (standstill, backtest->standstills) {
        Millis duration = standstill->end - standstill->start;
        total_duration += duration;
        if (duration > longest_standstill->end - longest_standstill->start)
            longest_standstill = standstill;
    }
    g_autofree char *standstills_text =
        format_counted_noun(backtest->standstills.count, "standstill");
    g_autofree char *jobs_text =
        format_counted_noun(longest_standstill->max_pending_job_count, "job");
    text_append_line(buffer, STYLE_PLAIN,
                     "- For %s, in %s, the recorded cluster was at least half idle and started no "
                     "job, although the oldest pending job fit. The longest began at %s and lasted "
                     "%s, with up to %s idle and %s pending.",
                     format_wait_duration(total_duration).text, standstills_text,
                     format_timestamp(scenario, longest_standstill->start).text,
                     format_wait_duration(longest_standstill->end - longest_standstill->start).text,
                     format_gpu_count(longest_standstill->max_idle_gpus).text, jobs_text);
}

static void render_recorded_schedule_anomalies(TextBuffer *buffer, const Scenario *scenario,
                                               const Backtest *backtest)
{
    bool has_capacity_mismatch =
        backtest->peak_gpus != scenario->cluster.gpus && backtest->outliers.count > 0;
    if (backtest->standstills.count > 0 || has_capacity_mismatch || backtest->overrun_job_count > 0)
        text_append_heading(buffer, "Observations on the recorded schedule");
    if (backtest->standstills.count > 0)
        render_standstills(buffer, scenario, backtest);
    if (has_capacity_mismatch)
        text_append_line(
            buffer, STYLE_PLAIN, "- Peak recorded usage is %s; the modelled cluster has %s.",
            format_gpu_count(backtest->peak_gpus).text, format_count(scenario->cluster.gpus).text);
    if (backtest->overrun_job_count > 0)
        text_append_line(buffer, STYLE_PLAIN,
                         "- Jobs that time out in the simulation but ran past their time limit in "
                         "the recording: %s.",
                         format_count(backtest->overrun_job_count).text);
}

void render_backtest(TextBuffer *buffer, const Scenario *scenario, const Backtest *backtest)
{
    const Summary *simulated_summary = &backtest->summaries[SCHEDULE_SIMULATED];
    g_autofree char *setup_text = describe_run_setup(simulated_summary);
    text_append_line(buffer, STYLE_BOLD, "Backtest of %s, against %s recorded start%s",
                     simulated_summary->policy,
                     format_count(backtest->overall_errors.job_count).text,
                     backtest->overall_errors.job_count == 1 ? "" : "s");
    text_append_line(buffer, STYLE_PLAIN, "%s", setup_text);
    render_overview_table(buffer, backtest);
    render_fifo_comparison(buffer, backtest);
    for (JobGrouping grouping = 0; grouping < GROUPING_COUNT; grouping++)
        render_error_table(buffer, GROUPING_TITLES[grouping], &backtest->errors_by_group[grouping],
                           grouping == GROUPING_SIZE ? INT32_MAX : MAX_DISPLAYED_GROUPS);
    render_outliers(buffer, scenario, backtest);
    render_recorded_schedule_anomalies(buffer, scenario, backtest);
    render_run_warnings(buffer, simulated_summary, 1);
    render_run_assumptions(buffer, simulated_summary, 1);
}
