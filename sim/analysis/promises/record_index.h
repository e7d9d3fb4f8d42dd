/* Indexes over a record, shared by the checkers of all promises. The step functions are computed on
 * first use and then cached. */
#pragma once

#include "sim/analysis/common/record_queries.h"
#include "sim/analysis/promises/job_filter.h"
#include "sim/analysis/promises/step_function.h"

typedef struct {
    int32_t first_attempt_index; /* or NONE */
    JobId next_job_in_team;      /* or NONE */
    bool is_preemptor;           /* another job was preempted or shrunk for this one */
} JobIndexEntry;

typedef struct {
    const Scenario *scenario;
    const Record *record;
    /* Set by any checker that fails. Once it is set, queries are safe but may be incorrect. */
    Error error;
    /* The end time of unfinished waits: Record.end after STOP_UNTIL, and otherwise NEVER. */
    Millis horizon;
    JobIndexEntry *jobs;           /* by JobId */
    int32_t *next_attempt_indices; /* by attempt: the next attempt of the same job, or NONE */

    /* Private. A cached step function has been computed once its `error` is not nullptr. */
    struct TeamIndexEntry *teams;
    struct ZoneIndexEntry *zones;
    StepFunction *class_allocations;
    StepFunction pending_job_count; /* the cache of get_total_pending_jobs() in waits.h */
} RecordIndex;

/* Sets `record_index->error` when out of memory. Call record_index_clear() in either case. */
void record_index_init(RecordIndex *record_index, const Scenario *scenario, const Record *record);
void record_index_clear(RecordIndex *record_index);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecordIndex, record_index_clear)

/* Like ARRAY_TRY_PUSH, but reports a failure in `record_index->error`. */
#define PUSH_OR_SET_ERROR(record_index, array, item)                                               \
    ((void)(ARRAY_TRY_PUSH(array, item) || set_out_of_memory_error(&(record_index)->error)))

/* Returns an empty function that reports its errors in `record_index->error`. */
static inline StepFunction record_index_make_step_function(RecordIndex *record_index)
{
    return (StepFunction){.error = &record_index->error};
}

static inline const Job *record_index_get_job(const RecordIndex *record_index, JobId job)
{
    return &record_index->scenario->trace.jobs.data[job];
}

static inline bool record_index_is_replica(const RecordIndex *record_index, JobId job)
{
    return trace_is_replica(&record_index->scenario->trace,
                            record_index_get_job(record_index, job));
}

/* Returns the time at which `job` ended, or else `record_index->horizon`. */
static inline Millis record_index_get_job_end(const RecordIndex *record_index, JobId job)
{
    return job_get_end(record_index->record, job, record_index->horizon);
}

/* Returns nullptr if `attempt_index` is NONE. */
static inline const Attempt *record_index_get_attempt(const RecordIndex *record_index,
                                                      int32_t attempt_index)
{
    return attempt_index == NONE ? nullptr : &record_index->record->attempts.data[attempt_index];
}

/* Declares `attempt` as a pointer to each attempt of `job`, in start order. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH_ATTEMPT(attempt, record_index, job)                                               \
    for (const Attempt *attempt = record_index_get_attempt(                                        \
             record_index, (record_index)->jobs[job].first_attempt_index);                         \
         attempt;                                                                                  \
         attempt = record_index_get_attempt(                                                       \
             record_index,                                                                         \
             (record_index)                                                                        \
                 ->next_attempt_indices[attempt - (record_index)->record->attempts.data]))
// NOLINTEND(bugprone-macro-parentheses)

/* Returns the jobs that match `filter`. If it names a team, they are grouped by team, and only that
 * subtree is searched. The caller frees the result. */
IndexArray record_index_select_jobs(RecordIndex *record_index, JobFilter filter);
/* Returns the jobs of `user` in `team`, excluding its descendants. The caller frees the result. */
IndexArray record_index_select_user_jobs(RecordIndex *record_index, int32_t team, int32_t user);

/* The following three functions return allocated GPUs over time. */

/* The caller clears the result. */
StepFunction record_index_compute_allocation(RecordIndex *record_index, const IndexArray *jobs);
/* Includes the team's descendants. */
const StepFunction *record_index_get_team_allocation(RecordIndex *record_index, int32_t team);
const StepFunction *record_index_get_class_allocation(RecordIndex *record_index, int32_t job_class);

/* Returns whether at least `node_count` nodes of `zone` have joined and are in service at `time`.
 * Lowers `*next_change` to the next time at which the result may change. */
bool record_index_has_nodes_up(RecordIndex *record_index, int32_t zone, int32_t node_count,
                               Millis time, Millis *next_change);
