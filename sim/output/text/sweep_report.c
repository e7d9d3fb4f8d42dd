#include "sim/output/text/sweep_report.h"

#include "sim/output/text/footnotes.h"
#include "sim/output/text/metric_format.h"
#include "sim/util/units.h"

#include <inttypes.h>
#include <math.h>

/* Limits the lines per topic, because an assumption's text can differ between runs. */
constexpr int MAX_ASSUMPTIONS_PER_TOPIC = 2;

typedef struct {
    const char *title;
    size_t offset; /* in RunMetrics */
    DisplayUnit unit;
    int improvement_sign; /* 1: higher is better; -1: lower is better; 0: neither */
    bool is_hidden_if_zero;
} SweepMetricColumn;

static const SweepMetricColumn METRIC_COLUMNS[] = {
    {"Load", offsetof(RunMetrics, offered_load), UNIT_PERCENT, 0, false},
    {"Goodput", offsetof(RunMetrics, goodput), UNIT_PERCENT, 1, false},
    {"Backlog, GPU-h", offsetof(RunMetrics, backlog_gpu_hours), UNIT_GPU_HOURS, -1, true},
    {"Wait, p95", offsetof(RunMetrics, job_metrics.wait_p95), UNIT_SECONDS, -1, false},
    {"Fairness", offsetof(RunMetrics, fairness), UNIT_PERCENT, 1, false},
    {"Never started", offsetof(RunMetrics, job_metrics.never_started), UNIT_COUNT, -1, true},
};

static const MetricStats *get_column_stats(const PointSummary *point,
                                           const SweepMetricColumn *column)
{
    int32_t metric_index = 0;
    while (RUN_METRICS.data[metric_index].offset != column->offset)
        metric_index++;
    return &point->metrics[metric_index];
}

static bool is_column_visible(const SweepSummary *summary, const SweepMetricColumn *column)
{
    FOR_EACH (point, summary->first_points)
        if (get_column_stats(point, column)->value.mean > 0)
            return true;
    return !column->is_hidden_if_zero;
}

static void add_estimate_cell(TextTable *table, TextStyle style, const char *sign, DisplayUnit unit,
                              const MeanEstimate *estimate)
{
    double margin_of_error = estimate->upper_bound - estimate->mean;
    g_autofree char *text = g_strconcat(sign, format_metric(unit, fabs(estimate->mean)).text,
                                        margin_of_error > 0 ? " ± " : nullptr,
                                        format_metric(unit, margin_of_error).text, nullptr);
    text_table_add_cell(table, style, text);
}

/* The cell is coloured only if the confidence interval excludes 0. */
static void add_difference_cell(TextTable *table, const SweepMetricColumn *column,
                                const MeanEstimate *difference)
{
    int significant_sign = (difference->lower_bound > 0) - (difference->upper_bound < 0);
    int signed_improvement = significant_sign * column->improvement_sign;
    TextStyle style = signed_improvement > 0   ? STYLE_SUCCESS
                      : signed_improvement < 0 ? STYLE_ERROR
                                               : STYLE_PLAIN;
    const char *sign = difference->mean > 0 ? "+" : difference->mean < 0 ? "-" : "";
    add_estimate_cell(table, style, sign, column->unit, difference);
}

static void add_verdict_cell(TextTable *table, const PointVerdict *verdict)
{
    bool is_broken = verdict->broken_count > 0;
    int64_t run_count = is_broken ? verdict->broken_count : verdict->unexercised_count;
    g_autofree char *text = g_strdup_printf("%s in %s", is_broken ? "broken" : "not exercised",
                                            format_count(run_count).text);
    if (run_count > 0)
        text_table_add_cell(table, is_broken ? STYLE_ERROR : STYLE_WARNING, text);
    else
        text_table_add_cell(table, STYLE_SUCCESS,
                            verdict->failed_count == verdict->run_count ? "-" : "held");
}

/* Joins the parameter values at `point_index`, or their names if `point_index` is NONE. */
static char *format_row_label(const SweepDesign *design, int64_t point_index)
{
    g_autoptr(GPtrArray) label_parts = g_ptr_array_new_null_terminated(1, g_free, true);
    if (design->cases)
        g_ptr_array_add(
            label_parts,
            g_strdup(point_index == NONE ? "case" : design_get_case_name(design, point_index)));
    FOR_EACH (parameter, design->parameters) {
        if (design_get_axis(design, parameter)->kind <= AXIS_CASES)
            continue;
        g_autoptr(ConfigNode) value =
            point_index == NONE ? nullptr : design_get_value(design, parameter, point_index);
        g_ptr_array_add(label_parts,
                        value ? config_to_inline_text(value) : g_strdup(parameter->name));
    }
    return g_strjoinv(", ", (char **)label_parts->pdata);
}

