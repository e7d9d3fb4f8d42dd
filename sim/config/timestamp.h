/* Parses the timestamps and time zones in settings. */
#pragma once

#include "sim/config/tree/config_node.h"
#include "sim/util/calendar.h"

/* Parses an IANA name, or a UTC offset such as +02:00, UTC+2 or GMT-5:30. Returns nullptr if `text`
 * is invalid. The result's identifier is an IANA name or a plain offset. */
GTimeZone *timezone_parse(const char *text);

/* Parses the scalar `value`, a duration since time 0 or a date, into a simulated time. A date
 * before `calendar.epoch` yields a negative `*timestamp`. */
[[nodiscard]] bool config_read_timestamp(const ConfigNode *value, Calendar calendar,
                                         Millis *timestamp, Error *error);
