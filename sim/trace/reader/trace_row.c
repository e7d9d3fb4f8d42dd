#include "sim/trace/reader/trace_row.h"

#include "sim/util/pattern.h"

#include <math.h>

/* These limits are macros, because error messages stringify them. */
#define MAX_NAME_LENGTH 1000
#define MAX_NAME_COUNT 1000000
constexpr int MAX_EXCERPT_LENGTH = 60;

static char *make_excerpt(const char *text)
{
    g_autofree char *valid_text = g_utf8_make_valid(text, -1);
    return g_utf8_substring(valid_text, 0, MIN(g_utf8_strlen(valid_text, -1), MAX_EXCERPT_LENGTH));
}

/* Returns text such as " (column 4, num_gpus)", or "" if the row is not from a CSV file. */
static char *format_column_suffix(const TraceRow *row, TraceColumn column)
{
    if (!row->header)
        return g_strdup("");
    int32_t index = row->header_indices[column];
    g_autofree char *header = make_excerpt(row->header[index]);
    bool includes_header = g_ascii_strcasecmp(header, row_get_column_name(row, column)) != 0 &&
                           !g_ascii_isdigit(*header);
    return g_strdup_printf(" (column %d%s%s)", index + 1, includes_header ? ", " : "",
                           includes_header ? header : "");
}

bool row_reject_cell(TraceRow *row, TraceColumn column, const char *cause)
{
    g_autofree char *excerpt = make_excerpt(row->cells[column]),
                    *suffix = format_column_suffix(row, column);
    row->skip_kind = SKIP_BAD_CELL + (int)column;
    return set_input_error(row->error, row->location, "%s '%s' %s%s",
                           row_get_column_name(row, column), excerpt, cause, suffix);
}

/* Like row_reject_cell, but the row cannot be skipped. The error applies to the whole file, and
 * skipping would bias the trace by dropping a non-random subset of the jobs. */
static bool reject_file(TraceRow *row, TraceColumn column, const char *cause)
{
    row_reject_cell(row, column, cause);
    row->skip_kind = NONE;
    return false;
}

static bool reject_number(TraceRow *row, TraceColumn column, const char *cause)
{
    char ungrouped_text[MAX_NUMBER_LENGTH];
    const char *text = row->cells[column];
    if (row->is_decimal_specified || !cell_may_group_thousands(text, row->has_decimal_comma) ||
        cell_strip_group_separators(text, false, ungrouped_text) ||
        !cell_strip_group_separators(text, true, ungrouped_text))
        return row_reject_cell(row, column, cause);
    return reject_file(row, column,
                       "is ambiguous, because it may contain a thousands separator; specify the "
                       "decimal separator with `decimal: point` or `decimal: comma`");
}

bool row_try_parse_number(const TraceRow *row, const char *text, double *number)
{
    char ungrouped_text[MAX_NUMBER_LENGTH];
    return cell_parse_number(text, row->has_decimal_comma, number) ||
           (cell_strip_group_separators(text, row->is_decimal_specified, ungrouped_text) &&
            cell_parse_number(ungrouped_text, false, number));
}

bool row_parse_number_slow(TraceRow *row, TraceColumn column, double min, double max, double *value)
{
    if (row_try_parse_number(row, row->cells[column], value) && *value >= min && *value <= max)
        return true;
    g_autofree char *cause = g_strdup_printf("is not a number from %.0f to %.0f", min, max);
    return reject_number(row, column, cause);
}

/* `unit` applies if `text` is a unitless number. */
static bool parse_duration_in_unit(const TraceRow *row, const char *text, Millis unit,
                                   Millis *duration)
{
    double number;
    if (!row_try_parse_number(row, text, &number))
        return cell_parse_duration(text, row->has_decimal_comma, duration);
    /* Spreadsheets round a fraction of a day, which represents whole seconds. */
    double millis = unit == DAY ? round(number * to_seconds(DAY)) * SECOND : number * (double)unit;
    if (millis < 0 || millis > MAX_SIM_TIME)
        return false;
    *duration = llround(millis);
    return true;
}

