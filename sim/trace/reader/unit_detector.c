#include "sim/trace/reader/unit_detector.h"

#include <math.h>

/* The minimum number of rows that are examined. In a sorted file, placeholders such as 0 precede
 * all dates. */
constexpr int MIN_EXAMINED_ROWS = 1000;
/* The Unix times that are detected among seconds: the years 2000 to 2039. */
constexpr double MIN_RECENT_UNIX_TIME = 946'684'800;
constexpr double MAX_RECENT_UNIX_TIME = 2'208'988'800;
/* The spreadsheet serial dates of the years 2000 to 2049. */
constexpr double MIN_SERIAL_DATE = 36526;
constexpr double MAX_SERIAL_DATE = 54789;
/* The maximum range of the serial dates in a file with outliers: 10 years. Seconds that start near
 * 0 have a wider range. */
constexpr double MAX_SERIAL_DATE_RANGE = 3653;
/* Among durations in days, a larger value is an outlier. */
constexpr double MAX_DURATION_DAYS = 60;
/* The maximum value of a single outlier that is tolerated in a file of any row count. */
constexpr double MAX_OUTLIER_DURATION_DAYS = 366;
/* The number of decimals with which a fraction of a day resolves a tenth of a second. */
constexpr int MIN_PRECISE_DECIMALS = 6;

static bool is_compact_date(double number)
{
    return number >= 1990'00'00 && number < 2100'00'00 && number == floor(number) &&
           g_date_valid_dmy((int)number % 100, (int)number / 100 % 100, (int)number / 10000);
}

static void add_submit_time(UnitDetector *detector, const TraceRow *row)
{
    const char *text = row->cells[COLUMN_SUBMIT];
    double number;
    if (row->time_style != TIMES_IN_SECONDS || row->is_date_style_specified ||
        !row_try_parse_number(row, text, &number)) {
        detector->excludes_dates = true;
        return;
    }
    detector->max_seconds = MAX(detector->max_seconds, number);
    if (number >= MIN_RECENT_UNIX_TIME && number < MAX_RECENT_UNIX_TIME) {
        cell_occurrence_record(&detector->first_unix_time, row, text);
    } else if (is_compact_date(number)) {
        cell_occurrence_record(&detector->first_compact_date, row, text);
        detector->compact_date_count++;
    } else if (number >= MIN_SERIAL_DATE && number <= MAX_SERIAL_DATE) {
        cell_occurrence_record(&detector->first_serial_date, row, text);
        detector->min_serial_date =
            detector->serial_date_count ? MIN(detector->min_serial_date, number) : number;
        detector->max_serial_date = MAX(detector->max_serial_date, number);
        detector->has_partial_minute |= fmod(number, 60) != 0;
        detector->has_time_of_day |= number != floor(number);
        detector->serial_date_count++;
    }
}

static void add_duration(UnitDetector *detector, const TraceRow *row)
{
    const char *text = row->cells[COLUMN_DURATION];
    double days = 0;
    detector->excludes_day_durations |= row->duration_unit || !row_has_cell(row, COLUMN_DURATION) ||
                                        !row_try_parse_number(row, text, &days);
    detector->max_duration = MAX(detector->max_duration, days);
    if (detector->excludes_day_durations || days > MAX_DURATION_DAYS)
        return;
    detector->day_duration_count++;
    detector->subsecond_duration_count += days < 1;
    const char *separator = days == floor(days) ? nullptr : strpbrk(text, ".,");
    if (!separator)
        return;
    cell_occurrence_record(&detector->first_fractional_duration, row, text);
    int decimal_count = (int)strspn(separator + 1, G_CSET_DIGITS);
    double seconds = days * to_seconds(DAY),
           tolerance = to_seconds(DAY) * MAX(pow(10, -decimal_count), 1e-9);
    detector->has_precise_duration |= decimal_count >= MIN_PRECISE_DECIMALS;
    detector->has_partial_second |= fabs(seconds - round(seconds)) > tolerance;
}

/* Whether `match_count` is at least two thirds of the rows. */
static bool is_majority(const UnitDetector *detector, int64_t match_count)
{
    return match_count > 0 && 3 * match_count >= 2 * detector->row_count;
}

/* Whether `match_count` is at least 98% of the rows. */
static bool has_few_outliers(const UnitDetector *detector, int64_t match_count)
{
    return 50 * match_count >= 49 * detector->row_count;
}

void unit_detector_add_row(UnitDetector *detector, const TraceRow *row)
{
    add_submit_time(detector, row);
    add_duration(detector, row);
    detector->is_complete = ++detector->row_count >= MIN_EXAMINED_ROWS &&
                            !is_majority(detector, detector->serial_date_count) &&
                            !is_majority(detector, detector->compact_date_count) &&
                            !is_majority(detector, detector->day_duration_count);
}

static bool may_have_serial_dates(const UnitDetector *detector)
{
    return !detector->excludes_dates && detector->has_partial_minute &&
           is_majority(detector, detector->serial_date_count) &&
           (has_few_outliers(detector, detector->serial_date_count) ||
            (detector->has_time_of_day &&
             detector->max_serial_date - detector->min_serial_date <= MAX_SERIAL_DATE_RANGE));
}

/* Short fractional durations are common in synthetic traces, whose times are seconds. Such a trace
 * is ambiguous only if its durations are whole seconds when interpreted as days, or if its jobs
 * last under a second and arrive minutes apart. */
static bool may_have_day_durations(const UnitDetector *detector, const TraceRow *row)
{
    if (detector->excludes_day_durations || !detector->first_fractional_duration.line_number ||
        !is_majority(detector, detector->day_duration_count))
        return false;
    if (detector->has_precise_duration && !detector->has_partial_second)
        return true;
    if (row->time_style == TIMES_AS_DATES)
        return has_few_outliers(detector, detector->day_duration_count) ||
               (detector->day_duration_count == detector->row_count - 1 &&
                detector->max_duration <= MAX_OUTLIER_DURATION_DAYS);
    return has_few_outliers(detector, detector->subsecond_duration_count) &&
           detector->max_seconds >= 60 * (double)detector->row_count;
}

static bool reject_cell(const TraceRow *row, TraceColumn column, const CellOccurrence *occurrence,
                        const char *cause, Error *error)
{
    return set_input_error(error, (FileLocation){row->location.file, occurrence->line_number},
                           "%s '%s' is ambiguous: %s", row_get_column_name(row, column),
                           occurrence->cell_text.text, cause);
}

bool unit_detector_check_file(const UnitDetector *detector, const TraceRow *row, Error *error)
{
    if (detector->first_unix_time.line_number)
        return reject_cell(row, COLUMN_SUBMIT, &detector->first_unix_time,
                           "it may be a Unix time, unlike the first time; set `dates: unix` or "
                           "`dates: seconds`",
                           error);
    if (may_have_serial_dates(detector))
        return reject_cell(row, COLUMN_SUBMIT, &detector->first_serial_date,
                           "the times may be spreadsheet serial dates; set `dates: spreadsheet` or "
                           "`dates: seconds`",
                           error);
    if (!detector->excludes_dates && is_majority(detector, detector->compact_date_count))
        return reject_cell(
            row, COLUMN_SUBMIT, &detector->first_compact_date,
            "the times may be YYYYMMDD dates; set `dates: compact` or `dates: seconds`", error);
    return !may_have_day_durations(detector, row) ||
           reject_cell(row, COLUMN_DURATION, &detector->first_fractional_duration,
                       "the durations may be fractions of a day; set the unit with "
                       "`duration_unit: days`, `hours`, `minutes` or `seconds`",
                       error);
}
