#include "sim/trace/formats/csv_trace.h"

#include "sim/trace/formats/column_mapping.h"
#include "sim/trace/reader/decimal_detector.h"

typedef struct {
    const ColumnOverrides *overrides;
    const TraceFormat *specified_format; /* nullptr: try every CSV format */
    const TraceFormat *detected_format;

    /* The line that matched the most columns of the expected format, for the error message. */
    int best_match_count;
    long best_line_number;
    TraceColumn missing_column;
    const char *missing_header;
} TraceHeaderSearch;

/* Returns whether the candidate header has every required column of `format`. */
static bool match_header(const CsvReader *reader, const TraceFormat *format,
                         TraceHeaderSearch *search)
{
    int match_count = 0;
    TraceColumn missing_column = COLUMN_COUNT;
    for (TraceColumn column = 0; column < COLUMN_COUNT; column++) {
        const char *header = get_column_header(search->overrides, format, column);
        if (header && csv_reader_find_column(reader, header, 0) != NONE)
            match_count++;
        else if (header && missing_column == COLUMN_COUNT &&
                 is_column_required(search->overrides, format, column))
            missing_column = column;
    }
    bool is_expected_format =
        format == (search->specified_format ? search->specified_format : NATIVE_FORMAT);
    if (missing_column != COLUMN_COUNT && is_expected_format &&
        match_count > search->best_match_count) {
        search->best_match_count = match_count;
        search->best_line_number = reader->location.line;
        search->missing_column = missing_column;
        search->missing_header = get_column_header(search->overrides, format, missing_column);
    }
    return missing_column == COLUMN_COUNT;
}

/* For a format without a header. Only half of the fields must be numbers, so that a malformed
 * first row is reported instead of being skipped as a title. */
static bool is_data_row(const CsvReader *reader, const TraceFormat *format)
{
    if (reader->separator != WHITESPACE_SEPARATOR || reader->column_count == 0 ||
        strchr(";#", *reader->header[0]))
        return false;
    double value;
    int numeric_cell_count = 0;
    for (int32_t i = 0; i < reader->column_count; i++)
        numeric_cell_count += cell_parse_number(reader->header[i], false, &value);
    return numeric_cell_count > format->field_count / 2;
}

static LineRole detect_trace_header(const CsvReader *reader, void *context)
{
    TraceHeaderSearch *search = context;
    for (const TraceFormat *format = TRACE_FORMATS; format->name; format++) {
        if (format->read || (search->specified_format && format != search->specified_format))
            continue;
        if (format->field_count ? is_data_row(reader, format)
                                : match_header(reader, format, search)) {
            search->detected_format = format;
            return format->field_count ? LINE_IS_ROW : LINE_IS_HEADER;
        }
    }
    return LINE_IS_TITLE;
}

static bool set_missing_header_error(const TraceHeaderSearch *search, const CsvReader *reader,
                                     Error *error)
{
    FileLocation location = {reader->lines.location.file, search->best_line_number};
    if (reader->lines.location.line == 0)
        return set_input_error(error, location, "the file is empty");
    if (search->best_match_count > 0)
        return set_missing_column_error(error, location, "the header has no column",
                                        search->missing_header, search->missing_column);
    if (search->specified_format)
        return set_input_error(error, location, "the file is not in the format '%s'",
                               search->specified_format->name);
    return set_input_error(
        error, location,
        "no header has the columns submit, duration and gpus, or matches a known format; map "
        "custom headers with `columns: {submit: HEADER, ...}`");
}

