/* The simulation engine owns time, jobs and nodes. It notifies a scheduler of each change, and
 * validates and applies the scheduler's actions immediately. An invalid action ends the run with an
 * error. */
#pragma once

#include "sim/engine/active_limits.h"
#include "sim/engine/reason_clock.h"
#include "sim/engine/scheduler.h"

/* Running a simulation */

/* Creates an engine at time 0, and its scheduler with `ops->create(settings, ...)`. Every argument
 * must remain valid until engine_finish. Overwrites `record`, which the caller must clear with
 * record_clear whatever the outcome. Returns nullptr and sets `error` if out of memory. */
[[nodiscard]] Engine *engine_create(const Scenario *scenario, const SchedulerOps *ops,
                                    const void *settings, Record *record, Error *error);
/* Advances to the next instant, and processes its events and its scheduling pass. Returns false if
 * the run has ended, in that instant or before; further calls then do nothing. */
bool engine_step(Engine *engine);
/* Completes the record, destroys the scheduler and frees `engine`. A run that has not ended is
 * truncated as if Scenario.until were the current time. Returns false if the run set `error`. */
[[nodiscard]] bool engine_finish(Engine *engine);

/* Creates an engine, steps it until the run ends, and finishes it. */
[[nodiscard]] bool engine_run(const Scenario *scenario, const SchedulerOps *ops,
                              const void *settings, Record *record, Error *error);

/* Queries */

Millis engine_get_time(const Engine *engine);
/* Returns Scenario.until or, while engine_finish truncates the run, the current time. */
Millis engine_get_deadline(const Engine *engine);
/* After the run has stopped, actions are ignored and the scheduler should return. */
bool engine_has_stopped(const Engine *engine);
/* Returns the jobs that were queued in this instant because the trace records their start, before
 * Scenario.warm_start_end. The scheduling pass must first start each of these jobs that fits on
 * the nodes, regardless of order and limits. */
const IndexArray *engine_get_warm_start_jobs(const Engine *engine);
/* Increases whenever a job arrives, retains some work, or reaches its final state. */
int64_t engine_get_progress_count(const Engine *engine);
/* Returns whether any arrival, cancellation, outage or change of limits is still scheduled. */
bool engine_has_future_events(const Engine *engine);

/* Returns JOB_UNFINISHED or JOB_NEVER_STARTED until `job` reaches its final state. */
JobState engine_get_job_state(const Engine *engine, JobId job);
JobView engine_get_job_view(const Engine *engine, JobId job);
/* For a pending job: the current time minus the total time that it has been pending. */
Millis engine_get_pending_since(const Engine *engine, JobId job);
/* For a pending job: its time limit or, without one, the minimum duration of its next attempt. */
Millis engine_get_expected_duration(const Engine *engine, JobId job);
/* For a pending job: its actual duration minus its saved work. */
Millis engine_get_remaining_work(const Engine *engine, JobId job);
/* For a running job: the work that it would lose if it were stopped now. */
Millis engine_get_unsaved_work(const Engine *engine, JobId job);
/* Returns the work that `job` would do per unit of time on `allocation`. */
double engine_get_work_rate(const Engine *engine, JobId job, const Allocation *allocation);
/* A hint that `job` is about to start. Under overload, the job's data is not in the CPU cache. */
void engine_prefetch_job(const Engine *engine, JobId job);

/* The result is valid until engine_finish, and always reflects the current instant. */
const ActiveLimits *engine_get_limits(const Engine *engine);
/* Returns whether ceilings, hard budgets and windows let `job` start now at its full size. */
bool engine_limits_allow_job(const Engine *engine, JobId job);
bool engine_is_budget_exhausted(const Engine *engine, int32_t team);
/* Includes the GPUs allocated to the descendants of `team`. */
int32_t engine_get_team_gpus(const Engine *engine, int32_t team);

bool engine_is_node_up(const Engine *engine, int32_t node);
Resources engine_get_free_resources(const Engine *engine, int32_t node);
/* Returns the unallocated GPUs of the nodes that are up. */
int64_t engine_get_idle_gpus(const Engine *engine);

/* Actions */

/* `allocation` lists distinct nodes by their index in the cluster. Returns the end of the job's
 * time limit or, without one, its projected completion time. */
Millis engine_start_job(Engine *engine, JobId job, const Allocation *allocation, void *tag);
/* Moves a running elastic job to `allocation`. The job retains its work, and pauses for the
 * resize. */
void engine_resize_job(Engine *engine, JobId job, const Allocation *allocation);
void engine_preempt_job(Engine *engine, JobId job, PreemptionRequest request);
/* Equivalent to engine_preempt_job if `job` responds to the notice by writing a checkpoint.
 * Otherwise the job keeps working and may complete; the scheduler preempts it when the notice
 * expires, and the record shows the time of this signal. */
void engine_signal_job(Engine *engine, JobId job, PreemptionRequest request);
/* Ends a running job with OUTCOME_TIMEOUT. */
void engine_time_out_job(Engine *engine, JobId job);
/* Removes a pending job from the queue permanently. */
void engine_reject_job(Engine *engine, JobId job);
/* Requests a scheduling pass at the future `time`, replacing any earlier request. A `time` of NEVER
 * cancels the request. */
void engine_set_wakeup(Engine *engine, Millis time);

/* Ends the run in a livelock or deadlock. Call engine_record_stuck_job for its jobs first. */
void engine_halt(Engine *engine, StopReason reason);
/* Ends the run with `error`, unless an error is already set. */
void engine_fail(Engine *engine, const Error *error);
void engine_fail_out_of_memory(Engine *engine);

/* Recording */

/* `job` stays pending, but cannot start under the current conditions. A start clears `obstacle`. */
void engine_record_obstacle(Engine *engine, JobId job, Obstacle obstacle);
/* Explains the obstacle of `job` in the policy's own terms. `format` produces a verb phrase whose
 * subject is the job. */
void engine_record_obstacle_cause(Engine *engine, JobId job, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Label the current attempt of `job` with the policy's flavor or preemption cause. */
void engine_record_flavor(Engine *engine, JobId job, const char *flavor);
void engine_record_preemption_cause(Engine *engine, JobId job, const char *cause);
/* `job` is part of a livelock or deadlock, whether or not that ends the run. */
void engine_record_stuck_job(Engine *engine, JobId job);
/* From `start_time` until now, the pending `job` occupied `gpus` of nodes or quota, which count as
 * idle. Record the intervals that are still open in SchedulerOps.destroy. */
void engine_record_standby(Engine *engine, JobId job, Millis start_time, int32_t gpus);
void engine_record_conflict(Engine *engine, Conflict conflict);
/* For the traced job. Takes ownership of `event.detail`. An event with the same reason, cause and
 * blocking job as the previous event extends the previous event. */
void engine_record_wait_event(Engine *engine, JobId job, WaitEvent event);

/* From now on, `job_count` more jobs of `team` are pending for `reason`; `job_count` may be
 * negative. The engine integrates the counts into Record.team_waits, up to the end of the record.
 */
void engine_count_pending_jobs(Engine *engine, int32_t team, WaitReason reason, int32_t job_count);
/* Like engine_count_pending_jobs, for jobs whose reason is that of `counter->clock`. */
void engine_count_clocked_jobs(Engine *engine, ClockedJobCounter *counter, int32_t job_count);
/* Each scheduling pass must end with this call if engine_get_idle_gpus is nonzero. */
void engine_set_pending_demand(Engine *engine, PendingGpuDemand demand);
