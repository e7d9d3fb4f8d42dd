/* Reads slurmdbd's CLUSTER_job_table, exported as delimited text, by converting each row to the
 * fields that sacct prints. */
#pragma once

#include "sim/trace/formats/csv_trace.h"

/* Whether `header`, which may be nullptr, is a column of numeric TRES lists. */
bool is_tres_column(const char *header);

/* Reads the rows after the header. COLUMN_GPUS is bound to tres_alloc, and COLUMN_REQUESTED_GPUS to
 * tres_req. */
[[nodiscard]] bool job_table_read_rows(const TraceInput *input, const ColumnBindings *bindings,
                                       Error *error);
