/* Detects a file whose unitless numbers were parsed as seconds, but may be dates or fractions of a
 * day. A single cell is inconclusive, so a file is rejected only if most of its rows are ambiguous.
 */
#pragma once

#include "sim/trace/reader/decimal_detector.h"

/* Zeroed memory is the initial state. */
typedef struct {
    bool is_complete; /* the examined rows show that the file is unambiguous */
    int64_t row_count;

    CellOccurrence first_unix_time; /* among times that are otherwise parsed as seconds */
    CellOccurrence first_serial_date, first_compact_date;
    int64_t serial_date_count, compact_date_count;
    double min_serial_date, max_serial_date;
    bool excludes_dates;     /* some time is not a unitless number of seconds */
    bool has_time_of_day;    /* some serial date is not an integer */
    bool has_partial_minute; /* some serial date is not a multiple of 60 */
    double max_seconds;      /* the maximum unitless time */

    CellOccurrence first_fractional_duration;
    bool excludes_day_durations; /* some duration is not a unitless number */
    int64_t day_duration_count, subsecond_duration_count;
    double max_duration;
    /* Interpreted as days, some duration has enough decimals to resolve seconds; some duration is
     * not a whole number of seconds. */
    bool has_precise_duration, has_partial_second;
} UnitDetector;

/* Examines the cells of COLUMN_SUBMIT and COLUMN_DURATION in `row`, which was parsed successfully.
 * The call may be omitted once `detector->is_complete` is set. */
void unit_detector_add_row(UnitDetector *detector, const TraceRow *row);

/* Fails if the rows were ambiguous, with an error that names the setting to specify. `row` supplies
 * the file's name and format. */
[[nodiscard]] bool unit_detector_check_file(const UnitDetector *detector, const TraceRow *row,
                                            Error *error);