static void render_point_table(TextBuffer *buffer, const SweepSummary *summary,
                               bool shows_differences)
{
    const SweepDesign *design = &summary->sweep->design;
    bool shows_verdicts = summary->promise_row_count > 0 && !shows_differences;
    TextTable table = {};
    g_autofree char *header = format_row_label(design, NONE);
    bool does_header_fit = g_utf8_strlen(header, -1) <= MAX_CELL_WIDTH;
    if (!does_header_fit && !shows_differences)
        text_append_line(buffer, STYLE_DIM, "By %s", header);
    text_table_add_row(&table, STYLE_DIM, does_header_fit ? header : "");
    for (size_t i = 0; i < G_N_ELEMENTS(METRIC_COLUMNS); i++)
        if (is_column_visible(summary, &METRIC_COLUMNS[i]))
            text_table_add_cell(&table, STYLE_BOLD, METRIC_COLUMNS[i].title);
    if (shows_verdicts)
        text_table_add_cell(&table, STYLE_BOLD, "Promises");

    FOR_EACH (point, summary->first_points) {
        int64_t point_index = point->verdict.point_index;
        if (shows_differences &&
            design_get_baseline_point_index(design, point_index) == point_index)
            continue;
        g_autofree char *label = format_row_label(design, point_index);
        text_table_add_row(&table, STYLE_PLAIN, label);
        for (size_t i = 0; i < G_N_ELEMENTS(METRIC_COLUMNS); i++) {
            const SweepMetricColumn *column = &METRIC_COLUMNS[i];
            if (!is_column_visible(summary, column))
                continue;
            const MetricStats *stats = get_column_stats(point, column);
            if (shows_differences)
                add_difference_cell(&table, column, &stats->difference);
            else
                add_estimate_cell(&table, STYLE_PLAIN, "", column->unit, &stats->value);
        }
        if (shows_verdicts)
            add_verdict_cell(&table, &point->verdict);
    }
    text_table_flush(&table, buffer);
}

static void render_points(TextBuffer *buffer, const SweepSummary *summary)
{
    const SweepDesign *design = &summary->sweep->design;
    text_append_heading(buffer, design->seed_count > 1
                                    ? "Means over seeds, with 95% confidence intervals"
                                    : "Metrics, from one run per point");
    render_point_table(buffer, summary, false);
    if (summary->point_indices.count > summary->first_points.count)
        text_append_line(buffer, STYLE_DIM, "Showing the first %d points.",
                         summary->first_points.count);
    if (summary->point_indices.count == 1)
        return;
    const ConfigNode *baseline = config_get(design->config, "baseline");
    g_autofree char *baseline_label =
        baseline ? config_to_inline_text(baseline) : design_format_point_label(design, 0);
    g_autofree char *title =
        g_strconcat("Differences, paired by seed, from ", baseline_label, nullptr);
    text_append_heading(buffer, title);
    render_point_table(buffer, summary, true);
}

static char *format_search_value(const SweepDesign *design, int64_t point_index)
{
    g_autoptr(ConfigNode) value = design_get_value(design, design->search_parameter, point_index);
    return config_to_inline_text(value);
}

static void render_probe(TextBuffer *buffer, const SweepDesign *design, const PointVerdict *verdict)
{
    if (verdict->point_index == NONE)
        return;
    g_autofree char *value_text = format_search_value(design, verdict->point_index);
    g_autofree char *runs_text = format_counted_noun(verdict->run_count, "run");
    if (!point_passes(verdict)) {
        bool is_broken = verdict->broken_count > 0;
        text_append_line(
            buffer, STYLE_PLAIN, "- At %s, %s of %s %s %s", value_text,
            format_count(is_broken ? verdict->broken_count : verdict->failed_count).text, runs_text,
            is_broken ? "broke a promise. Worst violation:" : "failed:", verdict->worst_message);
        return;
    }
    text_append_line(buffer, STYLE_PLAIN,
                     "- At %s, none of %s broke a promise. Closest to its bound: %s", value_text,
                     runs_text, verdict->worst_message);
    if (verdict->unexercised_count > 0)
        text_append_line(buffer, STYLE_WARNING, "- At %s, %s of %s did not exercise every promise.",
                         value_text, format_count(verdict->unexercised_count).text, runs_text);
}

