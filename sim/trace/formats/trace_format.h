/* The table of supported trace file formats. */
#pragma once

#include "sim/trace/formats/trace_input.h"

/* Associates a column with the cell of a CSV row that it is read from. */
typedef struct {
    TraceColumn column;
    int32_t cell_index;
    const char *default_text; /* replaces an empty cell */
} ColumnBinding;

typedef struct {
    ColumnBinding data[COLUMN_COUNT];
    int count;
} ColumnBindings;

typedef struct {
    const char *name;
    const char *assumption; /* reported for every file of this format; may be nullptr */

    /* Set only for CSV formats. */
    const char *const *headers; /* indexed by TraceColumn; nullptr for an absent column */
    ColumnSet optional_columns; /* columns that a matching header may omit */
    /* The number of numeric cells per row in a format without a header, or 0. If it is positive,
     * `headers` are 1-based field numbers, and a negative cell value means unknown. */
    int field_count;
    const char *empty_cell_defaults[COLUMN_COUNT];
    /* Reads the rows after the header. If it is nullptr, each row is one job. */
    bool (*read_rows)(const TraceInput *input, const ColumnBindings *bindings, Error *error);

    /* Set only for non-CSV formats. `prefix` is the result of line_reader_peek_prefix. */
    bool (*detect)(const char *prefix);
    bool (*read)(const TraceInput *input, Error *error);
    bool supports_remapping; /* `columns` may map a column to a header, as in every CSV format */
} TraceFormat;

/* Detection tries the formats with a `detect` callback first and then the CSV formats, each group
 * in table order. The table ends with an entry whose `name` is nullptr. */
extern const TraceFormat TRACE_FORMATS[];
#define NATIVE_FORMAT (&TRACE_FORMATS[0])
#define SLURMDBD_FORMAT (&TRACE_FORMATS[1])