static bool bind_columns(const CsvReader *reader, const ColumnOverrides *overrides,
                         const TraceFormat *format, ColumnBindings *bindings, Error *error)
{
    if (format->field_count && reader->column_count != format->field_count)
        return set_input_error(error, reader->location, "expected %d cells in the row, found %d",
                               format->field_count, reader->column_count);
    for (TraceColumn column = 0; column < COLUMN_COUNT; column++) {
        const char *header = get_column_header(overrides, format, column);
        int32_t index = header ? csv_reader_find_column(reader, header, 0) : NONE;
        if (index == NONE && is_column_remapped(overrides, column))
            return set_input_error(error, reader->location, "the header has no column '%s'",
                                   header);
        if (index == NONE)
            continue;
        if (csv_reader_find_column(reader, header, index + 1) != NONE)
            return set_input_error(error, reader->location, "duplicate column '%s'", header);
        const char *default_text = format->empty_cell_defaults[column];
        bindings->data[bindings->count++] =
            (ColumnBinding){column, index, default_text ? default_text : ""};
    }
    return true;
}

static void list_unbound_headers(const TraceInput *input, const ColumnBindings *bindings)
{
    for (int32_t index = 0; index < input->csv_reader->column_count; index++) {
        bool is_bound = false;
        FOR_EACH (binding, *bindings)
            is_bound |= binding->cell_index == index;
        if (!is_bound)
            append_ignored_header(input->ignored_columns, input->csv_reader->header[index]);
    }
}

/* Called for a row that produced no job. Fails if the row is a second, different header: skipping
 * it would parse the following rows with the column order of the first header. */
static bool reject_second_header(const CsvReader *reader, Error *error)
{
    if (!csv_reader_is_header_row(reader))
        return true;
    *error = (Error){};
    return set_input_error(error, reader->location,
                           "this header differs from the first header; split the file at each "
                           "header, and list the files under `trace`");
}

bool csv_trace_read_row(const TraceInput *input, Error *error)
{
    CsvReader *reader = input->csv_reader;
    while (!csv_reader_read_row(reader, error)) {
        if (!reader->is_error_recoverable || !reject_second_header(reader, error) ||
            !row_parser_skip_bad_row(input->parser, error))
            return false;
        reader->lines.has_failed = reader->is_error_recoverable = false;
    }
    return true;
}

static bool read_rows(const TraceInput *input, const ColumnBindings *bindings,
                      bool is_negative_unknown, Error *error)
{
    CsvReader *reader = input->csv_reader;
    RowParser *parser = input->parser;
    TraceRow *row = &parser->row;
    row_infer_decimal_separator(row, reader->separator);
    row->header = reader->header;
    FOR_EACH (binding, *bindings)
        row->header_indices[binding->column] = binding->cell_index;
    DecimalDetector detector = {};
    while (csv_trace_read_row(input, error)) {
        if (reader->follows_header)
            row_parser_begin_export(parser);
        row_begin(row, reader->location);
        FOR_EACH (binding, *bindings) {
            const char *text = reader->cells.data[binding->cell_index];
            bool is_empty = !*text || (is_negative_unknown && *text == '-');
            row_set_cell(row, binding->column, is_empty ? binding->default_text : text);
        }
        int32_t previous_job_count = parser->trace->jobs.count;
        bool ok = row_parser_finish_row(parser, error);
        if (parser->trace->jobs.count > previous_job_count)
            ok = decimal_detector_check_row(&detector, &reader->lines, row, error);
        else
            ok = reject_second_header(reader, error) && ok;
        if (!ok)
            return false;
    }
    return !reader->lines.has_failed;
}

bool csv_trace_read(const TraceInput *input, const TraceFormat **format, Error *error)
{
    CsvReader *reader = input->csv_reader;
    TraceHeaderSearch search = {.overrides = input->overrides, .specified_format = *format};
    if (!csv_reader_find_header(reader, detect_trace_header, &search, error))
        return !reader->lines.has_failed && set_missing_header_error(&search, reader, error);
    *format = search.detected_format;

    ColumnBindings bindings = {};
    if (!bind_columns(reader, input->overrides, *format, &bindings, error))
        return false;
    if (*format == NATIVE_FORMAT)
        list_unbound_headers(input, &bindings);
    return (*format)->read_rows ? (*format)->read_rows(input, &bindings, error)
                                : read_rows(input, &bindings, (*format)->field_count > 0, error);
}
