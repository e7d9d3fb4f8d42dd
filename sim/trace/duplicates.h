/* Removes the jobs that occur twice because they are in overlapping exports of a scheduler's log.
 */
#pragma once

#include "sim/model/trace.h"

/* The jobs of one export: a file, or the part of a file between two headers. */
typedef struct {
    JobId first_job, end_job;
    /* Exports with equal values have a common time origin. Other exports may be unrelated traces
     * whose ids and submit times coincide. */
    int32_t time_origin_id;
} TraceExport;

typedef ARRAY(TraceExport) TraceExports;

/* Jobs match if they have the same id, submit time, GPU count, team and user. Of matching jobs in
 * different `exports`, only the most recent version is retained, and the job array is compacted.
 * Matching jobs within an export are distinct, like the tasks of an array, unless the file appears
 * to be several exports that were joined without their headers.
 *
 * `exports` must be ascending and disjoint. Adds the number of removed jobs to `*duplicate_count`.
 * Returns false if out of memory. */
[[nodiscard]] bool jobs_remove_duplicates(Trace *trace, const TraceExports *exports,
                                          bool may_lack_headers, int64_t *duplicate_count);
