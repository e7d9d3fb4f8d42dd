/* Reads delimited text with a header, as spreadsheets and other tools write it. The separator is
 * detected, and title lines above the header and blank rows below it are skipped. */
#pragma once

#include "sim/trace/reader/column_name.h"
#include "sim/trace/reader/line_reader.h"
#include "sim/util/array.h"

#include <csv.h>

/* The `separator` of a file whose cells are separated by runs of spaces and tabs. */
constexpr char WHITESPACE_SEPARATOR = ' ';

typedef struct {
    ARRAY(char *) cells;   /* the current row, trimmed; at least `column_count` cells */
    FileLocation location; /* where the current row starts */
    char **header;         /* nullptr-terminated */
    int32_t column_count;
    char separator;
    bool follows_header;       /* a repetition of the header precedes the current row */
    LineReader lines;          /* callers read its `failed` flag and its checksum */
    bool is_error_recoverable; /* the last error affects one row only, so reading can resume */

    /* Private. */
    bool has_pending_row; /* the header search has already read the first data row */
    struct csv_parser parser;
    GString *unquoted_cells; /* the cells of a row that contains quotes, each NUL-terminated */
    bool is_row_complete;    /* set by libcsv's end-of-row callback */
} CsvReader;

typedef enum {
    LINE_IS_TITLE,
    LINE_IS_HEADER,
    LINE_IS_ROW, /* the file has no header, and its columns are named "1", "2", "3"... */
} LineRole;

/* Classifies a candidate header line, which is in `reader->header`. */
typedef LineRole (*HeaderDetector)(const CsvReader *reader, void *context);

/* A failure to open `path` is reported at `referenced_at`. The caller must close `reader` even if
 * this fails. */
[[nodiscard]] bool csv_reader_open(CsvReader *reader, const char *path, FileLocation referenced_at,
                                   Error *error);
void csv_reader_close(CsvReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CsvReader, csv_reader_close)

/* Passes the first lines to `detect_header`, each split at every supported separator in turn, until
 * one is not a title. Returns false if there is no such line. `error` is then set only if
 * `reader->lines.failed`; otherwise the caller reports which columns it expected. */
[[nodiscard]] bool csv_reader_find_header(CsvReader *reader, HeaderDetector detect_header,
                                          void *context, Error *error);

/* Returns the index of the first column called `name` at or after `start_index`, or NONE. */
int32_t csv_reader_find_column(const CsvReader *reader, const char *name, int32_t start_index);

/* Advances to the next row, skipping blank rows, comments and repetitions of the header. Returns
 * false at the end of the file and on error; an error also sets `reader->lines.failed`. */
[[nodiscard]] bool csv_reader_read_row(CsvReader *reader, Error *error);

/* Whether the current row contains several column names, as happens when files with different
 * headers are concatenated. */
bool csv_reader_is_header_row(const CsvReader *reader);
