#include "sim/model/value_schedule.h"

#include "sim/model/scenario.h"

#include <math.h>

constexpr double MEAN_HOURS_PER_MONTH = 365.25 * 24 / 12;

int32_t count_segments_until(const ScheduleSegment *segments, int32_t segment_count, Millis time)
{
    return LOWER_BOUND(i, 1, segment_count, segments[i].start <= time);
}

WeeklySchedule weekly_schedule_from_constant(double value)
{
    ScheduleSegment segment = {0, value};
    return (WeeklySchedule){g_memdup2(&segment, sizeof segment), 1, 1};
}

WeeklySchedule weekly_schedule_from_minutes(const double values[MINUTES_PER_WEEK])
{
    WeeklySchedule weekly_schedule = weekly_schedule_from_constant(values[0]);
    for (int minute = 1; minute < MINUTES_PER_WEEK; minute++)
        if (values[minute] != values[minute - 1])
            ARRAY_PUSH(weekly_schedule, ((ScheduleSegment){minute * MINUTE, values[minute]}));
    return weekly_schedule;
}

ValueSchedule *value_schedule_new(WeeklySchedule base)
{
    ValueSchedule schedule = {.base = base};
    return g_memdup2(&schedule, sizeof schedule);
}

void value_schedule_free(ValueSchedule *schedule)
{
    if (!schedule)
        return;
    FOR_EACH (override, schedule->overrides)
        ARRAY_FREE(override->values);
    ARRAY_FREE(schedule->overrides);
    ARRAY_FREE(schedule->terms);
    ARRAY_FREE(schedule->base);
    g_free(schedule);
}

/* Each evaluation function lowers `*next_change_time` to the time at which its result may change.
 */

static double evaluate_weekly_schedule(const WeeklySchedule *weekly_schedule, Calendar calendar,
                                       Millis time, Millis *next_change_time)
{
    if (weekly_schedule->count == 1)
        return weekly_schedule->data[0].value;
    Millis time_of_week = calendar_get_time_of_week(calendar, time);
    int32_t next_index =
        count_segments_until(weekly_schedule->data, weekly_schedule->count, time_of_week);
    double value = weekly_schedule->data[next_index - 1].value;
    Millis segment_end_time =
        next_index < weekly_schedule->count       ? weekly_schedule->data[next_index].start
        : weekly_schedule->data[0].value != value ? WEEK
                                                  : WEEK + weekly_schedule->data[1].start;
    segment_end_time =
        calendar_find_offset_change(calendar, time, time + segment_end_time - time_of_week);
    *next_change_time = MIN(*next_change_time, segment_end_time);
    return value;
}

/* Returns the start of the occurrence of `override` that is active at `time`, or UNSET. */
static Millis get_override_start(const ScheduleOverride *override, Millis time,
                                 Millis *next_change_time)
{
    if (time < override->start) {
        *next_change_time = MIN(*next_change_time, override->start);
        return UNSET;
    }
    Millis start = override->repeat_period
                       ? time - (time - override->start) % override->repeat_period
                       : override->start;
    if (override->repeat_period)
        *next_change_time = MIN(*next_change_time, start + override->repeat_period);
    if (time - start >= override->duration)
        return UNSET;
    *next_change_time = MIN(*next_change_time, start + override->duration);
    return start;
}

static double evaluate_schedule(const ValueSchedule *schedule, Calendar calendar, Millis time,
                                Millis *next_change_time)
{
    const ScheduleOverride *active_override = nullptr;
    Millis latest_start = 0;
    FOR_EACH (override, schedule->overrides) {
        Millis start = get_override_start(override, time, next_change_time);
        if (start >= latest_start) {
            active_override = override;
            latest_start = start;
        }
    }
    if (active_override)
        return evaluate_weekly_schedule(&active_override->values, calendar, time, next_change_time);
    double value = evaluate_weekly_schedule(&schedule->base, calendar, time, next_change_time);
    FOR_EACH (term, schedule->terms)
        value += term->factor * evaluate_schedule(term->schedule, calendar, time, next_change_time);
    return value;
}

double value_schedule_evaluate(const ValueSchedule *schedule, const Scenario *scenario, Millis time,
                               Millis *next_change_time)
{
    *next_change_time = NEVER;
    return evaluate_schedule(schedule, scenario_get_calendar(scenario), time, next_change_time);
}

static double get_weekly_max(const WeeklySchedule *weekly_schedule)
{
    double max_value = 0;
    FOR_EACH (segment, *weekly_schedule)
        max_value = fmax(max_value, segment->value);
    return max_value;
}

double value_schedule_get_max(const ValueSchedule *schedule)
{
    double max_value = get_weekly_max(&schedule->base);
    FOR_EACH (term, schedule->terms)
        max_value += term->factor * value_schedule_get_max(term->schedule);
    FOR_EACH (override, schedule->overrides)
        max_value = fmax(max_value, get_weekly_max(&override->values));
    return max_value;
}

void period_get_bounds(const Scenario *scenario, Period period, Millis time, Millis *start,
                       Millis *end)
{
    Calendar calendar = scenario_get_calendar(scenario);
    if (period.month_count > 0) {
        *start = calendar_get_month_start(calendar, time, period.month_count, 0);
        *end = calendar_get_month_start(calendar, time, period.month_count, 1);
    } else {
        *start = time - time % period.duration;
        *end = *start + period.duration;
    }
}

double period_get_mean_hours(Period period)
{
    return (double)period.duration / HOUR + period.month_count * MEAN_HOURS_PER_MONTH;
}
