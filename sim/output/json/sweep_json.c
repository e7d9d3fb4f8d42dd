#include "sim/output/json/sweep_json.h"

#include "sim/output/json/json.h"

typedef struct {
    const SweepSummary *summary;
    json_t *points;
} PointListBuilder;

/* Returns null if `point_index` is NONE. */
static json_t *parameter_value_to_json(const SweepDesign *design, const SweepParameter *parameter,
                                       int64_t point_index)
{
    g_autoptr(ConfigNode) value =
        point_index == NONE ? nullptr : design_get_value(design, parameter, point_index);
    if (!value)
        return json_null();
    double number;
    classify_value(value, &number);
    g_autofree char *text = config_to_inline_text(value);
    return parameter->type == SWEEP_VALUE_TEXT      ? text_to_json(text)
           : parameter->type == SWEEP_VALUE_INTEGER ? json_integer((json_int_t)number)
                                                    : number_to_json(number);
}

static json_t *search_value_to_json(const SweepDesign *design, int64_t point_index)
{
    return parameter_value_to_json(design, design->search_parameter, point_index);
}

static json_t *point_values_to_json(const SweepDesign *design, int64_t point_index)
{
    json_t *values = json_object();
    if (design->cases)
        json_object_set_new(values, "case",
                            text_to_json(design_get_case_name(design, point_index)));
    FOR_EACH (parameter, design->parameters)
        if (design_varies_parameter(design, parameter))
            json_object_set_new(values, parameter->name,
                                parameter_value_to_json(design, parameter, point_index));
    return values;
}

/* `stats` is parallel to RUN_METRICS. */
static json_t *metric_stats_to_json(const MetricStats *stats)
{
    json_t *stats_by_name = json_object();
    for (int32_t i = 0; i < RUN_METRICS.count; i++) {
        const MeanEstimate *value_estimate = &stats[i].value,
                           *difference_estimate = &stats[i].difference;
        json_object_set_new(stats_by_name, RUN_METRICS.data[i].name,
                            BUILD_JSON_OBJECT({
                                {"mean", number_to_json(value_estimate->mean)},
                                {"low", number_to_json(value_estimate->lower_bound)},
                                {"high", number_to_json(value_estimate->upper_bound)},
                                {"diff", number_to_json(difference_estimate->mean)},
                                {"diff_low", number_to_json(difference_estimate->lower_bound)},
                                {"diff_high", number_to_json(difference_estimate->upper_bound)},
                            }));
    }
    return stats_by_name;
}

static json_t *point_row_to_json(const SweepSummary *summary, int64_t point_index)
{
    int32_t row_index = sweep_summary_find_point_row(summary, point_index);
    return row_index == NONE ? json_null() : json_integer(row_index);
}

static json_t *point_verdict_to_json(const PointVerdict *verdict)
{
    return BUILD_JSON_OBJECT({
        {"runs", json_integer(verdict->run_count)},
        {"runs_failed", json_integer(verdict->failed_count)},
        {"runs_broken", json_integer(verdict->broken_count)},
        {"runs_not_exercised", json_integer(verdict->unexercised_count)},
        {"worst", *verdict->worst_message ? text_to_json(verdict->worst_message) : json_null()},
    });
}

static void append_point(void *context, const PointStats *stats)
{
    const PointListBuilder *builder = context;
    const SweepDesign *design = &builder->summary->sweep->design;
    int64_t point_index = stats->verdict.point_index;
    g_autofree char *label = design_format_point_label(design, point_index);
    json_t *object = BUILD_JSON_OBJECT({
        {"label", text_to_json(label)},
        {"values", point_values_to_json(design, point_index)},
        {"baseline",
         point_row_to_json(builder->summary, design_get_baseline_point_index(design, point_index))},
    });
    json_object_update_new(object, point_verdict_to_json(&stats->verdict));
    json_object_set_new(object, "figures", metric_stats_to_json(stats->metrics));
    json_array_append_new(builder->points, object);
}

static json_t *probe_to_json(const SweepSummary *summary, const PointVerdict *verdict)
{
    if (verdict->point_index == NONE)
        return json_null();
    json_t *object = BUILD_JSON_OBJECT({
        {"value", search_value_to_json(&summary->sweep->design, verdict->point_index)},
        {"point", point_row_to_json(summary, verdict->point_index)},
    });
    json_object_update_new(object, point_verdict_to_json(verdict));
    return object;
}

