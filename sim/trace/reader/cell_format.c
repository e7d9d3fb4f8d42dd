#include "sim/trace/reader/cell_format.h"

const char *const DECIMAL_SEPARATOR_NAMES[] = {"point", "comma", nullptr};
const char *const DURATION_UNIT_NAMES[] = {"ms", "seconds", "minutes", "hours", "days", nullptr};

TraceRow cell_format_make_row(CellFormat format, GTimeZone *timezone)
{
    /* Indexed like DURATION_UNIT_NAMES. */
    static const Millis DURATION_UNITS[] = {1, SECOND, MINUTE, HOUR, DAY};
    return (TraceRow){
        .timezone = timezone,
        .has_decimal_comma = format.decimal == DECIMAL_COMMA,
        .is_decimal_specified = format.decimal != DECIMAL_UNSPECIFIED,
        .date_style = format.dates == NONE ? DATES_UNDETERMINED : DATES_DAY_FIRST + format.dates,
        .is_date_style_specified = format.dates != NONE,
        .duration_unit = format.duration_unit == NONE ? 0 : DURATION_UNITS[format.duration_unit],
    };
}
