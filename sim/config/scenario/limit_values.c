#include "sim/config/scenario/limit_values.h"

#include "sim/config/window.h"
#include "sim/util/units.h"

#include <math.h>

constexpr int MAX_WINDOWS = 200;

/* A percentage is rounded down, so that percentages totalling 100 never exceed the cluster. */
static bool parse_gpus_or_percentage(ScenarioParser *parser, const ConfigNode *value,
                                     const char *key, int32_t *gpus)
{
    const char *text = value->text ? value->text : "";
    double number;
    if (percentage_parse(text, &number) && number >= 0 && number <= 1)
        *gpus = (int32_t)(number * parser->initial_gpus + 1e-6);
    else if (number_parse(text, &number) && number >= 0 && number <= MAX_GPUS &&
             number == floor(number))
        *gpus = (int32_t)number;
    else
        return set_input_error(
            parser->error, value->location,
            "%s must be an integer from 0 to %s GPUs, or a percentage up to 100%%", key,
            format_count(MAX_GPUS).text);
    return true;
}

bool parse_gpu_count(ScenarioParser *parser, const ConfigNode *value, int32_t *gpus)
{
    return !value || parse_gpus_or_percentage(parser, value, value->key, gpus);
}

static bool parse_constant_limit(ScenarioParser *parser, const ConfigNode *value, LimitKind kind,
                                 int32_t *gpus)
{
    *gpus = UNLIMITED;
    return ((kind == LIMIT_CEILING || kind == LIMIT_LEND) && config_text_equals(value, "none")) ||
           parse_gpus_or_percentage(parser, value, LIMIT_NAMES[kind], gpus);
}

/* Stores the value of `window_entry` in each minute of its window that is still NaN in `values`. */
static bool fill_minutes(ScenarioParser *parser, const ConfigNode *window_entry, LimitKind kind,
                         double *values)
{
    bool in_window[MINUTES_PER_WEEK] = {};
    bool is_else = g_str_equal(window_entry->key, "else");
    int32_t gpus, filled_count = 0;
    if (window_entry->kind == CONFIG_NULL)
        return set_input_error(
            parser->error, window_entry->location,
            "window '%s' has no value; inside {}, quote a window that contains a comma",
            window_entry->key);
    if ((!is_else && !window_parse_minutes(window_entry->key, window_entry->location, in_window,
                                           parser->error)) ||
        !parse_constant_limit(parser, window_entry, kind, &gpus))
        return false;
    for (int minute = 0; minute < MINUTES_PER_WEEK; minute++)
        if ((is_else || in_window[minute]) && isnan(values[minute])) {
            values[minute] = gpus;
            filled_count++;
        }
    if (filled_count == 0)
        scenario_add_warning(
            parser->scenario, "window-covered", window_entry->location,
            "window '%s' never applies, because it is covered by windows that take precedence",
            window_entry->key);
    return true;
}

static bool parse_window_map(ScenarioParser *parser, const ConfigNode *map, LimitKind kind,
                             WeeklySchedule *weekly_schedule)
{
    if (map->items.count > MAX_WINDOWS)
        return set_input_error(parser->error, map->location,
                               "window count %d exceeds the maximum of %d per limit",
                               map->items.count, MAX_WINDOWS);
    double values[MINUTES_PER_WEEK];
    for (int minute = 0; minute < MINUTES_PER_WEEK; minute++)
        values[minute] = NAN;
    const ConfigNode *else_entry = config_get(map, "else");
    FOR_EACH (entry, map->items)
        if (*entry != else_entry && !fill_minutes(parser, *entry, kind, values))
            return false;
    if (else_entry && !fill_minutes(parser, else_entry, kind, values))
        return false;
    for (int minute = 0; minute < MINUTES_PER_WEEK; minute++)
        if (isnan(values[minute]))
            return set_input_error(
                parser->error, map->location,
                "%s requires `else`, because its windows do not cover the whole week",
                LIMIT_NAMES[kind]);
    *weekly_schedule = weekly_schedule_from_minutes(values);
    return true;
}

bool parse_weekly_limit(ScenarioParser *parser, const ConfigNode *value, LimitKind kind,
                        WeeklySchedule *weekly_schedule)
{
    if (value->kind == CONFIG_MAP)
        return parse_window_map(parser, value, kind, weekly_schedule);
    int32_t gpus;
    if (!parse_constant_limit(parser, value, kind, &gpus))
        return false;
    *weekly_schedule = weekly_schedule_from_constant(gpus);
    return true;
}

bool parse_limit(ScenarioParser *parser, const ConfigNode *value, LimitKind kind, int32_t *gpus,
                 ValueSchedule *schedules[LIMIT_KIND_COUNT])
{
    if (!value)
        return true;
    WeeklySchedule weekly_schedule = {};
    if (!parse_weekly_limit(parser, value, kind, &weekly_schedule))
        return false;
    Millis next_change_time;
    ValueSchedule *schedule = value_schedule_new(weekly_schedule);
    *gpus = (int32_t)value_schedule_evaluate(schedule, parser->scenario, 0, &next_change_time);
    if (next_change_time == NEVER)
        value_schedule_free(schedule);
    else
        schedules[kind] = schedule;
    return true;
}

typedef struct {
    double gpu_hours;
    ConfigNode *per;
    bool hard;
} RawBudgetConfig;

const Setting BUDGET_SETTINGS[] = {
    {FIELD_SETTING(RawBudgetConfig, gpu_hours, SETTING_NUMBER), .required = true, .max = MAX_BUDGET,
     .help = "GPU-hours per period"},
    {FIELD_SETTING(RawBudgetConfig, per, SETTING_TREE), .required = true,
     .help = "budget period: month, quarter or a duration"},
    {FIELD_SETTING(RawBudgetConfig, hard, SETTING_BOOL), "false",
     .help = "whether an exhausted budget blocks job starts under every policy"},
    {},
};

bool parse_period(const ConfigNode *value, Period *period, Error *error)
{
    *period = (Period){.month_count = config_text_equals(value, "month")     ? 1
                                      : config_text_equals(value, "quarter") ? 3
                                                                             : 0};
    /* The minimum of one hour also rejects "1m" and "3m", which could be mistaken for months. */
    return period->month_count > 0 ||
           (value->text && duration_parse(value->text, &period->duration) &&
            period->duration >= HOUR) ||
           set_input_error(error, value->location,
                           "per must be month, quarter or a duration of at least 1h, such as 1w");
}

bool parse_budget(ConfigNode *config, Team *team, Error *error)
{
    RawBudgetConfig budget = {};
    if (!settings_bind(config, BUDGET_SETTINGS, &budget, "a budget", error))
        return false;
    team->budget = budget.gpu_hours;
    team->budget_is_hard = budget.hard;
    return parse_period(budget.per, &team->budget_period, error);
}
