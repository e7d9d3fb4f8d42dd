/* Locale-independent parsing and formatting of numbers, durations and dates. The parsers ignore
 * surrounding whitespace, and return false unless all of `text` is valid. */
#pragma once

#include "sim/util/sim_time.h"

#include <glib.h>

/* Parses a finite decimal number, such as -3, 0.25 or 1e6. */
bool number_parse(const char *text, double *number);
/* Parses a number followed by a percent sign: "25%" yields 0.25. */
bool percentage_parse(const char *text, double *fraction);

/* Parses a duration in [0, MAX_SIM_TIME], in one of these formats:
 *   - a number of seconds;
 *   - numbers with units, largest unit first: 90s, 1.5h, 1h30m, 90 min, 7d, 1w;
 *   - HH:MM:SS, D-HH:MM:SS or "2 days HH:MM:SS". */
bool duration_parse(const char *text, Millis *duration);

/* Parses a year-first date, with an optional time of day and UTC offset, to milliseconds since the
 * Unix epoch. `zone` applies if `text` has no offset. A local time that occurs twice at the end of
 * daylight saving time resolves to the first occurrence. */
bool date_parse(const char *text, GTimeZone *zone, Millis *unix_time);

/* A string that is returned by value, and needs no freeing: puts(format_count(n).text). */
typedef struct {
    char text[32];
} ShortString;

/* Rounds to about three significant digits: "45 s", "12.5 min", "3.2 h", "14 d". NaN and infinity
 * yield "-". */
ShortString format_duration(double seconds);
/* The exact inverse of duration_parse(): "0", "200s", "1h30m", "2d". */
ShortString serialize_duration(Millis duration);
/* Plain decimal digits: "1234567". */
ShortString format_integer(int64_t value);
/* Inserts thousands separators: "1,234,567". */
ShortString format_count(int64_t count);
/* ISO 8601 in UTC, with milliseconds only if they are nonzero. */
ShortString format_date(Millis unix_time);
