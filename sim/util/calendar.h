/* Conversion of simulated time to local wall-clock time, and parsing of weekly time windows.
 * Times are simulated times unless stated otherwise. */
#pragma once

#include "sim/util/sim_time.h"

#include <glib.h>

constexpr int MINUTES_PER_WEEK = 7 * 24 * 60;

/* If `epoch` is UNSET, simulated time 0 is 00:00 on Monday 1 January, and `zone` is ignored. */
typedef struct {
    GTimeZone *zone;
    Millis epoch; /* Unix time of simulated time 0, or UNSET */
} Calendar;

/* Returns the local time, in milliseconds since 1970-01-01 00:00. */
Millis calendar_to_wall_time(Calendar calendar, Millis time);
/* Returns the local time since Monday 00:00, in [0, WEEK). */
Millis calendar_get_time_of_week(Calendar calendar, Millis time);
/* Returns the time in (start_time, end_time] at which the zone's UTC offset changes, or `end_time`
 * if the offset is the same at both. The interval must be too short to contain two changes. */
Millis calendar_find_offset_change(Calendar calendar, Millis start_time, Millis end_time);

/* Returns the start of the week that is `week_offset` weeks after the week that contains `time`. */
Millis calendar_get_week_start(Calendar calendar, Millis time, int week_offset);
/* Like calendar_get_week_start(), for periods of `months_per_period`, which must divide 12. Periods
 * align with January. */
Millis calendar_get_month_start(Calendar calendar, Millis time, int months_per_period,
                                int period_offset);

/* Parses a window such as "Mon-Fri 20:00-08:00", "Sat,Sun" or "09:00-17:00", and sets its minutes
 * in `in_window`, which is indexed from Monday 00:00. Other elements are unchanged. A range that
 * crosses midnight belongs to the day on which it starts. Returns nullptr on success, or else a
 * static error message. */
const char *week_window_parse(const char *text, bool in_window[MINUTES_PER_WEEK]);
