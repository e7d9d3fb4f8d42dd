#include "sim/trace/reader/swf_header.h"

#include "sim/config/timestamp.h"
#include "sim/trace/reader/dates.h"
#include "sim/util/units.h"

#include <math.h>
#include <string.h>

/* Returns the value of the comment "; <key>: <value>" in `comments`, or "". Free the result with
 * g_free. */
static char *find_comment_value(const char *comments, const char *key)
{
    g_autofree char *pattern = g_strdup_printf("(?i);\\h*%s\\h*:\\h*(\\S+)", key);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    return g_regex_match(regex, comments, 0, &match) ? g_match_info_fetch(match, 1) : g_strdup("");
}

/* The deprecated TimeZone comment, an offset in seconds, ignores daylight saving time. It is used
 * only if TimeZoneString is absent or names a zone that is not installed. */
static const char *find_timezone(const char *comments)
{
    g_autofree char *name = find_comment_value(comments, "TimeZoneString"),
                    *offset_text = find_comment_value(comments, "TimeZone");
    g_autoptr(GTimeZone) zone = timezone_parse(name);
    double offset_seconds;
    if (!zone && number_parse(offset_text, &offset_seconds) &&
        fabs(offset_seconds) < to_seconds(DAY))
        zone = g_time_zone_new_offset((int32_t)offset_seconds);
    return zone ? g_intern_string(g_time_zone_get_identifier(zone)) : nullptr;
}

SwfHeader swf_header_parse(const char *prefix)
{
    const char *end = prefix;
    while (*(end += strspn(end, " \t\r\n")) == ';')
        end += strcspn(end, "\r\n");
    SwfHeader header = {};
    if (end == prefix)
        return header;
    g_autofree char *comments = g_strndup(prefix, end - prefix),
                    *start_text = find_comment_value(comments, "UnixStartTime");
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    if (cell_parse_date(start_text, utc, &(DateStyle){DATES_UNIX}, &header.start_time))
        header.timezone = find_timezone(comments);
    return header;
}
