/* Reads a CSV file that is not a trace, such as a rate file or a failure log, with the dialects and
 * the value formats of traces. Each column is parsed as a TraceColumn of the same type. */
#pragma once

#include "sim/trace/reader/cell_format.h"

typedef struct {
    /* The table's main time column must be COLUMN_SUBMIT. Names must be in TEXT_COLUMNS. */
    TraceColumn column;
    /* The accepted headers, nullptr-terminated. The first also names the column in errors. */
    const char *headers[8];
} TableColumn;

typedef struct {
    const TableColumn *columns; /* all are required */
    int column_count;
    /* If false, a file may have several of a column's headers, and the earliest listed is used. */
    bool requires_unique_headers;
    /* Parses the cells of `row` with the row_parse_*() functions. Cells that are empty or null
     * markers are unspecified. Reports errors in `row->error`. */
    bool (*handle_row)(TraceRow *row, void *context);
} TableSchema;

/* Passes each row of the file that the scalar `file` names to `schema->handle_row`, and stores the
 * file's checksum in `*crc32`. `row` is the result of cell_format_make_row(), and afterwards holds
 * the file's `time_style`. */
[[nodiscard]] bool table_read(const ConfigNode *file, const TableSchema *schema, TraceRow *row,
                              void *context, uint32_t *crc32, Error *error);
