#include "sim/trace/transform/time_range.h"

#include "sim/config/timestamp.h"
#include "sim/trace/transform/transform.h"
#include "sim/trace/transform/warm_start.h"
#include "sim/util/units.h"

/* Leaves `*time` unchanged if `key` is absent. */
static bool parse_bound(const SourceConfig *config, const char *key, Calendar calendar,
                        Millis *time, Error *error)
{
    const ConfigNode *value = config_get(config->node, key);
    return !value || config_read_timestamp(value, calendar, time, error);
}

/* Moves `*start_time` back by the warm-up duration. If `from` is unspecified, the warm-up starts at
 * the first submit time instead. */
static bool add_warmup(Scenario *scenario, JobId first_job, const SourceConfig *config,
                       Millis *start_time, Millis *warmup_end, Error *error)
{
    FileLocation location = source_config_get_location(config, "warmup");
    Millis warmup_duration;
    if (!duration_parse(config->warmup, &warmup_duration))
        return set_input_error(error, location,
                               "warmup must be a duration such as 3d, or recorded, not '%s'",
                               config->warmup);
    if (scenario->trace.jobs.count == first_job)
        return true;
    Millis first_submit_time = jobs_get_extent(&scenario->trace, first_job).first_submit_time;
    *warmup_end = config->from ? *start_time : first_submit_time + warmup_duration;
    *start_time = *warmup_end - warmup_duration;
    if (*start_time < MIN(first_submit_time, 0))
        scenario_add_warning(scenario, "short-warmup", location,
                             "warmup is truncated: the trace has only %s before `from`",
                             format_duration(to_seconds(MAX(*warmup_end, 0))).text);
    return true;
}

bool jobs_apply_time_range(Scenario *scenario, JobId *first_job, const SourceConfig *config,
                           SourceTimes *times, Error *error)
{
    Trace *trace = &scenario->trace;
    Calendar calendar = {scenario->timezone, times->epoch};
    Millis start_time = -NEVER, end_time = NEVER;
    if (!parse_bound(config, "from", calendar, &start_time, error) ||
        !parse_bound(config, "to", calendar, &end_time, error))
        return false;
    if (start_time >= end_time)
        return set_input_error(error, source_config_get_location(config, "to"),
                               "`to` must be later than `from`");

    times->is_warm_start = config->warmup && g_ascii_strcasecmp(config->warmup, "recorded") == 0;
    if (times->is_warm_start) {
        Millis first_end_time = find_first_recorded_end(trace, *first_job);
        if (first_end_time == NEVER)
            return set_input_error(
                error, source_config_get_location(config, "warmup"),
                "`warmup: recorded` requires a trace with a `start` or `wait` column");
        times->warmup_end = config->from ? start_time : first_end_time;
        jobs_filter_by_submit_time(trace, *first_job, -NEVER, end_time);
        return warm_start_prepare_jobs(scenario, first_job, times->warmup_end, error);
    }
    if (config->warmup &&
        !add_warmup(scenario, *first_job, config, &start_time, &times->warmup_end, error))
        return false;
    jobs_filter_by_submit_time(trace, *first_job, start_time, end_time);
    return true;
}
