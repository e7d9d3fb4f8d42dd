/* One row of a trace as text cells indexed by TraceColumn, and the conversion of those cells to
 * numbers, times and names. */
#pragma once

#include "sim/trace/reader/cells.h"
#include "sim/trace/reader/dates.h"
#include "sim/trace/reader/name_cache.h"
#include "sim/trace/reader/row_counts.h"

/* The columns whose cells are parsed as literal text, even if they are "NA" or "1,5". */
constexpr ColumnSet TEXT_COLUMNS =
    COLUMN_BIT(COLUMN_ID) | COLUMN_BIT(COLUMN_TEAM) | COLUMN_BIT(COLUMN_USER) |
    COLUMN_BIT(COLUMN_CLASS) | COLUMN_BIT(COLUMN_GPU_TYPE) | COLUMN_BIT(COLUMN_QUEUE) |
    COLUMN_BIT(COLUMN_ACCOUNT) | COLUMN_BIT(COLUMN_PARTITION) | COLUMN_BIT(COLUMN_QOS) |
    COLUMN_BIT(COLUMN_TRUE_TEAM) | COLUMN_BIT(COLUMN_DEPENDENCY) | COLUMN_BIT(COLUMN_RESERVATION) |
    COLUMN_BIT(COLUMN_CONSTRAINT);

/* The first timestamp of a source determines the style of all the others. */
typedef enum { TIMES_UNDETERMINED, TIMES_IN_SECONDS, TIMES_AS_DATES } TimeStyle;

/* One TraceRow is reused for all the rows of a source. */
typedef struct {
    /* The source's number and time formats. With TIMES_AS_DATES, timestamps parse to Unix times. */
    GTimeZone *timezone;
    bool has_decimal_comma, is_decimal_specified;
    DateStyle date_style;
    bool is_date_style_specified;
    TimeStyle time_style;
    bool is_numeric_style_inferred; /* a numeric `date_style` was inferred from the first time */
    Millis duration_unit; /* of unitless durations; 0 if unspecified, which means seconds */

    NameCache *name_cache;                /* may be nullptr */
    char **header;                        /* the CSV header, for error messages; may be nullptr */
    int32_t header_indices[COLUMN_COUNT]; /* the index of each column in `header` */

    /* For error messages; a nullptr element selects the name in COLUMN_NAMES. */
    const char *column_names[COLUMN_COUNT];

    /* The current row. */
    FileLocation location;
    ColumnSet specified_columns;
    const char *cells[COLUMN_COUNT]; /* valid only for `specified_columns` */

    /* The functions below report failures in these fields. */
    Error *error;
    int skip_kind; /* the SKIP_ kind of the error, or NONE if the error must not be skipped */
} TraceRow;

/* Spreadsheets separate cells with semicolons in locales that use a decimal comma. */
static inline void row_infer_decimal_separator(TraceRow *row, char cell_separator)
{
    if (!row->is_decimal_specified)
        row->has_decimal_comma = cell_separator == ';';
}

static inline const char *row_get_column_name(const TraceRow *row, TraceColumn column)
{
    return row->column_names[column] ? row->column_names[column] : COLUMN_NAMES[column];
}

static inline void row_begin(TraceRow *row, FileLocation location)
{
    row->location = location;
    row->specified_columns = 0;
}

/* `text` is borrowed. An empty `text` does not specify the column. */
static inline void row_set_cell(TraceRow *row, TraceColumn column, const char *text)
{
    row->cells[column] = text;
    row->specified_columns |= *text ? COLUMN_BIT(column) : 0;
}

static inline bool row_has_cell(const TraceRow *row, TraceColumn column)
{
    return row->specified_columns & COLUMN_BIT(column);
}

/* Ignores case. `keyword` must start with a letter. */
static inline bool row_cell_equals(const TraceRow *row, TraceColumn column, const char *keyword)
{
    return row_has_cell(row, column) && g_ascii_isalpha(*row->cells[column]) &&
           g_ascii_strcasecmp(row->cells[column], keyword) == 0;
}

/* Returns the cell of a specified column, without the apostrophe that escapes a formula. */
static inline const char *row_get_text(const TraceRow *row, TraceColumn column)
{
    const char *text = row->cells[column];
    return text + (*text == '\'' && cell_is_formula(text));
}

/* Sets the error "<column> '<cell>' <cause>" and returns false. */
bool row_reject_cell(TraceRow *row, TraceColumn column, const char *cause);

/* Validates the length and encoding of a name or job id, and rejects control characters. */
[[nodiscard]] bool row_validate_text(TraceRow *row, TraceColumn column, const char *text);

/* Marks as unspecified every cell outside TEXT_COLUMNS that is a null marker, such as NA or NULL.
 * Returns whether any cell was a null marker. */
bool row_drop_null_cells(TraceRow *row);

/* Returns whether `text` is a unitless number in the source's format. Sets no error. */
bool row_try_parse_number(const TraceRow *row, const char *text, double *number);

/* The out-of-line slow paths of the functions below. */
bool row_parse_number_slow(TraceRow *row, TraceColumn column, double min, double max,
                           double *value);
bool row_parse_duration_slow(TraceRow *row, TraceColumn column, Millis *duration);
bool row_parse_timestamp_slow(TraceRow *row, TraceColumn column, Millis *timestamp);
bool row_add_name(TraceRow *row, TraceColumn column, const char *name, StringTable *table,
                  int32_t *index);

/* If `column` is unspecified, each function below succeeds and leaves its output unchanged. */

static inline bool row_parse_number(TraceRow *row, TraceColumn column, double min, double max,
                                    double *value)
{
    return !row_has_cell(row, column) ||
           (cell_parse_number(row->cells[column], row->has_decimal_comma, value) && *value >= min &&
            *value <= max) ||
           row_parse_number_slow(row, column, min, max, value);
}

static inline bool row_parse_integer(TraceRow *row, TraceColumn column, int32_t min, int32_t max,
                                     int32_t *integer)
{
    double value = *integer;
    if (!row_parse_number(row, column, min, max, &value))
        return false;
    *integer = (int32_t)value;
    return *integer == value || row_reject_cell(row, column, "is not an integer");
}

static inline bool row_parse_duration(TraceRow *row, TraceColumn column, Millis *duration)
{
    return !row_has_cell(row, column) ||
           (!row->duration_unit &&
            cell_parse_duration(row->cells[column], row->has_decimal_comma, duration)) ||
           row_parse_duration_slow(row, column, duration);
}

static inline bool row_parse_timestamp(TraceRow *row, TraceColumn column, Millis *timestamp)
{
    return !row_has_cell(row, column) ||
           (row->time_style == TIMES_IN_SECONDS &&
            cell_parse_duration(row->cells[column], row->has_decimal_comma, timestamp)) ||
           row_parse_timestamp_slow(row, column, timestamp);
}

/* Interns the cell in `table`, and stores its index. */
static inline bool row_parse_name(TraceRow *row, TraceColumn column, StringTable *table,
                                  int32_t *index)
{
    if (!row_has_cell(row, column))
        return true;
    const char *name = row_get_text(row, column);
    *index = name_cache_find(row->name_cache, table, name);
    return *index != NONE || row_add_name(row, column, name, table, index);
}
