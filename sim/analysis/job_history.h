/* The waits and attempts of the job that a run traced. */
#pragma once

#include "sim/model/record.h"

/* An interval in which the job was pending for one reason. */
typedef struct {
    Millis start, end;
    WaitReason reason;
    JobId blocking_job; /* or NONE */
    const char *detail; /* the policy's explanation, or nullptr */
    const char *cause;  /* as in WaitEvent */
} WaitInterval;

/* Pointers to attempts, events and strings are borrowed from the record. */
typedef struct {
    JobId job;
    ARRAY(const Attempt *) attempts;
    /* Sorted by time. The intervals are non-empty, and cover all of the job's pending time. */
    ARRAY(WaitInterval) waits;
    const char *rejection_reason; /* the policy's reason for never running the job, or nullptr */
    /* A run ends as soon as no event is pending, so the last wait can be empty and absent from
     * `waits`. This field points to the last wait if the job neither started nor was rejected, and
     * is otherwise nullptr. */
    const WaitEvent *final_wait;
} JobHistory;

/* `job` must be the traced job of `record`. Fails only when out of memory. Call job_history_clear()
 * even if this fails. */
[[nodiscard]] bool job_history_build(const Scenario *scenario, const Record *record, JobId job,
                                     JobHistory *history, Error *error);
void job_history_clear(JobHistory *history);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobHistory, job_history_clear)
