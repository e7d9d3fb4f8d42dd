#include "sim/util/units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define DIGITS "0123456789"

static const char *skip_spaces(const char *text)
{
    while (g_ascii_isspace(*text))
        text++;
    return text;
}

/* The scan_*() functions advance `*cursor` past a token, and return false if it is absent. */

static bool scan_character(const char **cursor, char expected_character)
{
    bool is_found = **cursor == expected_character;
    *cursor += is_found;
    return is_found;
}

static bool scan_keyword(const char **cursor, const char *keyword)
{
    size_t keyword_length = strlen(keyword);
    bool is_found = g_ascii_strncasecmp(*cursor, keyword, keyword_length) == 0 &&
                    !g_ascii_isalpha((*cursor)[keyword_length]);
    *cursor += is_found ? keyword_length : 0;
    return is_found;
}

static inline bool scan_digits(const char **cursor, int min_digits, int max_digits, int *value)
{
    int digit_count = 0;
    for (*value = 0; digit_count < max_digits && (unsigned)((*cursor)[digit_count] - '0') <= 9;
         digit_count++)
        *value = *value * 10 + ((*cursor)[digit_count] - '0');
    *cursor += digit_count;
    return digit_count >= min_digits;
}

static bool scan_number(const char **cursor, double *number)
{
    /* Fast path: most numbers in a trace are small integers, and strtod is slow. */
    const char *integer_end = *cursor;
    int integer;
    if (scan_digits(&integer_end, 1, 9, &integer) && *integer_end == '\0') {
        *number = integer;
        *cursor = integer_end;
        return true;
    }
    char *end;
    *number = g_ascii_strtod(*cursor, &end);
    size_t length = end - *cursor;
    bool is_decimal = length > 0 && strspn(*cursor, DIGITS "+-.eE") >= length;
    *cursor = end;
    return is_decimal && isfinite(*number);
}

bool number_parse(const char *text, double *number)
{
    text = skip_spaces(text);
    return scan_number(&text, number) && *skip_spaces(text) == '\0';
}

bool percentage_parse(const char *text, double *fraction)
{
    text = skip_spaces(text);
    if (!scan_number(&text, fraction))
        return false;
    *fraction /= 100;
    text = skip_spaces(text);
    return scan_character(&text, '%') && *skip_spaces(text) == '\0';
}

/* Accepts SS or SS.fff, and rounds to the nearest millisecond. */
static bool scan_seconds(const char **cursor, int max_seconds, Millis *time)
{
    int seconds;
    if (!scan_digits(cursor, 2, 2, &seconds) || seconds > max_seconds)
        return false;
    *time = seconds * SECOND;
    if (!scan_character(cursor, '.') && !scan_character(cursor, ','))
        return true;
    const char *fraction_start = *cursor;
    int tenths_of_millis = 0;
    for (int digit_weight = 1000; g_ascii_isdigit(**cursor); digit_weight /= 10)
        tenths_of_millis += digit_weight * (*(*cursor)++ - '0');
    *time += (tenths_of_millis + 5) / 10;
    return *cursor > fraction_start;
}

/* Parses [D-]HH:MM:SS. Two fields are rejected, because 12:30 could be HH:MM or MM:SS. */
static bool parse_clock_duration(const char *text, double *millis)
{
    int days = 0, hours, minutes;
    Millis seconds;
    if (!scan_digits(&text, 1, 9, &hours))
        return false;
    if (scan_character(&text, '-')) {
        days = hours;
        if (!scan_digits(&text, 1, 2, &hours) || hours > 23)
            return false;
    }
    if (!scan_character(&text, ':') || !scan_digits(&text, 2, 2, &minutes) || minutes > 59 ||
        !scan_character(&text, ':') || !scan_seconds(&text, 59, &seconds))
        return false;
    *millis = (double)(days * DAY + hours * HOUR + minutes * MINUTE + seconds);
    return *skip_spaces(text) == '\0';
}

