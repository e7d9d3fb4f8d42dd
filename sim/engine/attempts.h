/* The life cycle of an attempt, which is one period in which a job has an allocation. Validates the
 * scheduler's actions, and keeps jobs, nodes, limits and Record.attempts consistent. */
#pragma once

#include "sim/engine/active_limits.h"
#include "sim/engine/job_table.h"
#include "sim/engine/node_table.h"
#include "sim/engine/running_jobs.h"

/* The components are borrowed. */
typedef struct {
    RunState *run;
    JobTable *jobs;
    RunningJobs *running_jobs;
    NodeTable *nodes;
    ActiveLimits *limits;
    bool has_zero_length_attempts; /* some job was resized in the instant in which it started */
} Attempts;

/* attempts_VERB_job implements engine_VERB_job; see engine.h. */
Millis attempts_start_job(Attempts *attempts, JobId job, const Allocation *allocation, void *tag);
void attempts_resize_job(Attempts *attempts, JobId job, const Allocation *allocation);
void attempts_preempt_job(Attempts *attempts, JobId job, PreemptionRequest request);
void attempts_signal_job(Attempts *attempts, JobId job, PreemptionRequest request);
void attempts_time_out_job(Attempts *attempts, JobId job);

/* The job in `slot` has reached its `finish_time` or its `deadline`. */
void attempts_handle_timer(Attempts *attempts, int32_t slot);
/* The job in `slot` has reached its cancellation time. */
void attempts_handle_cancellation(Attempts *attempts, int32_t slot);
/* Fails or evicts the jobs on `outage->nodes`, according to `outage->kind`. */
void attempts_handle_outage(Attempts *attempts, const NodeTransition *outage);

/* At the end of the run, closes the attempts that are still open and removes zero-length attempts.
 */
void attempts_finish_record(const Attempts *attempts);
