/* Each date is rewritten with the year first, and date_parse then validates and converts it. */
#include "sim/trace/reader/dates.h"

#include "sim/trace/reader/cells.h"
#include "sim/util/units.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Spreadsheet serial dates count days from 30 December 1899. */
constexpr int UNIX_EPOCH_SERIAL_DATE = 25569;
/* The upper bound of a numeric date: about the year 2400. */
constexpr Millis MAX_NUMERIC_DATE = 430 * (365 * DAY);

/* The range of inferred Unix times, in seconds: the years 1990 to 2099. */
constexpr double MIN_INFERRED_UNIX_TIME = 631'152'000;
constexpr double MAX_INFERRED_UNIX_TIME = 4'102'444'800;

const char *const DATE_STYLE_NAMES[] = {"day-first", "month-first", "unix",    "unix-ms", "unix-us",
                                        "unix-ns",   "spreadsheet", "compact", "seconds", nullptr};

/* Indexed by DateStyle. */
static const double UNIX_TICKS_PER_SECOND[] = {
    [DATES_UNIX] = 1, [DATES_UNIX_MS] = 1e3, [DATES_UNIX_US] = 1e6, [DATES_UNIX_NS] = 1e9};

static const char *const MONTH_NAMES[] = {"january",  "february", "march",  "april",     "may",
                                          "june",     "july",     "august", "september", "october",
                                          "november", "december", nullptr};
static const char *const WEEKDAY_NAMES[] = {"monday", "tuesday",  "wednesday", "thursday",
                                            "friday", "saturday", "sunday",    nullptr};

/* The day, month or year of a date: a number or a month name. */
typedef struct {
    int value;
    int digit_count; /* 0 for a month name */
    char separator;  /* the character that follows it */
} DateComponent;

typedef struct {
    DateComponent first_component, second_component, year;
    const char *time_text;
    int time_length;
} DateFields;

/* Consumes one of `names`, or a prefix of it of at least three letters. Returns its 1-based index,
 * or 0 if none matches. */
static int scan_name(const char **cursor, const char *const *names)
{
    size_t length = 0;
    while (g_ascii_isalpha((*cursor)[length]))
        length++;
    for (int i = 0; length >= 3 && names[i]; i++)
        if (g_ascii_strncasecmp(*cursor, names[i], length) == 0) {
            *cursor += length;
            return i + 1;
        }
    return 0;
}

static bool scan_component(const char **cursor, DateComponent *component)
{
    *component = (DateComponent){.value = scan_name(cursor, MONTH_NAMES)};
    if (component->value == 0)
        for (; component->digit_count < 5 && g_ascii_isdigit(**cursor); component->digit_count++)
            component->value = component->value * 10 + (*(*cursor)++ - '0');
    component->separator = **cursor;
    *cursor += strspn(*cursor, "/.-, ");
    return component->value > 0 || component->digit_count == 2;
}

static bool scan_date_fields(const char *text, DateFields *fields)
{
    if (scan_name(&text, WEEKDAY_NAMES))
        text += strspn(text, "., ");
    if (!scan_component(&text, &fields->first_component) ||
        !scan_component(&text, &fields->second_component))
        return false;
    /* "Wed Mar  4 15:00:00 UTC 2026" has the time before the year. */
    const char *last_space = strrchr(text, ' ');
    bool is_year_last = last_space && text[strspn(text, G_CSET_DIGITS)] == ':';
    const char *cursor = is_year_last ? last_space + 1 : text;
    if (!scan_component(&cursor, &fields->year) || (is_year_last && *cursor))
        return false;
    fields->time_text = is_year_last ? text : cursor;
    fields->time_length = (int)(is_year_last ? (size_t)(last_space - text) : strlen(cursor));
    return fields->year.digit_count == 4 || fields->year.digit_count == 2;
}

static bool convert_fields_in_order(const DateFields *fields, DateStyle date_order, GTimeZone *zone,
                                    Millis *unix_time)
{
    DateComponent day =
        date_order == DATES_DAY_FIRST ? fields->first_component : fields->second_component;
    DateComponent month =
        date_order == DATES_DAY_FIRST ? fields->second_component : fields->first_component;
    int year = fields->year.value;
    /* Two-digit years are 1969 to 2068, as in POSIX. */
    if (fields->year.digit_count == 2)
        year += year < 69 ? 2000 : 1900;
    char text[96];
    return day.digit_count > 0 &&
           snprintf(text, sizeof text, "%04d-%d-%d %.*s", year, month.value, day.value,
                    fields->time_length, fields->time_text) < (int)sizeof text &&
           date_parse(text, zone, unix_time);
}