static bool scan_unit(const char **cursor, Millis *unit)
{
    static const struct {
        Millis duration;
        const char *names[6];
    } UNITS[] = {
        {SECOND, {"s", "sec", "secs", "second", "seconds"}},
        {MINUTE, {"m", "min", "mins", "minute", "minutes"}},
        {HOUR, {"h", "hr", "hrs", "hour", "hours"}},
        {DAY, {"d", "day", "days"}},
        {WEEK, {"w", "wk", "wks", "week", "weeks"}},
        {1, {"ms"}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(UNITS); i++)
        for (const char *const *name = UNITS[i].names; *name; name++)
            if (scan_keyword(cursor, *name)) {
                *unit = UNITS[i].duration;
                return true;
            }
    return false;
}

/* Parses "1h30m", or "2 days, 01:00:00" (the format of Python's timedelta). */
static bool parse_duration_with_units(const char *text, double *millis)
{
    *millis = 0;
    Millis previous_unit = NEVER;
    do {
        double amount;
        Millis unit;
        if (previous_unit >= DAY && parse_clock_duration(text, &amount)) {
            *millis += amount;
            return true;
        }
        if (!scan_number(&text, &amount) || amount < 0)
            return false;
        text = skip_spaces(text);
        if (!scan_unit(&text, &unit) || unit >= previous_unit)
            return false;
        *millis += amount * (double)unit;
        previous_unit = unit;
        text = skip_spaces(text + (*text == ','));
    } while (*text);
    return true;
}

bool duration_parse(const char *text, Millis *duration)
{
    double millis;
    if (number_parse(text, &millis))
        millis *= SECOND;
    else if (!parse_duration_with_units(skip_spaces(text), &millis))
        return false;
    if (millis < 0 || millis > (double)MAX_SIM_TIME)
        return false;
    *duration = llround(millis);
    return true;
}

/* Accepts YYYY-M-D, separated by `-`, `/` or `.`, and yields milliseconds since 1970-01-01.
 * GDate is not used, because it makes reading a trace with dates about 10% slower. */
static bool scan_date(const char **cursor, Millis *midnight)
{
    static const int DAYS_BEFORE_MONTH[] = {0,   31,  59,  90,  120, 151, 181,
                                            212, 243, 273, 304, 334, 365};
    constexpr int DAYS_FROM_YEAR_1_TO_1970 = 719162;
    int year, month, day;
    if (!scan_digits(cursor, 4, 4, &year))
        return false;
    char separator = **cursor;
    if (separator != '-' && separator != '/' && separator != '.')
        return false;
    ++*cursor;
    if (!scan_digits(cursor, 1, 2, &month) || !scan_character(cursor, separator) ||
        !scan_digits(cursor, 1, 2, &day) || year < 1 || month < 1 || month > 12 || day < 1)
        return false;
    bool is_leap_year = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (day >
        DAYS_BEFORE_MONTH[month] - DAYS_BEFORE_MONTH[month - 1] + (is_leap_year && month == 2))
        return false;
    int elapsed_years = year - 1;
    int leap_days =
        elapsed_years / 4 - elapsed_years / 100 + elapsed_years / 400 + (is_leap_year && month > 2);
    int days = elapsed_years * 365 + leap_days + DAYS_BEFORE_MONTH[month - 1] + day - 1;
    *midnight = (days - DAYS_FROM_YEAR_1_TO_1970) * DAY;
    return true;
}

/* Accepts H:MM, optionally followed by seconds and by AM or PM. */
static bool scan_time_of_day(const char **cursor, Millis *time)
{
    int hours, minutes;
    Millis seconds = 0;
    if (!scan_digits(cursor, 1, 2, &hours) || hours > 23 || !scan_character(cursor, ':') ||
        !scan_digits(cursor, 2, 2, &minutes) || minutes > 59)
        return false;
    if (scan_character(cursor, ':') && !scan_seconds(cursor, 60, &seconds))
        return false;
    *cursor = skip_spaces(*cursor);
    bool is_pm = **cursor && scan_keyword(cursor, "pm");
    if (is_pm || (**cursor && scan_keyword(cursor, "am"))) {
        if (hours < 1 || hours > 12)
            return false;
        hours = hours % 12 + 12 * is_pm;
    }
    *time = hours * HOUR + minutes * MINUTE + seconds;
    return true;
}

/* Accepts a sign followed by HH, HHMM, HH:MM or H:MM. A single digit H is valid only if
 * `is_after_zone_name`. */
static bool scan_signed_offset(const char **cursor, bool is_after_zone_name, Millis *offset)
{
    bool is_negative = scan_character(cursor, '-') || scan_keyword(cursor, "\u2212");
    if (!is_negative && !scan_character(cursor, '+'))
        return false;
    *cursor = skip_spaces(*cursor);
    int hours, minutes = 0,
               min_digits = is_after_zone_name || (**cursor && (*cursor)[1] == ':') ? 1 : 2;
    if (!scan_digits(cursor, min_digits, 2, &hours) || hours > 14)
        return false;
    if ((scan_character(cursor, ':') || g_ascii_isdigit(**cursor)) &&
        (!scan_digits(cursor, 2, 2, &minutes) || minutes > 59))
        return false;
    *offset = (is_negative ? -1 : 1) * (hours * HOUR + minutes * MINUTE);
    return true;
}

/* Parses Z, UTC or GMT, a signed offset, or both, as in UTC+2 (two hours east of Greenwich). A zone
 * name after a signed offset, as in "+0100 CET" or "GMT+0100 (Central European Time)", is ignored.
 */
static bool parse_utc_offset(const char *text, Millis *offset)
{
    bool has_zone_name =
        scan_keyword(&text, "z") || scan_keyword(&text, "utc") || scan_keyword(&text, "gmt");
    text = skip_spaces(text);
    *offset = 0;
    if (*text == '\0')
        return true;
    if (!scan_signed_offset(&text, has_zone_name, offset))
        return false;
    text = skip_spaces(text);
    size_t name_length = *text == '(' ? strcspn(text, ")") : strspn(text, G_CSET_A_2_Z);
    if (*text == '(' && text[name_length++] != ')')
        return false;
    return name_length != 1 && name_length != 2 && *skip_spaces(text + name_length) == '\0';
}

static Millis get_utc_offset_at_local_time(GTimeZone *zone, Millis local_time)
{
    gint64 seconds = local_time / SECOND;
    int interval = g_time_zone_find_interval(zone, G_TIME_TYPE_DAYLIGHT, seconds);
    /* A local time that daylight saving time skips takes the offset from before the transition. */
    if (interval < 0)
        interval = MAX(g_time_zone_adjust_time(zone, G_TIME_TYPE_DAYLIGHT, &seconds) - 1, 0);
    return g_time_zone_get_offset(zone, interval) * SECOND;
}

bool date_parse(const char *text, GTimeZone *zone, Millis *unix_time)
{
    Millis midnight, time_of_day = 0, offset;
    text = skip_spaces(text);
    if (!scan_date(&text, &midnight) || g_ascii_isdigit(*text))
        return false;
    bool has_time_separator = scan_character(&text, 'T') || scan_character(&text, 't');
    text = skip_spaces(text);
    if ((has_time_separator || *text) && !scan_time_of_day(&text, &time_of_day))
        return false;
    text = skip_spaces(text);
    if (*text == '\0')
        offset = get_utc_offset_at_local_time(zone, midnight + time_of_day);
    else if (!parse_utc_offset(text, &offset))
        return false;
    *unix_time = midnight + time_of_day - offset;
    return true;
}

ShortString format_duration(double seconds)
{
    static const struct {
        const char *name;
        double seconds, upper_bound;
    } UNITS[] = {{"s", 1, 59.95}, {"min", 60, 59.95}, {"h", 3600, 47.95}, {"d", 86400, INFINITY}};
    ShortString result = {"-"};
    for (size_t i = 0; i < G_N_ELEMENTS(UNITS); i++) {
        double amount = seconds / UNITS[i].seconds;
        if (fabs(amount) < UNITS[i].upper_bound) {
            double scale = fabs(amount) < 1 ? 1000 : fabs(amount) < 100 ? 10 : 1;
            g_snprintf(result.text, sizeof result.text, "%g %s", round(amount * scale) / scale,
                       UNITS[i].name);
            break;
        }
    }
    return result;
}

ShortString serialize_duration(Millis duration)
{
    static const struct {
        Millis duration;
        const char *name;
    } UNITS[] = {{DAY, "d"}, {HOUR, "h"}, {MINUTE, "m"}, {SECOND, "s"}, {1, "ms"}};
    ShortString result = {"0"};
    bool uses_only_seconds = duration % MINUTE && duration < 10 * MINUTE;
    size_t length = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(UNITS); i++)
        if (duration >= UNITS[i].duration && !(uses_only_seconds && UNITS[i].duration > SECOND)) {
            length += g_snprintf(result.text + length, sizeof result.text - length, "%d%s",
                                 (int)(duration / UNITS[i].duration), UNITS[i].name);
            duration %= UNITS[i].duration;
        }
    return result;
}

ShortString format_integer(int64_t value)
{
    ShortString result;
    g_snprintf(result.text, sizeof result.text, "%" G_GINT64_FORMAT, value);
    return result;
}

ShortString format_count(int64_t count)
{
    char digits[24];
    int digits_length = g_snprintf(digits, sizeof digits, "%" PRId64, count);
    ShortString result = {};
    char *cursor = result.text;
    for (int i = 0; i < digits_length; i++) {
        if (i > 0 && digits[i - 1] != '-' && (digits_length - i) % 3 == 0)
            *cursor++ = ',';
        *cursor++ = digits[i];
    }
    return result;
}

ShortString format_date(Millis unix_time)
{
    int millis = (int)((unix_time % SECOND + SECOND) % SECOND);
    time_t seconds = (unix_time - millis) / SECOND;
    struct tm date_fields;
    gmtime_r(&seconds, &date_fields);
    ShortString result;
    size_t length = strftime(result.text, sizeof result.text, "%04Y-%m-%dT%H:%M:%S", &date_fields);
    g_snprintf(result.text + length, sizeof result.text - length, millis ? ".%03dZ" : "Z", millis);
    return result;
}
