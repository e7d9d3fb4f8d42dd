/* A cache of parsed trace files, for callers that load many scenarios. */
#pragma once

#include "sim/trace/trace_file.h"

typedef struct TraceCache TraceCache;

TraceCache *trace_cache_new();
void trace_cache_free(TraceCache *cache);

/* Equivalent to trace_file_read followed by row_parser_finish_file, but parses a file only once for
 * each combination of `options` and parser settings. `cache` must outlive the trace, which borrows
 * its job id strings. */
[[nodiscard]] bool trace_cache_read(TraceCache *cache, const TraceFileOptions *options,
                                    RowParser *parser, TraceFileInfo *file_info, Error *error);
