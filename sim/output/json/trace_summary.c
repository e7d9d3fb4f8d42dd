#include "sim/output/json/trace_summary.h"

#include "sim/output/json/json.h"

static json_t *groups_to_json(const TraceGroupStatsArray *groups)
{
    json_t *groups_by_name = json_object();
    FOR_EACH (group, *groups)
        if (group->job_count > 0)
            json_object_set_new(
                groups_by_name, group->name,
                BUILD_JSON_OBJECT({{"jobs", json_integer(group->job_count)},
                                   {"gpu_hours", number_to_json(group->gpu_hours)}}));
    return groups_by_name;
}

static json_t *periods_to_json(const OfferedLoad *load)
{
    json_t *array = json_array();
    for (int i = 0; i < load->period_count; i++) {
        const OfferedPeriod *period = &load->periods[i];
        json_t *object = BUILD_JSON_OBJECT({
            {"from", time_to_json(period->start)},
            {"to", time_to_json(period->end)},
            {"jobs", json_integer(period->job_count)},
            {"offered_gpus", number_to_json(period->offered_gpus)},
            {"peak_gpus", json_integer(period->peak_gpus)},
        });
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *skipped_rows_to_json(const RowCounts *row_counts)
{
    json_t *counts_by_reason = json_object();
    for (int skip_kind = 0; skip_kind < SKIP_KIND_COUNT; skip_kind++)
        if (row_counts->skipped_counts[skip_kind] > 0)
            json_object_set_new(counts_by_reason, get_skip_reason(skip_kind).text,
                                json_integer(row_counts->skipped_counts[skip_kind]));
    return counts_by_reason;
}

json_t *trace_summary_to_json(const Scenario *scenario, const TraceSummary *summary,
                              const TraceReadStats *read_stats)
{
    const Trace *trace = &scenario->trace;
    const TraceFormat *format = read_stats->format ? read_stats->format : NATIVE_FORMAT;
    return BUILD_JSON_OBJECT({
        {"format", json_string(format->name)},
        {"jobs", json_integer(trace->jobs.count)},
        {"gpu_hours", number_to_json(summary->gpu_hours)},
        {"teams", json_integer(summary->teams.count)},
        {"users", json_integer(trace->users.strings.count)},
        {"skipped", skipped_rows_to_json(&read_stats->counts)},
        {"epoch", date_to_json(trace->epoch)},
        {"span", number_to_json(summary->submit_span)},
        {"mean_gpus", number_to_json(summary->mean_gpus)},
        {"gpus_p50", json_integer(summary->offered_load.gpus_p50)},
        {"gpus_p95", json_integer(summary->offered_load.gpus_p95)},
        {"peak_gpus", json_integer(summary->offered_load.peak_gpus)},
        {"largest_job", json_integer(summary->max_job_gpus)},
        {"duration_p50", number_to_json(summary->duration_p50)},
        {"duration_p95", number_to_json(summary->duration_p95)},
        {"duration_max", number_to_json(summary->duration_max)},
        {"by_team", groups_to_json(&summary->teams)},
        {"by_class", groups_to_json(&summary->classes)},
        {"by_size", groups_to_json(&summary->sizes)},
        {"by_period", periods_to_json(&summary->offered_load)},
        {"assumptions", assumptions_to_json(&scenario->assumptions)},
    });
}
