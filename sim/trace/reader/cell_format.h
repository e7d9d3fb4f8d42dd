/* The settings that specify how a file writes dates, numbers and durations. */
#pragma once

#include "sim/config/settings.h"
#include "sim/trace/reader/trace_row.h"

typedef enum { DECIMAL_UNSPECIFIED = NONE, DECIMAL_POINT, DECIMAL_COMMA } DecimalSeparator;

typedef struct {
    int dates; /* an index in DATE_STYLE_NAMES, or NONE */
    DecimalSeparator decimal;
    int duration_unit; /* an index in DURATION_UNIT_NAMES, or NONE */
} CellFormat;

constexpr CellFormat UNSPECIFIED_CELL_FORMAT = {NONE, DECIMAL_UNSPECIFIED, NONE};

extern const char *const DECIMAL_SEPARATOR_NAMES[], *const DURATION_UNIT_NAMES[];

/* The `dates` and `decimal` entries of the setting table of `Struct`, which has a CellFormat field
 * named `cell_format`. */
#define CELL_FORMAT_SETTINGS(Struct)                                                               \
    {"dates", SETTING_CHOICE, offsetof(Struct, cell_format.dates),                                 \
     .help = "date format, if it is ambiguous", .choices = DATE_STYLE_NAMES},                      \
    {                                                                                              \
        "decimal", SETTING_CHOICE, offsetof(Struct, cell_format.decimal),                          \
            .help = "decimal separator, if it is ambiguous", .choices = DECIMAL_SEPARATOR_NAMES    \
    }

/* Returns the initial TraceRow of a source. `timezone` applies to dates without a UTC offset. */
TraceRow cell_format_make_row(CellFormat format, GTimeZone *timezone);
