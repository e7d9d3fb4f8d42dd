/* Writes traces in the native CSV format. Parsing the output yields the same jobs. */
#pragma once

#include "sim/model/trace.h"
#include "sim/trace/trace_column.h"
#include "sim/util/file.h"

/* Writes the columns that at least one job specifies, compressed if `path` ends with ".gz". An
 * existing file is replaced atomically. */
[[nodiscard]] bool native_write_trace(const Trace *trace, const char *path,
                                      AccessLimit access_limit, Error *error);

/* Appends the CSV cell of `column` to `line`, or nothing if `attributes` does not specify it.
 * `column` must be one that is stored in JobAttributes or JobOptions. */
void native_append_attribute(GString *line, const StringTable *labels,
                             const JobAttributes *attributes, TraceColumn column);
/* Sets `text` to the job's value in the column called `name`, without CSV quoting or formula
 * escaping. Returns false if `name` is not a column that native_append_attribute accepts. */
bool native_format_attribute(const Trace *trace, JobId job, const char *name, GString *text);
