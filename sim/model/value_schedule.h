/* A value as a pure function of time: a weekly pattern, overridden by `set` events. Also accounting
 * periods. */
#pragma once

#include "sim/util/array.h"
#include "sim/util/calendar.h"

typedef struct Scenario Scenario;
typedef struct ValueSchedule ValueSchedule;

typedef struct {
    Millis start; /* in a WeeklySchedule, relative to Monday 00:00 */
    double value;
} ScheduleSegment;

/* A step function, sorted by time. The first segment starts at 0, and adjacent values differ. */
typedef ARRAY(ScheduleSegment) WeeklySchedule;

typedef struct {
    Millis start;
    Millis duration;      /* or NEVER */
    Millis repeat_period; /* 0: does not repeat */
    WeeklySchedule values;
} ScheduleOverride;

typedef struct {
    const ValueSchedule *schedule; /* not owned */
    double factor;
} ScheduleTerm;

/* The active override that started last determines the value; ties go to the higher index. With no
 * active override, the value is `base` plus the weighted sum of `terms`. */
struct ValueSchedule {
    WeeklySchedule base;
    ARRAY(ScheduleTerm) terms;
    ARRAY(ScheduleOverride) overrides;
};

/* Returns how many `segments` start at or before `time`. The result is at least 1. */
int32_t count_segments_until(const ScheduleSegment *segments, int32_t segment_count, Millis time);

WeeklySchedule weekly_schedule_from_constant(double value);
WeeklySchedule weekly_schedule_from_minutes(const double values[MINUTES_PER_WEEK]);

/* Takes ownership of `base`. */
ValueSchedule *value_schedule_new(WeeklySchedule base);
void value_schedule_free(ValueSchedule *schedule);

/* Returns the value at `time`. Sets `*next_change_time` to the first later time at which the value
 * may change, or to NEVER. */
double value_schedule_evaluate(const ValueSchedule *schedule, const Scenario *scenario, Millis time,
                               Millis *next_change_time);
/* Returns an upper bound on the value over all time. */
double value_schedule_get_max(const ValueSchedule *schedule);

/* An accounting period: a fixed duration or a number of calendar months. The other field is 0. */
typedef struct {
    Millis duration;
    int32_t month_count;
} Period;

/* Sets [*start, *end) to the period that contains `time`. Fixed durations are aligned to time 0; a
 * calendar period may start before time 0. */
void period_get_bounds(const Scenario *scenario, Period period, Millis time, Millis *start,
                       Millis *end);
double period_get_mean_hours(Period period);