static void render_search_limitations(TextBuffer *buffer, const SweepDesign *design,
                                      const SearchResult *search)
{
    if (search->answer.point_index != NONE && search->before.point_index == NONE)
        text_append_line(buffer, STYLE_WARNING,
                         "- This value is a bound of `between`, so a %s value may also pass.",
                         design->is_maximizing ? "larger" : "smaller");
    if (search->relapse.point_index != NONE) {
        g_autofree char *safe_value_text =
            search->safe_point_index == NONE
                ? nullptr
                : format_search_value(design, search->safe_point_index);
        text_append_line(buffer, STYLE_WARNING,
                         "- The response is not monotonic: the promises fail again beyond this "
                         "value, and %s%s%s.",
                         safe_value_text ? "hold at all tested values only from "
                                         : "at the end of the range",
                         safe_value_text ? safe_value_text : "", safe_value_text ? " onward" : "");
        render_probe(buffer, design, &search->relapse);
    }
    if (search->probe_count == design->candidate_count)
        text_append_line(buffer, STYLE_DIM, "- All %s values were tested.",
                         format_count(design->candidate_count).text);
    else
        text_append_line(buffer, STYLE_DIM,
                         "- %s of the %s values were tested. Untested values may change the "
                         "result; increase `tries` to test more.",
                         format_count(search->probe_count).text,
                         format_count(design->candidate_count).text);
}

static void render_search(TextBuffer *buffer, const SweepDesign *design, const SearchResult *search)
{
    g_autofree char *label = design_format_search_label(design, search->first_point_index);
    g_autofree char *title = g_strconcat("For ", label, nullptr);
    text_append_heading(buffer, title);
    if (search->answer.point_index == NONE) {
        text_append_line(buffer, STYLE_ERROR, "The promises do not hold at any tested value of %s.",
                         design->search_parameter->name);
    } else {
        g_autofree char *value_text = format_search_value(design, search->answer.point_index);
        text_append_line(buffer, STYLE_SUCCESS, "The %s %s at which the promises hold is %s.",
                         design->is_maximizing ? "largest" : "smallest",
                         design->search_parameter->name, value_text);
    }
    render_probe(buffer, design, &search->answer);
    render_probe(buffer, design, &search->before);
    render_search_limitations(buffer, design, search);
}

static void render_searches(TextBuffer *buffer, const SweepSummary *summary)
{
    for (int32_t i = 0; i < MIN(summary->searches.count, MAX_DISPLAYED_POINTS); i++)
        render_search(buffer, &summary->sweep->design, &summary->searches.data[i]);
    if (summary->searches.count > MAX_DISPLAYED_POINTS)
        text_append_line(buffer, STYLE_DIM, "Showing the first %d searches.", MAX_DISPLAYED_POINTS);
}

static void render_failures(TextBuffer *buffer, const SweepSummary *summary)
{
    const SweepDesign *design = &summary->sweep->design;
    g_autofree char *runs_text = format_counted_noun(summary->failed_run_count, "run");
    g_autofree char *title = g_strconcat(runs_text, " failed", nullptr);
    text_append_heading(buffer, title);
    FOR_EACH (failure, summary->first_failures) {
        g_autofree char *label =
            design_format_point_label(design, failure->run_index / design->seed_count);
        text_append_line(buffer, STYLE_ERROR, "- %s, seed %" PRId64 ": %s", label,
                         sweep_get_seed(summary->sweep, failure->run_index),
                         failure->error_message);
    }
    if (summary->failed_run_count > summary->first_failures.count)
        text_append_line(buffer, STYLE_PLAIN,
                         "- See /runs in the result file for the other errors.");
}

static void render_warnings(TextBuffer *buffer, const SweepSummary *summary)
{
    const StringTable *exercised_names = &summary->exercised_promise_names;
    bool has_identical_seeds = !summary->is_partial && summary->sweep->design.seed_count > 1 &&
                               !summary->varies_by_seed && summary->failed_run_count == 0;
    bool has_unexercised_promise = !summary->is_partial && exercised_names->strings.count <
                                                               summary->promise_names.strings.count;
    if (has_identical_seeds || has_unexercised_promise || summary->livelock_run_count > 0)
        text_append_heading(buffer, "Warnings");
    FOR_EACH (name, summary->promise_names.strings)
        if (has_unexercised_promise && string_table_find(exercised_names, *name) == NONE)
            text_append_line(buffer, STYLE_WARNING, "- No run exercised the promise %s.", *name);
    if (has_identical_seeds)
        text_append_line(buffer, STYLE_WARNING,
                         "- All seeds gave identical metrics, so the confidence intervals are "
                         "not meaningful.");
    if (summary->livelock_run_count > 0)
        text_append_line(buffer, STYLE_WARNING,
                         "- %s of the runs were stopped by a livelock; see `stop` in /runs.",
                         format_count(summary->livelock_run_count).text);
}