bool row_parse_duration_slow(TraceRow *row, TraceColumn column, Millis *duration)
{
    return parse_duration_in_unit(row, row->cells[column],
                                  row->duration_unit ? row->duration_unit : SECOND, duration) ||
           reject_number(row, column,
                         "is not a duration from 0 to 100 years, such as 90, 5m or 01:30:00");
}

static bool reject_timestamp(TraceRow *row, TraceColumn column)
{
    static const char *const CAUSES[] = {
        [TIMES_UNDETERMINED] = "is neither seconds (0 to 100 years) nor a date such as "
                               "2026-03-04 15:00:00",
        [TIMES_IN_SECONDS] = "is not in seconds (0 to 100 years), unlike the preceding times",
        [TIMES_AS_DATES] = "is not a date in the format of the preceding times",
    };
    const char *text = row->cells[column];
    DateStyle style = DATES_UNDETERMINED;
    Millis unix_time;
    /* Fatal, so that one early number does not cause every later date to be skipped. */
    if (row->time_style == TIMES_IN_SECONDS &&
        (cell_parse_date(text, row->timezone, &style, &unix_time) ||
         cell_date_is_ambiguous(text, row->timezone)))
        return reject_file(row, column, "is a date, but the preceding times are in seconds");
    if (row->date_style == DATES_UNDETERMINED && cell_date_is_ambiguous(text, row->timezone))
        return reject_file(
            row, column,
            "is ambiguous; specify the date order with `dates: day-first` or `dates: month-first`");
    if (pattern_matches("\\d:\\d\\d.* (?!UTC|GMT)[A-Z]{3,4}$", text, 0))
        return reject_file(row, column,
                           "has an ambiguous time zone abbreviation; use an offset such as -05:00, "
                           "or remove the abbreviation and set `timezone`");
    if (row->date_style != DATES_UNDETERMINED && row->date_style != DATES_SECONDS) {
        g_autofree char *cause =
            g_strdup_printf("is not a date in the file's format (%s)",
                            DATE_STYLE_NAMES[row->date_style - DATES_DAY_FIRST]);
        /* If the date is valid in the other order, the earlier dates may have been misread. */
        bool is_valid_if_swapped =
            !is_numeric_date_style(row->date_style) && cell_date_is_ambiguous(text, row->timezone);
        return (is_valid_if_swapped ? reject_file : row_reject_cell)(row, column, cause);
    }
    return reject_number(row, column, CAUSES[row->time_style]);
}

/* Sets `date_style` if the source's first time is a numeric date. The submit time is preferred to
 * the cell of `column`, which may be 0 for a missing value. */
static bool infer_numeric_style(TraceRow *row, TraceColumn column)
{
    column = row_has_cell(row, COLUMN_SUBMIT) ? COLUMN_SUBMIT : column;
    const char *text = row->cells[column];
    double number;
    if (!row_try_parse_number(row, text, &number))
        return true;
    row->date_style = infer_numeric_date_style(number);
    row->is_numeric_style_inferred = row->date_style != DATES_UNDETERMINED;
    if (row->is_numeric_style_inferred && pattern_matches("^\\d[.,]\\d{1,5}E\\+\\d\\d$", text, 0))
        return reject_file(row, column,
                           "is a date that a spreadsheet has rounded; export all of its digits, or "
                           "set `dates` to accept it");
    Millis unix_time;
    return row->date_style != DATES_UNIX || strlen(text) != strlen("YYYYMMDDhh") ||
           !g_str_has_prefix(text, "20") ||
           !cell_parse_date(text, row->timezone, &(DateStyle){DATES_COMPACT}, &unix_time) ||
           reject_file(row, column,
                       "may be a Unix time or YYYYMMDDhh; set `dates: unix` or `dates: compact`");
}

