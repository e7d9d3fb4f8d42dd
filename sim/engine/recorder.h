/* Appends to the tables of the run's record. Running out of memory stops the run. */
#pragma once

#include "sim/engine/run_state.h"

/* Appends an attempt that starts now, and its placements. Returns false if out of memory. */
bool recorder_add_attempt(RunState *run, JobId job, const Allocation *allocation);
/* Returns the labels of the attempt at `attempt_index`, or nullptr if out of memory. */
AttemptLabels *recorder_get_attempt_labels(RunState *run, int32_t attempt_index);
/* Does nothing if `job` is already listed. */
void recorder_add_stuck_job(RunState *run, JobId job);
/* Appends the interval from `start_time` to the current time, unless the interval is empty. */
void recorder_add_standby(RunState *run, JobId job, Millis start_time, int32_t gpus);
void recorder_add_conflict(RunState *run, Conflict conflict);
/* Takes ownership of `event.detail`. If `is_same_wait` and `event` has the same reason, cause and
 * blocking job as the last event, `event` is omitted. */
void recorder_add_wait_event(RunState *run, WaitEvent event, bool is_same_wait);
/* Attributes `idle_gpus` to `demand`, and appends an IdleStep unless it equals the last step. */
void recorder_add_idle_step(RunState *run, int64_t idle_gpus, int64_t down_gpus,
                            const PendingGpuDemand *demand);

/* Removes the attempts that were resized in the instant in which they started. */
void recorder_remove_zero_length_attempts(Record *record);
/* Removes the conflicts and wait events after `record->end`. The engine simulates beyond that time
 * while a pending job might still start. */
void recorder_truncate_to_end(Record *record);
