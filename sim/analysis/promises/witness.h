/* Builds the Witness of a promise: the job or team and the interval of its worst case, and the jobs
 * that caused it. */
#pragma once

#include "sim/analysis/promises/record_index.h"

/* The jobs that are candidates for Witness.blocking_jobs. */
typedef enum {
    BLOCKERS_COVERED,         /* the jobs that match the filter */
    BLOCKERS_NOT_COVERED,     /* the jobs that do not match the filter */
    BLOCKERS_ANY_OTHER,       /* all jobs except the witness's job */
    BLOCKERS_SUBMITTED_LATER, /* the jobs submitted after the witness's job */
} BlockerScope;

static inline Witness witness_from_team(int32_t team, Interval interval)
{
    return (Witness){
        .job = NONE, .team = team, .start_time = interval.start, .end_time = interval.end};
}

Witness witness_from_job(const RecordIndex *record_index, JobId job, Interval interval);

/* Does nothing if `job` is NONE or the list is full. */
void witness_add_blocking_job(Witness *witness, JobId job);

/* If the verdict is VERDICT_BROKEN, lists in the witness the jobs in `scope` that used the most GPU
 * time during its interval, in the zones of its team. */
void find_blocking_jobs(const RecordIndex *record_index, JobFilter filter, BlockerScope scope,
                        PromiseResult *result);
