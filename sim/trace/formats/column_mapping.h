/* Maps each TraceColumn to a CSV header or JSON key, from the format and the `columns` setting. */
#pragma once

#include "sim/trace/formats/trace_format.h"

/* Returns nullptr if `column` is not to be read. */
const char *get_column_header(const ColumnOverrides *overrides, const TraceFormat *format,
                              TraceColumn column);
bool is_column_required(const ColumnOverrides *overrides, const TraceFormat *format,
                        TraceColumn column);

/* Sets the error "<cause> '<header>'", with the `columns` setting that maps `column`. */
bool set_missing_column_error(Error *error, FileLocation location, const char *cause,
                              const char *header, TraceColumn column);

/* Appends `header` to the comma-separated `*header_list`, which starts as nullptr and is freed with
 * g_free. Does nothing if `header` is empty or the list has reached its maximum length. */
void append_ignored_header(char **header_list, const char *header);
