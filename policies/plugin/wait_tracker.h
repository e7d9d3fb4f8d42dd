/* Tracks the wait reason and standby GPUs of each job that is pending under a scheduler module, and
 * reports them to the engine. */
#pragma once

#include "sim/engine/engine.h"

typedef struct WaitTracker WaitTracker;

/* `traced_job` is the job whose wait events are recorded, or NONE. Returns nullptr if out of
 * memory. */
[[nodiscard]] WaitTracker *wait_tracker_new(const Scenario *scenario, Engine *engine,
                                            JobId traced_job);
/* Accepts nullptr. */
void wait_tracker_free(WaitTracker *tracker);

/* The initial reason of `job` is REASON_ORDER. */
void wait_tracker_add_job(WaitTracker *tracker, JobId job);
/* Also ends the standby interval of `job`. */
void wait_tracker_remove_job(WaitTracker *tracker, JobId job);

/* `blocking_job` may be NONE, and `detail` nullptr. Both are stored only for the traced job. */
void wait_tracker_set_reason(WaitTracker *tracker, JobId job, WaitReason reason, JobId blocking_job,
                             const char *detail);
/* From now on, `job` occupies `gpus` without running. 0 ends its standby interval. */
void wait_tracker_set_standby(WaitTracker *tracker, JobId job, int32_t gpus);

/* Records the traced job's wait event and the pending demand. Must be called at the end of each
 * pass. */
void wait_tracker_record_pass(const WaitTracker *tracker);
/* Ends all open standby intervals, in order of job id. Must be called at the end of the run. */
void wait_tracker_end_standbys(WaitTracker *tracker);
