#include "sim/util/calendar.h"

#include <string.h>

constexpr int MINUTES_PER_DAY = 24 * 60;
/* The epoch of a calendar without dates: Monday 2001-01-01. */
constexpr Millis DEFAULT_EPOCH = 11323 * DAY;

static int64_t to_unix_seconds(Calendar calendar, Millis time)
{
    Millis unix_time = calendar.epoch + time;
    return unix_time / SECOND - (unix_time % SECOND < 0);
}

static Millis get_utc_offset(Calendar calendar, Millis time)
{
    int interval = g_time_zone_find_interval(calendar.zone, G_TIME_TYPE_UNIVERSAL,
                                             to_unix_seconds(calendar, time));
    return g_time_zone_get_offset(calendar.zone, interval) * SECOND;
}

Millis calendar_to_wall_time(Calendar calendar, Millis time)
{
    return time + (calendar.epoch == UNSET ? DEFAULT_EPOCH
                                           : calendar.epoch + get_utc_offset(calendar, time));
}

Millis calendar_get_time_of_week(Calendar calendar, Millis time)
{
    return ((calendar_to_wall_time(calendar, time) - DEFAULT_EPOCH) % WEEK + WEEK) % WEEK;
}

Millis calendar_find_offset_change(Calendar calendar, Millis start_time, Millis end_time)
{
    if (calendar.epoch == UNSET)
        return end_time;
    Millis offset = get_utc_offset(calendar, start_time);
    if (get_utc_offset(calendar, end_time) == offset)
        return end_time;
    /* Bisect, because GLib has no API that lists a zone's transitions. */
    while (end_time - start_time > 1) {
        Millis middle_time = start_time + (end_time - start_time) / 2;
        *(get_utc_offset(calendar, middle_time) == offset ? &start_time : &end_time) = middle_time;
    }
    return end_time;
}

/* Converts a local midnight to simulated time. If that midnight occurs twice, returns the first
 * occurrence; if it is skipped, returns the time of the offset change. */
static Millis get_day_start(Calendar calendar, Millis wall_midnight)
{
    if (calendar.epoch == UNSET)
        return wall_midnight - DEFAULT_EPOCH;
    Millis previous_midnight = wall_midnight - calendar.epoch - DAY;
    Millis change_time =
        calendar_find_offset_change(calendar, previous_midnight, previous_midnight + 2 * DAY);
    Millis start_time = previous_midnight + DAY - get_utc_offset(calendar, previous_midnight);
    return start_time < change_time
               ? start_time
               : MAX(change_time, previous_midnight + DAY - get_utc_offset(calendar, change_time));
}

Millis calendar_get_week_start(Calendar calendar, Millis time, int week_offset)
{
    return get_day_start(calendar, calendar_to_wall_time(calendar, time) -
                                       calendar_get_time_of_week(calendar, time) +
                                       week_offset * WEEK);
}

Millis calendar_get_month_start(Calendar calendar, Millis time, int months_per_period,
                                int period_offset)
{
    time_t seconds = to_unix_seconds((Calendar){}, calendar_to_wall_time(calendar, time));
    struct tm date;
    gmtime_r(&seconds, &date);
    struct tm first_day = {.tm_year = date.tm_year,
                           .tm_mon = (date.tm_mon / months_per_period + period_offset) *
                                     months_per_period,
                           .tm_mday = 1};
    return get_day_start(calendar, timegm(&first_day) * SECOND);
}

/* The scan_*() functions skip leading whitespace and advance `*cursor` past the token. */

static bool scan_literal(const char **cursor, const char *literal)
{
    *cursor += strspn(*cursor, " \t");
    bool is_found = g_ascii_strncasecmp(*cursor, literal, strlen(literal)) == 0;
    *cursor += is_found ? strlen(literal) : 0;
    return is_found;
}

static bool scan_dash(const char **cursor)
{
    return scan_literal(cursor, "-") || scan_literal(cursor, "\u2013") ||
           scan_literal(cursor, "to ");
}

/* Accepts a weekday's name, or a prefix of at least three letters. Monday is day 0. */
static bool scan_weekday(const char **cursor, int *day)
{
    static const char *const WEEKDAY_NAMES[] = {"monday", "tuesday",  "wednesday", "thursday",
                                                "friday", "saturday", "sunday"};
    scan_literal(cursor, "");
    size_t name_length = 0;
    while (g_ascii_isalpha((*cursor)[name_length]))
        name_length++;
    for (*day = 0; name_length >= 3 && *day < 7; ++*day)
        if (g_ascii_strncasecmp(*cursor, WEEKDAY_NAMES[*day], name_length) == 0) {
            *cursor += name_length;
            return true;
        }
    return false;
}

static bool scan_days(const char **cursor, bool has_day[7])
{
    do {
        int first_day, last_day;
        if (!scan_weekday(cursor, &first_day))
            return false;
        last_day = first_day;
        if (scan_dash(cursor) && !scan_weekday(cursor, &last_day))
            return false;
        for (int i = 0; i <= (last_day - first_day + 7) % 7; i++)
            has_day[(first_day + i) % 7] = true;
    } while (scan_literal(cursor, ","));
    return true;
}

/* Accepts H:MM, up to 24:00. */
static bool scan_minute_of_day(const char **cursor, int *minute_of_day)
{
    scan_literal(cursor, "");
    size_t digit_count = strspn(*cursor, "0123456789");
    const char *colon = *cursor + digit_count;
    if (digit_count < 1 || digit_count > 2 || *colon != ':' || strspn(colon + 1, "0123456789") != 2)
        return false;
    int minutes = (int)g_ascii_strtoll(colon + 1, nullptr, 10);
    *minute_of_day = (int)g_ascii_strtoll(*cursor, nullptr, 10) * 60 + minutes;
    *cursor = colon + 3;
    return minutes < 60 && *minute_of_day <= MINUTES_PER_DAY;
}

const char *week_window_parse(const char *text, bool in_window[MINUTES_PER_WEEK])
{
    static const char SYNTAX_ERROR[] = "expected days, hours or both, such as Mon-Fri 20:00-08:00";
    bool has_day[7] = {};
    int start_minute = 0, end_minute = MINUTES_PER_DAY;
    scan_literal(&text, "");
    bool is_daily = !g_ascii_isalpha(*text);
    if (!is_daily && !scan_days(&text, has_day))
        return SYNTAX_ERROR;
    scan_literal(&text, "");
    if ((is_daily || *text) && !(scan_minute_of_day(&text, &start_minute) && scan_dash(&text) &&
                                 scan_minute_of_day(&text, &end_minute)))
        return SYNTAX_ERROR;
    scan_literal(&text, "");
    if (*text)
        return SYNTAX_ERROR;
    int minute_count = end_minute >= start_minute ? end_minute - start_minute
                                                  : end_minute + MINUTES_PER_DAY - start_minute;
    if (minute_count == 0)
        return "the time range is empty; use 00:00-24:00 for a whole day";
    for (int day = 0; day < 7; day++)
        for (int i = 0; (is_daily || has_day[day]) && i < minute_count; i++)
            in_window[(day * MINUTES_PER_DAY + start_minute + i) % MINUTES_PER_WEEK] = true;
    return nullptr;
}
