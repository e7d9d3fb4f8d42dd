/* Parses the date formats of spreadsheets, email and the `date` command, in addition to those that
 * date_parse accepts. */
#pragma once

#include "sim/util/sim_time.h"

#include <glib.h>

/* How a file writes dates, where the text alone is ambiguous. The styles from DATES_UNIX to
 * DATES_COMPACT are numeric. */
typedef enum {
    DATES_UNDETERMINED,
    DATES_DAY_FIRST,
    DATES_MONTH_FIRST,
    DATES_UNIX,
    DATES_UNIX_MS,
    DATES_UNIX_US,
    DATES_UNIX_NS,
    DATES_SPREADSHEET,
    DATES_COMPACT, /* YYYYMMDD, optionally followed by hh, hhmm or hhmmss */
    DATES_SECONDS, /* numbers are seconds since time 0, not dates */
} DateStyle;

/* The values of the `dates` setting, starting at DATES_DAY_FIRST. nullptr-terminated. */
extern const char *const DATE_STYLE_NAMES[];

static inline bool is_numeric_date_style(DateStyle style)
{
    return style >= DATES_UNIX && style <= DATES_COMPACT;
}

static inline bool is_unix_date_style(DateStyle style)
{
    return style >= DATES_UNIX && style <= DATES_UNIX_NS;
}

/* Returns the style of a `number` that is too large for seconds since the start of a trace: a Unix
 * time since 1990 in any unit, or YYYYMMDDhhmm[ss]. Otherwise returns DATES_UNDETERMINED. */
DateStyle infer_numeric_date_style(double number);

/* If `*style` is DATES_UNDETERMINED, a date that is valid in only one order, such as 25/03/2026,
 * sets it to that order. */
bool cell_parse_date(const char *text, GTimeZone *zone, DateStyle *style, Millis *unix_time);

/* For a `text` that cell_parse_date rejected: whether it is a valid date in day-first or
 * month-first order. */
bool cell_date_is_ambiguous(const char *text, GTimeZone *zone);
