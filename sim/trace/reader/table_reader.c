#include "sim/trace/reader/table_reader.h"

#include "sim/trace/reader/csv_reader.h"
#include "sim/trace/reader/unit_detector.h"

typedef struct {
    const TableSchema *schema;
    int32_t *header_indices;            /* TraceRow.header_indices */
    const TableColumn *repeated_column; /* a column with several matching headers, or nullptr */
} TableHeaderSearch;

/* Returns the index of the column's earliest listed header in `reader`, or NONE. */
static int32_t find_header(const CsvReader *reader, const TableColumn *column,
                           TableHeaderSearch *search)
{
    int32_t first_index = NONE;
    for (const char *const *header = column->headers; *header; header++)
        for (int32_t index = NONE;
             (index = csv_reader_find_column(reader, *header, index + 1)) != NONE;)
            if (first_index == NONE)
                first_index = index;
            else
                search->repeated_column = column;
    return first_index;
}

static LineRole detect_header(const CsvReader *reader, void *context)
{
    TableHeaderSearch *search = context;
    search->repeated_column = nullptr;
    for (int i = 0; i < search->schema->column_count; i++) {
        const TableColumn *column = &search->schema->columns[i];
        search->header_indices[column->column] = find_header(reader, column, search);
        if (search->header_indices[column->column] == NONE)
            return LINE_IS_TITLE;
    }
    return LINE_IS_HEADER;
}

static bool read_header(CsvReader *reader, const TableSchema *schema, TraceRow *row, Error *error)
{
    TableHeaderSearch search = {.schema = schema, .header_indices = row->header_indices};
    if (csv_reader_find_header(reader, detect_header, &search, error))
        return !search.repeated_column || !schema->requires_unique_headers ||
               set_input_error(error, reader->location,
                               "the header has more than one %s column; remove all but one",
                               search.repeated_column->headers[0]);
    g_autoptr(GString) column_names = g_string_new(nullptr);
    for (int i = 0; i < schema->column_count; i++)
        g_string_append_printf(column_names, "%s%s", i ? ", " : "", schema->columns[i].headers[0]);
    return !reader->lines.has_failed &&
           set_input_error(error, (FileLocation){reader->lines.location.file, 0},
                           "no header has the columns %s", column_names->str);
}

static bool read_rows(CsvReader *reader, const TableSchema *schema, TraceRow *row, void *context,
                      Error *error)
{
    DecimalDetector decimal_detector = {};
    UnitDetector unit_detector = {};
    while (csv_reader_read_row(reader, error)) {
        row_begin(row, reader->location);
        for (int i = 0; i < schema->column_count; i++) {
            TraceColumn column = schema->columns[i].column;
            row_set_cell(row, column, reader->cells.data[row->header_indices[column]]);
        }
        row_drop_null_cells(row);
        if (!row_has_cell(row, COLUMN_SUBMIT))
            return set_input_error(error, row->location, "the %s column is empty",
                                   row_get_column_name(row, COLUMN_SUBMIT));
        if (!schema->handle_row(row, context) ||
            !decimal_detector_check_row(&decimal_detector, &reader->lines, row, error))
            return false;
        if (!unit_detector.is_complete)
            unit_detector_add_row(&unit_detector, row);
    }
    return !reader->lines.has_failed && unit_detector_check_file(&unit_detector, row, error);
}

bool table_read(const ConfigNode *file, const TableSchema *schema, TraceRow *row, void *context,
                uint32_t *crc32, Error *error)
{
    g_autofree char *path = config_resolve_path(file);
    g_auto(CsvReader) reader;
    if (!csv_reader_open(&reader, path, file->location, error) ||
        !read_header(&reader, schema, row, error))
        return false;
    for (int i = 0; i < schema->column_count; i++)
        row->column_names[schema->columns[i].column] = schema->columns[i].headers[0];
    row_infer_decimal_separator(row, reader.separator);
    row->header = reader.header;
    row->error = error;
    bool ok = read_rows(&reader, schema, row, context, error);
    row->header = nullptr;
    *crc32 = reader.lines.crc32;
    return ok;
}
