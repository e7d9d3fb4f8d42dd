/* Reads a trace file in any supported format. */
#pragma once

#include "sim/trace/formats/csv_trace.h"

typedef struct {
    const char *path;
    FileLocation referenced_at; /* where the user specified `path` */
    const TraceFormat *format;  /* nullptr: detect it */
    ColumnOverrides overrides;
    const char *sacct_fields; /* the -o list of an sacct export without a header, or nullptr */
    const char *gpu_tres_ids; /* the comma-separated ids of GPUs in a slurmdbd table, or nullptr */
} TraceFileOptions;

/* The results of reading a file, other than its jobs. */
typedef struct {
    const TraceFormat *format;
    uint32_t crc32;
    char *ignored_columns; /* the unrecognised headers of a native or JSON file, or nullptr */
    StringTable assumptions;
} TraceFileInfo;

void trace_file_info_clear(TraceFileInfo *file_info);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TraceFileInfo, trace_file_info_clear)

/* Passes every row of the file to `parser`. `file_info` must be zeroed, and the caller must clear
 * it even if this fails. */
[[nodiscard]] bool trace_file_read(const TraceFileOptions *options, RowParser *parser,
                                   TraceFileInfo *file_info, Error *error);
