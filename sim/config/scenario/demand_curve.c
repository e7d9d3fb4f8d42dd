#include "sim/config/scenario/demand_curve.h"

#include "sim/config/scenario/rate_file.h"

#include <math.h>

constexpr int MAX_REPLICAS = 1000000;
constexpr double DEFAULT_TROUGH_RATIO = 0.45;

typedef struct {
    int32_t peak, trough;
    Millis peak_at;
    const char *file;
    CellFormat cell_format;
} RawReplicasConfig;

const Setting REPLICA_SETTINGS[] = {
    {FIELD_SETTING(RawReplicasConfig, peak, SETTING_INTEGER), .required = true, .min = 1,
     .max = MAX_REPLICAS, .help = "maximum number of requested replicas"},
    {FIELD_SETTING(RawReplicasConfig, trough, SETTING_INTEGER), .max = MAX_REPLICAS,
     .help = "minimum number of requested replicas; default: 45% of peak"},
    {FIELD_SETTING(RawReplicasConfig, peak_at, SETTING_DURATION), .max = 86400,
     .help = "time of day of peak demand; default: 15h"},
    {FIELD_SETTING(RawReplicasConfig, file, SETTING_TEXT),
     .help = "file of request rates; replaces the daily cosine"},
    CELL_FORMAT_SETTINGS(RawReplicasConfig),
    {},
};

static ValueSchedule *make_daily_cosine(const RawReplicasConfig *replicas)
{
    double values[MINUTES_PER_WEEK];
    for (int minute = 0; minute < MINUTES_PER_WEEK; minute++) {
        Millis time_since_peak = minute * MINUTE % DAY + MINUTE / 2 - replicas->peak_at;
        double demand_fraction = (1 + cos(2 * G_PI * (double)time_since_peak / DAY)) / 2;
        values[minute] =
            round(replicas->trough + demand_fraction * (replicas->peak - replicas->trough));
    }
    return value_schedule_new(weekly_schedule_from_minutes(values));
}

static bool scale_rates(const RateFile *rates, int32_t peak, Millis epoch, DemandCurve *curve)
{
    curve->duration = rates->duration;
    if (epoch != UNSET && rates->epoch != UNSET)
        curve->phase =
            ((epoch - rates->epoch) % rates->duration + rates->duration) % rates->duration;
    double previous_count = NAN;
    FOR_EACH (step, rates->steps) {
        /* The factor 1 - 1e-12 prevents floating-point error from rounding an integer up. */
        double replica_count = ceil(step->rate / rates->max_rate * peak * (1 - 1e-12));
        if (replica_count != previous_count &&
            !ARRAY_TRY_PUSH(curve->steps, ((ScheduleSegment){step->time, replica_count})))
            return false;
        previous_count = replica_count;
    }
    return true;
}

static bool read_curve_from_file(ScenarioParser *parser, const ConfigNode *config,
                                 const RawReplicasConfig *replicas, DemandCurve *curve)
{
    if (config_get(config, "trough") || config_get(config, "peak_at"))
        return set_input_error(parser->error, config->location,
                               "trough and peak_at cannot be combined with file");
    RateFile rates;
    bool ok = rate_file_read(parser, config_get(config, "file"), replicas->cell_format, &rates) &&
              (scale_rates(&rates, replicas->peak, parser->scenario->trace.epoch, curve) ||
               set_out_of_memory_error(parser->error));
    ARRAY_FREE(rates.steps);
    return ok;
}

bool demand_curve_read(ScenarioParser *parser, ConfigNode *config, DemandCurve *curve)
{
    RawReplicasConfig replicas = {
        .trough = NONE, .peak_at = 15 * HOUR, .cell_format = UNSPECIFIED_CELL_FORMAT};
    if (config->kind == CONFIG_SCALAR) {
        Setting constant_setting = REPLICA_SETTINGS[0];
        constant_setting.key = config->key;
        if (!setting_bind(config, &constant_setting, &replicas, parser->error))
            return false;
        replicas.trough = replicas.peak;
    } else if (!settings_bind(config, REPLICA_SETTINGS, &replicas, "replicas", parser->error)) {
        return false;
    }
    if (replicas.file)
        return read_curve_from_file(parser, config, &replicas, curve);
    if (replicas.trough > replicas.peak)
        return set_input_error(parser->error, config->location, "trough (%d) exceeds peak (%d)",
                               replicas.trough, replicas.peak);
    if (replicas.trough == NONE)
        replicas.trough = (int32_t)MAX(lround(DEFAULT_TROUGH_RATIO * replicas.peak), 1);
    curve->daily_schedule = make_daily_cosine(&replicas);
    return true;
}

void demand_curve_clear(DemandCurve *curve)
{
    value_schedule_free(curve->daily_schedule);
    ARRAY_FREE(curve->steps);
}

int32_t demand_curve_evaluate(const DemandCurve *curve, const Scenario *scenario, Millis time,
                              Millis *next_change_time)
{
    if (curve->daily_schedule)
        return (int32_t)value_schedule_evaluate(curve->daily_schedule, scenario, time,
                                                next_change_time);
    Millis offset = (time + curve->phase) % curve->duration;
    int32_t step_count = curve->steps.count,
            next_index = count_segments_until(curve->steps.data, step_count, offset);
    Millis step_end_time =
        next_index < step_count ? curve->steps.data[next_index].start : curve->duration;
    *next_change_time = step_count > 1 ? time + step_end_time - offset : NEVER;
    return (int32_t)curve->steps.data[next_index - 1].value;
}