static bool convert_date_fields(const DateFields *fields, GTimeZone *zone, DateStyle *style,
                                Millis *unix_time)
{
    if (!fields->first_component.digit_count || !fields->second_component.digit_count)
        return convert_fields_in_order(
            fields, fields->first_component.digit_count ? DATES_DAY_FIRST : DATES_MONTH_FIRST, zone,
            unix_time);
    if (*style == DATES_DAY_FIRST || *style == DATES_MONTH_FIRST)
        return convert_fields_in_order(fields, *style, zone, unix_time);
    /* With a two-digit year, as in 26/03/04, the year could also be the first component. */
    if (fields->year.digit_count == 2)
        return false;
    /* Dates that are separated by dots are always day-first. */
    bool is_valid_day_first = convert_fields_in_order(fields, DATES_DAY_FIRST, zone, unix_time);
    bool is_valid_month_first = fields->first_component.separator != '.' &&
                                convert_fields_in_order(fields, DATES_MONTH_FIRST, zone, unix_time);
    if (is_valid_day_first == is_valid_month_first)
        return is_valid_day_first &&
               fields->first_component.value == fields->second_component.value;
    *style = is_valid_day_first ? DATES_DAY_FIRST : DATES_MONTH_FIRST;
    return true;
}

/* Parses YYYYMMDD with an optional time of day, as in 20260304150000 or 20260304T1500Z. */
static bool parse_compact_date(const char *text, GTimeZone *zone, Millis *unix_time)
{
    if (strspn(text, G_CSET_DIGITS) < 8)
        return false;
    const char *time_text = text + 8 + (text[8] && strchr("T_- ", text[8]));
    size_t digit_count = strspn(time_text, G_CSET_DIGITS);
    char time_digits[] = "000000", iso_text[96];
    int length;
    if (time_text[digit_count] == ':' && digit_count <= 2) {
        length = snprintf(iso_text, sizeof iso_text, "%.4s-%.2s-%.2s %s", text, text + 4, text + 6,
                          time_text);
    } else {
        if (digit_count % 2 != 0 || digit_count > 6 ||
            (digit_count < 6 && time_text[digit_count] == '.'))
            return false;
        memcpy(time_digits, time_text, digit_count);
        length = snprintf(iso_text, sizeof iso_text, "%.4s-%.2s-%.2s %.2s:%.2s:%.2s%s", text,
                          text + 4, text + 6, time_digits, time_digits + 2, time_digits + 4,
                          time_text + digit_count);
    }
    return length < (int)sizeof iso_text && date_parse(iso_text, zone, unix_time);
}

DateStyle infer_numeric_date_style(double number)
{
    for (DateStyle style = DATES_UNIX; style <= DATES_UNIX_NS; style++)
        if (number >= MIN_INFERRED_UNIX_TIME * UNIX_TICKS_PER_SECOND[style] &&
            number < MAX_INFERRED_UNIX_TIME * UNIX_TICKS_PER_SECOND[style])
            return style;
    bool is_compact =
        (number >= 1970e8 && number < 2100e8) || (number >= 1970e10 && number < 2100e10);
    return is_compact ? DATES_COMPACT : DATES_UNDETERMINED;
}

static bool parse_numeric_date(const char *text, GTimeZone *zone, DateStyle style,
                               Millis *unix_time)
{
    double value;
    if (style == DATES_COMPACT)
        return parse_compact_date(text, zone, unix_time);
    if (!cell_parse_number(text, false, &value) && !cell_parse_number(text, true, &value))
        return false;
    double millis = style == DATES_SPREADSHEET
                        ? round((value - UNIX_EPOCH_SERIAL_DATE) * to_seconds(DAY)) * SECOND
                        : value * (SECOND / UNIX_TICKS_PER_SECOND[style]);
    if (millis < 0 || millis > MAX_NUMERIC_DATE)
        return false;
    *unix_time = llround(millis);
    if (style != DATES_SPREADSHEET)
        return true;
    /* A serial date is in local time, so reinterpret it in `zone`. */
    ShortString local_time = format_date(*unix_time);
    *strchr(local_time.text, 'Z') = '\0';
    return date_parse(local_time.text, zone, unix_time);
}

bool cell_parse_date(const char *text, GTimeZone *zone, DateStyle *style, Millis *unix_time)
{
    DateFields fields;
    if (is_numeric_date_style(*style))
        return parse_numeric_date(text, zone, *style, unix_time) ||
               date_parse(text, zone, unix_time);
    if (date_parse(text, zone, unix_time))
        return true;
    if (scan_date_fields(text, &fields) && convert_date_fields(&fields, zone, style, unix_time))
        return true;
    bool is_integer = !text[strspn(text, G_CSET_DIGITS)];
    return !is_integer && parse_compact_date(text, zone, unix_time);
}

bool cell_date_is_ambiguous(const char *text, GTimeZone *zone)
{
    DateFields fields;
    Millis unix_time;
    return scan_date_fields(text, &fields) &&
           (convert_fields_in_order(&fields, DATES_DAY_FIRST, zone, &unix_time) ||
            convert_fields_in_order(&fields, DATES_MONTH_FIRST, zone, &unix_time));
}
