/* Reads the trace formats that are CSV tables: the native format, SWF and most public traces. */
#pragma once

#include "sim/trace/formats/trace_format.h"

/* Finds the header and reads every row. If `*format` is nullptr, it is set to the detected
 * format. */
[[nodiscard]] bool csv_trace_read(const TraceInput *input, const TraceFormat **format,
                                  Error *error);

/* Like csv_reader_read_row, but skips malformed rows if the parser skips bad rows. */
[[nodiscard]] bool csv_trace_read_row(const TraceInput *input, Error *error);