/* Renders either the settings that are not modelled or all other assumptions. Unlike
 * render_assumptions, shows run counts and limits the line count per topic. */
static void render_assumption_counts(TextBuffer *buffer, const SweepSummary *summary,
                                     bool shows_unmodelled)
{
    /* Topics are interned, so they are compared by address. */
    g_autoptr(GHashTable) line_count_by_topic = g_hash_table_new(nullptr, nullptr);
    int64_t successful_run_count = summary->run_count - summary->failed_run_count;
    FOR_EACH (assumption, summary->assumptions) {
        if (g_str_equal(assumption->topic, NOT_MODELLED) != shows_unmodelled)
            continue;
        if (g_hash_table_size(line_count_by_topic) == 0)
            text_append_heading(buffer,
                                shows_unmodelled ? UNMODELLED_HEADING : ASSUMPTIONS_HEADING);
        int topic_line_count =
            GPOINTER_TO_INT(g_hash_table_lookup(line_count_by_topic, assumption->topic));
        g_hash_table_insert(line_count_by_topic, (char *)assumption->topic,
                            GINT_TO_POINTER(topic_line_count + 1));
        if (topic_line_count > MAX_ASSUMPTIONS_PER_TOPIC)
            continue;
        g_autofree char *runs_text = format_counted_noun(assumption->run_count, "run");
        if (topic_line_count == MAX_ASSUMPTIONS_PER_TOPIC)
            text_append_line(buffer, STYLE_DIM,
                             "- See /assumptions in the result file for more on the topic '%s'.",
                             assumption->topic);
        else if (assumption->run_count >= successful_run_count)
            text_append_line(buffer, STYLE_PLAIN, "- %s", assumption->text);
        else
            text_append_line(buffer, STYLE_PLAIN, "- In %s: %s", runs_text, assumption->text);
    }
}

void render_sweep_summary(TextBuffer *buffer, const SweepSummary *summary, const char *output_path)
{
    const Sweep *sweep = summary->sweep;
    g_autofree char *runs_text = format_counted_noun(summary->run_count, "run");
    g_autofree char *points_text = format_counted_noun(summary->point_indices.count, "point");
    text_append_line(buffer, STYLE_BOLD, "%s: %s at %s", sweep->provenance.name, runs_text,
                     points_text);
    if (!summary->is_partial)
        (sweep->design.search_parameter ? render_searches : render_points)(buffer, summary);
    if (summary->failed_run_count > 0)
        render_failures(buffer, summary);
    render_warnings(buffer, summary);
    render_assumption_counts(buffer, summary, false);
    render_assumption_counts(buffer, summary, true);
    text_append_newline(buffer);
    text_append_line(buffer, STYLE_PLAIN, "%s in %s",
                     summary->is_partial ? "This shard's runs are"
                                         : "All metrics, including per-team metrics, are",
                     output_path);
}

void render_runtime_estimate(TextBuffer *buffer, const Sweep *sweep,
                             const RuntimeEstimate *estimate, bool is_partial)
{
    g_autofree char *runs_text = format_counted_noun(estimate->run_count, "run");
    g_autofree char *points_text = format_counted_noun(estimate->point_count, "point");
    g_autofree char *seeds_text = format_counted_noun(sweep->design.seed_count, "seed");
    g_autofree char *timed_runs_text = format_counted_noun(estimate->timed_run_count, "run");
    text_append_line(buffer, STYLE_BOLD, "%s: %s, %s %s with %s", sweep->provenance.name, runs_text,
                     is_partial ? "this shard's share of" : "for", points_text, seeds_text);
    if (estimate->max_run_count > estimate->run_count)
        text_append_line(buffer, STYLE_PLAIN,
                         "Refining the search may increase the run count to %s.",
                         format_count(estimate->max_run_count).text);
    text_append_line(buffer, STYLE_PLAIN,
                     "Timed %s at %.3g s each. Estimated total: %s on this machine, with -j %d.",
                     timed_runs_text, estimate->seconds_per_run,
                     format_duration(estimate->total_seconds).text, estimate->worker_count);
}

void render_sweep_submission(TextBuffer *buffer, const LaunchSpec *spec,
                             const SubmittedSweepJobs *jobs)
{
    g_autofree char *parts_directory = launch_get_parts_directory(spec);
    text_append_line(buffer, STYLE_PLAIN,
                     "Submitted job array %" PRId64 " with %d tasks. Job %" PRId64
                     " will merge the parts into %s",
                     jobs->array_job_id, spec->shard_count, jobs->merge_job_id, spec->output_path);
    text_append_line(buffer, STYLE_PLAIN, "The scripts, logs and parts are in %s", parts_directory);
}
