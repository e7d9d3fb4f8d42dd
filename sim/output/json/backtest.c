#include "sim/output/json/backtest.h"

#include "sim/analysis/backtest/cause_counts.h"
#include "sim/output/json/json.h"
#include "sim/output/json/summary.h"
#include "sim/output/text/outlier_causes.h"

constexpr int MAX_LISTED_OUTLIERS = 100;

static const char *const GROUPING_KEYS[GROUPING_COUNT] = {"by_partition", "by_account", "by_size"};

static json_t *start_errors_to_json(const ErrorStats *stats, ScheduleSource source)
{
    const StartErrors *errors = &stats->errors[source];
    return BUILD_JSON_OBJECT({
        {"never_started", json_integer(errors->never_started_count)},
        {"start_error_p50", number_to_json(errors->p50)},
        {"start_error_p95", number_to_json(errors->p95)},
        {"start_error_mean", number_to_json(errors->mean)},
        {"start_bias", number_to_json(errors->bias)},
        {"starts_within_5m", number_to_json(errors->fraction_within_tolerance)},
        {"wait_mean", number_to_json(stats->wait_mean[source])},
    });
}

static json_t *error_stats_to_json(const ErrorStats *stats)
{
    json_t *object = BUILD_JSON_OBJECT(
        {{"jobs", json_integer(stats->job_count)},
         {"recorded_wait_mean", number_to_json(stats->wait_mean[SCHEDULE_RECORDED])}});
    json_object_update_new(object, start_errors_to_json(stats, SCHEDULE_SIMULATED));
    json_object_set_new(object, "baseline", start_errors_to_json(stats, SCHEDULE_FIFO));
    return object;
}

static json_t *causes_to_json(const Backtest *backtest)
{
    json_t *array = json_array();
    CauseCounts cause_counts = count_outliers_by_cause(backtest);
    FOR_EACH (cause_count, cause_counts) {
        const OutlierCauseText *cause_text = &OUTLIER_CAUSE_TEXTS[cause_count->cause];
        json_array_append_new(array,
                              BUILD_JSON_OBJECT({{"cause", json_string(cause_text->name)},
                                                 {"jobs", json_integer(cause_count->job_count)},
                                                 {"text", json_string(cause_text->explanation)}}));
    }
    return array;
}

static json_t *outliers_to_json(const Trace *trace, const Backtest *backtest)
{
    json_t *array = json_array();
    for (int32_t i = 0; i < MIN(backtest->outliers.count, MAX_LISTED_OUTLIERS); i++) {
        const Outlier *outlier = &backtest->outliers.data[i];
        json_t *object = BUILD_JSON_OBJECT({
            {"id", job_id_to_json(trace, outlier->job)},
            {"recorded_start", time_to_json(outlier->recorded_start)},
            {"start", time_to_json(outlier->simulated_start)},
            {"cause", json_string(OUTLIER_CAUSE_TEXTS[outlier->cause].name)},
        });
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *standstills_to_json(const Backtest *backtest)
{
    json_t *array = json_array();
    FOR_EACH (standstill, backtest->standstills) {
        json_t *object = BUILD_JSON_OBJECT({
            {"from", time_to_json(standstill->start)},
            {"to", time_to_json(standstill->end)},
            {"idle_gpus", json_integer(standstill->max_idle_gpus)},
            {"waiting_jobs", json_integer(standstill->max_pending_job_count)},
        });
        json_array_append_new(array, object);
    }
    return array;
}

json_t *backtest_to_json(const Scenario *scenario, const Backtest *backtest)
{
    json_t *object = error_stats_to_json(&backtest->overall_errors);
    for (JobGrouping grouping = 0; grouping < GROUPING_COUNT; grouping++) {
        json_t *groups_by_name = json_object();
        FOR_EACH (stats, backtest->errors_by_group[grouping])
            set_json_member(groups_by_name, stats->name, error_stats_to_json(stats));
        json_object_set_new(object, GROUPING_KEYS[grouping], groups_by_name);
    }
    json_object_set_new(object, "causes", causes_to_json(backtest));
    json_object_set_new(object, "largest_errors", outliers_to_json(&scenario->trace, backtest));
    json_object_set_new(object, "standstills", standstills_to_json(backtest));
    json_object_set_new(object, "peak_gpus", json_integer(backtest->peak_gpus));
    for (ScheduleSource source = 0; source < SCHEDULE_SOURCE_COUNT; source++) {
        const Summary *summary = &backtest->summaries[source];
        json_object_set_new(object, summary->name, summary_to_json(summary));
    }
    json_object_set_new(object, "assumptions", assumptions_to_json(&scenario->assumptions));
    return object;
}