static bool parse_date(TraceRow *row, const char *text, Millis *unix_time)
{
    /* Without this bound, a number of seconds among inferred Unix times would be a date in 1970. */
    constexpr Millis MIN_INFERRED_DATE = 10 * (365 * DAY);
    char ungrouped_text[MAX_NUMBER_LENGTH];
    return (cell_parse_date(text, row->timezone, &row->date_style, unix_time) ||
            (cell_strip_group_separators(text, true, ungrouped_text) &&
             cell_parse_date(ungrouped_text, row->timezone, &row->date_style, unix_time))) &&
           (!row->is_numeric_style_inferred || *unix_time >= MIN_INFERRED_DATE);
}

static bool is_cell_zero(const TraceRow *row, TraceColumn column)
{
    return row_has_cell(row, column) && row->cells[column][0] == '0' && !row->cells[column][1];
}

bool row_parse_timestamp_slow(TraceRow *row, TraceColumn column, Millis *timestamp)
{
    const char *text = row->cells[column];
    if (row->time_style == TIMES_UNDETERMINED && row->date_style == DATES_UNDETERMINED &&
        !infer_numeric_style(row, column))
        return false;
    /* Schedulers export a Unix time of 0 for an event that has not occurred. */
    if (is_cell_zero(row, column) && is_unix_date_style(row->date_style) &&
        !is_cell_zero(row, COLUMN_SUBMIT)) {
        row->specified_columns &= ~COLUMN_BIT(column);
        return true;
    }
    if (row->time_style != TIMES_AS_DATES && !is_numeric_date_style(row->date_style) &&
        parse_duration_in_unit(row, text, SECOND, timestamp)) {
        row->time_style = TIMES_IN_SECONDS;
        return true;
    }
    if (row->time_style == TIMES_IN_SECONDS || !parse_date(row, text, timestamp))
        return reject_timestamp(row, column);
    row->time_style = TIMES_AS_DATES;
    return true;
}

bool row_validate_text(TraceRow *row, TraceColumn column, const char *text)
{
    const char *end = text;
    unsigned char combined_bits = 0;
    for (; *end; end++) {
        if ((unsigned char)*end < ' ')
            return row_reject_cell(row, column,
                                   "contains a line break or another control character");
        combined_bits |= *end;
    }
    if (end - text > MAX_NAME_LENGTH)
        return row_reject_cell(row, column,
                               "exceeds the maximum of " G_STRINGIFY(MAX_NAME_LENGTH) " bytes");
    return combined_bits < 0x80 || g_utf8_validate(text, -1, nullptr) ||
           reject_file(row, column, "is not valid UTF-8; save the file as UTF-8");
}

bool row_add_name(TraceRow *row, TraceColumn column, const char *name, StringTable *table,
                  int32_t *index)
{
    if (table->strings.count >= MAX_NAME_COUNT)
        return reject_file(row, column,
                           "exceeds the maximum of " G_STRINGIFY(MAX_NAME_COUNT) " distinct names");
    if (!row_validate_text(row, column, name))
        return false;
    *index = string_table_intern(table, name);
    return true;
}

bool row_drop_null_cells(TraceRow *row)
{
    /* The null markers of R, spreadsheets, databases, Python and Slurm. */
    static const char *const NULL_MARKERS[] = {"NA",  "N/A",  "#N/A", "NULL",
                                               "\\N", "None", "NaT",  "Unknown"};
    ColumnSet original_columns = row->specified_columns;
    for (TraceColumn column = 0; column < COLUMN_COUNT; column++)
        for (size_t i = 0; original_columns & ~TEXT_COLUMNS & COLUMN_BIT(column) &&
                           i < G_N_ELEMENTS(NULL_MARKERS);
             i++)
            if (g_ascii_strcasecmp(row->cells[column], NULL_MARKERS[i]) == 0)
                row->specified_columns &= ~COLUMN_BIT(column);
    return row->specified_columns != original_columns;
}
