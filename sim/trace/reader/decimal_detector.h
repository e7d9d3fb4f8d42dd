/* Detects an incorrectly inferred decimal separator. Without the `decimal` setting, the decimal
 * separator is inferred from the cell separator. If the inference is incorrect, 43.200 parses
 * as 43.2 instead of 43,200, which is detectable only from another cell of the file. */
#pragma once

#include "sim/trace/reader/line_reader.h"
#include "sim/trace/reader/trace_row.h"

typedef struct {
    long line_number; /* 0 if no cell has been recorded */
    ShortString cell_text;
} CellOccurrence;

/* Stores `text` and the line of `row`, unless `occurrence` already holds an earlier cell. */
void cell_occurrence_record(CellOccurrence *occurrence, const TraceRow *row, const char *text);

/* Zeroed memory is the initial state. */
typedef struct {
    CellOccurrence ambiguous_cell;   /* the first number whose separator may group thousands */
    CellOccurrence conflicting_cell; /* the first number that requires the other separator */
} DecimalDetector;

/* Examines `row`, whose last line is the current line of `lines`. Fails once the file has both an
 * ambiguous and a conflicting cell. */
[[nodiscard]] bool decimal_detector_check_row(DecimalDetector *detector, const LineReader *lines,
                                              const TraceRow *row, Error *error);
