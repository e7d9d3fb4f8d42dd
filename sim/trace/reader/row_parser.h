/* Converts rows of text cells to jobs. All file formats and the inline `jobs` list use it, so they
 * share one set of validation rules. */
#pragma once

#include "sim/trace/duplicates.h"
#include "sim/trace/jobs.h"
#include "sim/trace/reader/swf_header.h"
#include "sim/trace/reader/unit_detector.h"

/* Each source has one RowParser. For each row, call row_begin and row_set_cell on `row`, and then
 * row_parser_finish_row. */
typedef struct {
    Trace *trace;
    RowCounts *counts;
    bool skips_invalid_rows;
    ColumnSet excluded_columns; /* ignored even if a row specifies them */
    TraceRow row;
    SwfHeader swf_header;
    IndexArray export_start_indices; /* see row_parser_begin_export */
    UnitDetector unit_detector;
    /* Private: the job being parsed. GCC splits a local Job into registers and spills them around
     * every call, which adds 3% to the instructions needed to read a trace. */
    Job job;
} RowParser;

/* Appends the current row's job to the trace, or counts the row as skipped. An unspecified team,
 * user or class is stored as NONE. */
[[nodiscard]] bool row_parser_finish_row(RowParser *parser, Error *error);

/* Records that the following rows are from another export, which may overlap the earlier rows. */
void row_parser_begin_export(RowParser *parser);

/* Completes a file whose jobs start at `first_job`: rejects ambiguous units, and removes duplicate
 * jobs. Must be called even if reading failed, as indicated by `read_succeeded`, and then returns
 * false.
 */
[[nodiscard]] bool row_parser_finish_file(RowParser *parser, JobId first_job, bool read_succeeded,
                                          Error *error);

/* Counts a row that failed with `error` before it could be finished. If `skips_bad_rows` is set,
 * clears `error` and returns true. */
[[nodiscard]] bool row_parser_skip_bad_row(RowParser *parser, Error *error);
