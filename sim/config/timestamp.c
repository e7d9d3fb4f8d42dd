#include "sim/config/timestamp.h"

#include "sim/trace/reader/dates.h"
#include "sim/util/pattern.h"
#include "sim/util/units.h"

GTimeZone *timezone_parse(const char *text)
{
    /* GLib also accepts a path, and interprets "UTC+2" as in POSIX: two hours west of Greenwich. */
    static const char NAME_OR_OFFSET[] = "^([A-Za-z_]+(/[\\w+-]+)*|[+-][0-9:]+)$";
    GTimeZone *zone =
        pattern_matches(NAME_OR_OFFSET, text, 0) ? g_time_zone_new_identifier(text) : nullptr;
    if (zone || !*text)
        return zone;
    /* The Unix time of this local date is the negated UTC offset. */
    g_autofree char *local_epoch = g_strconcat("1970-01-01 00:00 ", text, nullptr);
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    Millis unix_time;
    return date_parse(local_epoch, utc, &unix_time)
               ? g_time_zone_new_offset((int32_t)(-unix_time / SECOND))
               : nullptr;
}

/* A number is a Unix time only if the resulting date is at most a year before `calendar.epoch`.
 * Any other number is a duration in seconds. */
static bool parse_date(const char *text, Calendar calendar, Millis *unix_time)
{
    double number;
    bool is_number = number_parse(text, &number);
    DateStyle style = is_number ? infer_numeric_date_style(number) : DATES_UNDETERMINED;
    return cell_parse_date(text, calendar.zone, &style, unix_time) &&
           (!is_number || (calendar.epoch != UNSET && *unix_time >= calendar.epoch - 365 * DAY));
}

bool config_read_timestamp(const ConfigNode *value, Calendar calendar, Millis *timestamp,
                           Error *error)
{
    Millis unix_time;
    if (!value->text)
        return set_input_error(error, value->location, "%s must be a single duration or date",
                               value->key);
    if (!parse_date(value->text, calendar, &unix_time))
        return duration_parse(value->text, timestamp) ||
               set_input_error(
                   error, value->location,
                   "%s must be a duration such as 3d or a date such as 2025-03-31 08:00, not '%s'",
                   value->key, value->text);
    if (calendar.epoch == UNSET)
        return set_input_error(
            error, value->location,
            "%s is a date, but the trace has no dates; use a duration such as 3d", value->key);
    *timestamp = unix_time - calendar.epoch;
    return *timestamp <= MAX_SIM_TIME ||
           set_input_error(error, value->location,
                           "%s is more than 100 years after the start of the trace", value->key);
}
