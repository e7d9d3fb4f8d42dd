/* The header comments of a Standard Workload Format log that define its calendar. */
#pragma once

#include "sim/util/sim_time.h"

#include <stdint.h>

/* Zeroed memory means that the file has no such comments. */
typedef struct {
    Millis start_time;    /* UnixStartTime: the Unix time of the log's time 0, or 0 if absent */
    const char *timezone; /* interned: the identifier of TimeZoneString or TimeZone, or nullptr */
} SwfHeader;

/* Parses the comment lines at the start of `prefix`, which may be the start of any text file. */
SwfHeader swf_header_parse(const char *prefix);
