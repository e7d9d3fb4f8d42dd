/* Parses sacct rows into the records of an accounting log. */
#pragma once

#include "sim/trace/formats/accounting_log.h"
#include "sim/trace/formats/sacct/fields.h"

typedef struct {
    AccountingLog log;
    const char *error_hint; /* appended to the error message for an invalid field */
    StringTable clusters;   /* at most two, to detect a multi-cluster export */
    int64_t step_count, allocation_count;
    bool has_gpu_jobs;
} SacctExport;

void sacct_export_init(SacctExport *export, const TraceInput *input);
void sacct_export_clear(SacctExport *export);

/* Parses one row. A job step is counted but not stored. */
[[nodiscard]] bool sacct_export_add_row(SacctExport *export, SacctCells cells,
                                        FileLocation location, Error *error);

/* Validates the rows that were added, and passes their jobs to the parser. */
[[nodiscard]] bool sacct_export_build_jobs(SacctExport *export, Error *error);