static json_t *search_result_to_json(const SweepSummary *summary, const SearchResult *search)
{
    const SweepDesign *design = &summary->sweep->design;
    g_autofree char *label = design_format_search_label(design, search->first_point_index);
    return BUILD_JSON_OBJECT({
        {"label", text_to_json(label)},
        {"key", text_to_json(design->search_parameter->name)},
        {"goal", text_to_json(design->is_maximizing ? "largest" : "smallest")},
        {"value", search_value_to_json(design, search->answer.point_index)},
        {"monotonic", json_boolean(search->relapse.point_index == NONE)},
        {"safe", search_value_to_json(design, search->safe_point_index)},
        {"tried", json_integer(search->probe_count)},
        {"values", json_integer(design->candidate_count)},
        {"answer", probe_to_json(summary, &search->answer)},
        {"before", probe_to_json(summary, &search->before)},
        {"relapse", probe_to_json(summary, &search->relapse)},
    });
}

static json_t *totals_to_json(const SweepSummary *summary)
{
    json_t *failures = json_array(), *assumptions = json_array();
    FOR_EACH (failure, summary->first_failures)
        json_array_append_new(failures, BUILD_JSON_OBJECT({
                                            {"id", json_integer(failure->run_index)},
                                            {"error", text_to_json(failure->error_message)},
                                        }));
    FOR_EACH (assumption, summary->assumptions)
        json_array_append_new(assumptions, BUILD_JSON_OBJECT({
                                               {"topic", text_to_json(assumption->topic)},
                                               {"text", text_to_json(assumption->text)},
                                               {"runs", json_integer(assumption->run_count)},
                                           }));
    const Sweep *sweep = summary->sweep;
    return BUILD_JSON_OBJECT({
        {"name", text_to_json(sweep->provenance.name)},
        {"runs", json_integer(summary->run_count)},
        {"seeds", json_integer(sweep->design.seed_count)},
        {"failed", json_integer(summary->failed_run_count)},
        {"first_failures", failures},
        {"assumptions", assumptions},
    });
}

static bool add_searches_and_points(json_t *object, const SweepSummary *summary, Error *error)
{
    json_t *searches = json_array();
    FOR_EACH (search, summary->searches)
        json_array_append_new(searches, search_result_to_json(summary, search));
    json_object_set_new(object, "finds", searches);
    PointListBuilder builder = {summary, json_array()};
    json_object_set_new(object, "points", builder.points);
    return sweep_summary_visit_runs(
        summary, (SweepVisitor){.context = &builder, .visit_point = append_point}, error);
}

json_t *sweep_summary_to_json(const SweepSummary *summary, int64_t resumed_run_count,
                              const char *output_path, Error *error)
{
    json_t *object = totals_to_json(summary);
    if (!summary->is_partial && !add_searches_and_points(object, summary, error)) {
        json_decref(object);
        return nullptr;
    }
    json_object_set_new(object, "resumed", json_integer(resumed_run_count));
    json_object_set_new(object, "output", text_to_json(output_path));
    return object;
}

json_t *runtime_estimate_to_json(const Sweep *sweep, const RuntimeEstimate *estimate)
{
    return BUILD_JSON_OBJECT({
        {"points", json_integer(estimate->point_count)},
        {"seeds", json_integer(sweep->design.seed_count)},
        {"runs", json_integer(estimate->run_count)},
        {"most_runs", json_integer(estimate->max_run_count)},
        {"workers", json_integer(estimate->worker_count)},
        {"seconds_per_run", json_real(estimate->seconds_per_run)},
        {"seconds", json_real(estimate->total_seconds)},
    });
}

json_t *sweep_submission_to_json(const LaunchSpec *spec, const SubmittedSweepJobs *jobs)
{
    g_autofree char *parts_directory = launch_get_parts_directory(spec);
    return BUILD_JSON_OBJECT({
        {"array_job", json_integer(jobs->array_job_id)},
        {"merge_job", json_integer(jobs->merge_job_id)},
        {"shards", json_integer(spec->shard_count)},
        {"output", text_to_json(spec->output_path)},
        {"parts", text_to_json(parts_directory)},
    });
}
