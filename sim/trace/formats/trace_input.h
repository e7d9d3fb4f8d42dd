/* The parameters of the `read` callback of a TraceFormat. */
#pragma once

#include "sim/trace/reader/csv_reader.h"
#include "sim/trace/reader/row_parser.h"

/* The source's `columns` setting, which overrides the format's headers. An entry is nullptr to use
 * the format's header, or "" to exclude the column. */
typedef struct {
    const char *headers[COLUMN_COUNT];
} ColumnOverrides;

static inline bool is_column_remapped(const ColumnOverrides *overrides, TraceColumn column)
{
    return overrides->headers[column] && *overrides->headers[column];
}

typedef struct {
    CsvReader *csv_reader;      /* owns `lines` */
    LineReader *lines;          /* open, and positioned at the start of the file */
    const char *prefix;         /* see line_reader_peek_prefix */
    FileLocation referenced_at; /* where the user specified the file */
    const char *sacct_fields;   /* the source's `fields` setting, or nullptr */
    const char *gpu_tres_ids;   /* the source's `gpu_tres` setting, or nullptr */
    const ColumnOverrides *overrides;

    RowParser *parser;        /* receives the rows */
    StringTable *assumptions; /* receives the reader's assumptions, one sentence each */
    char **ignored_columns;   /* see append_ignored_header */
} TraceInput;

void trace_input_add_assumption(const TraceInput *input, const char *format, ...)
    G_GNUC_PRINTF(2, 3);
