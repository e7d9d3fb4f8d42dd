/* The intervals in which jobs were pending, and the derived job counts and GPU demand. */
#pragma once

#include "sim/analysis/promises/record_index.h"

/* Iterates over the non-empty waits of one job. Initialize only `record_index` and `job`. */
typedef struct {
    const RecordIndex *record_index;
    JobId job;
    /* The current wait. It starts when the job becomes eligible or an attempt ends, and ends at the
     * next start, or else at record_index_get_job_end(). */
    Interval wait;
    int32_t next_attempt_index;
    bool is_initialized;
} WaitIterator;

/* Advances `iterator->wait`, and returns false if there are no more waits. An infeasible job has
 * none. */
[[nodiscard]] bool wait_iterator_advance(WaitIterator *iterator);

/* Returns the number of `jobs` that are pending, over time. The caller clears the result. */
StepFunction compute_pending_jobs(RecordIndex *record_index, const IndexArray *jobs);
/* Returns the number of pending jobs in the whole trace, over time. `record_index` owns the result.
 */
const StepFunction *get_total_pending_jobs(RecordIndex *record_index);
/* Returns whether any job is pending for a nonzero time in `interval`. */
bool has_pending_jobs(RecordIndex *record_index, Interval interval);

/* Returns the GPUs that `jobs` hold or request, over time. An infeasible job counts for its
 * duration, from when it is eligible. The caller clears the result. */
StepFunction compute_gpu_demand(RecordIndex *record_index, const IndexArray *jobs);

/* Returns whether any of `jobs` is infeasible, waited, preempted another job, or first started
 * while a job was pending. */
bool has_contended_job(RecordIndex *record_index, const IndexArray *jobs);
