/* The state that all components of the engine share: the input, the output, the scheduler and the
 * current time. */
#pragma once

#include "sim/engine/scheduler.h"

typedef struct {
    const Scenario *scenario;
    Record *record;
    Error *error;
    const SchedulerOps *ops;
    void *scheduler;
    Millis now;
    bool has_stopped; /* by an error, a livelock or a deadlock */
} RunState;

static inline const Job *run_state_get_job(const RunState *run, JobId job)
{
    return &run->scenario->trace.jobs.data[job];
}

/* Ends the record at the current time. Does nothing if the run has already stopped. */
void run_state_halt(RunState *run, StopReason reason);
/* Stops the run with `error`, unless an error is already set. */
void run_state_fail(RunState *run, const Error *error);
void run_state_fail_out_of_memory(RunState *run);
/* Stops the run with an error that reports the scheduler's invalid `action`, a verb phrase. */
void run_state_reject_action(RunState *run, JobId job, const char *action);
