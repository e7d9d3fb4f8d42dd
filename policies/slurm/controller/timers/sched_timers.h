/* The timers of slurmctld's scheduling passes and periodic checks, and one timer for each job. A
 * periodic timer is armed only after a change that could make its pass start a job. */
#pragma once

#include "policies/slurm/controller/queue/job_queue.h"

typedef enum {
    SCHED_PASS_NONE,
    SCHED_PASS_FULL,  /* the main scheduler on the whole queue, every sched_interval */
    SCHED_PASS_QUICK, /* the main scheduler to default_queue_depth, triggered by an event */
    SCHED_PASS_BACKFILL
} SchedPass;

typedef struct SchedTimers SchedTimers;

SchedTimers *sched_timers_new(const SlurmConfig *config, const SlurmClock *clock,
                              const JobQueue *queue, bool has_budgets);
void sched_timers_free(SchedTimers *self);

/* Returns when the first timer is due, or NEVER. */
Millis sched_timers_get_next_time(const SchedTimers *self);

/* Scheduling passes */

/* Arms the full pass and the backfill cycle, after a change that may let a job start. */
void sched_timers_arm_periodic_passes(SchedTimers *self);
/* Arms the periodic passes, and a quick pass subject to batch_sched_delay. */
void sched_timers_request_pass(SchedTimers *self);
/* Called after jobs have released nodes. Arms the periodic passes and, unless `defer` is set, an
 * immediate quick pass. */
void sched_timers_request_immediate_pass(SchedTimers *self);
/* Rearms the timer of the pass that has just run, even if the state is unchanged. */
void sched_timers_repeat_full_pass(SchedTimers *self);
void sched_timers_repeat_backfill(SchedTimers *self);

/* Returns whether the full pass, or a quick pass from sched_timers_request_pass, is due. */
bool sched_timers_is_main_pass_due(const SchedTimers *self);
/* Returns the first pass that is due, and disarms its timer. */
SchedPass sched_timers_pop_pass(SchedTimers *self);

/* `are_all_jobs_held` is true if limits held every job that the pass reached. */
void sched_timers_end_main_pass(SchedTimers *self, SchedPass pass, bool are_all_jobs_held);
/* Returns whether limits held every job in the last full pass, with no state change since. */
bool sched_timers_are_all_jobs_held(const SchedTimers *self);

/* Other timers. Each pop function disarms its timer if the timer is due. */

/* Sets the time at which a completed array task stops counting against the array's task limit. */
void sched_timers_set_array_timer(SchedTimers *self, Millis time);
bool sched_timers_pop_array_timer(SchedTimers *self);

/* Arms the first check at or after `time`, if a running job can exhaust a budget. */
void sched_timers_arm_budget_check(SchedTimers *self, Millis time);
bool sched_timers_pop_budget_check(SchedTimers *self);

/* Replaces the timer of `job`. A `time` of NEVER or later cancels it. */
void sched_timers_set_job_timer(SchedTimers *self, JobId job, Millis time);
/* Sets the timer of `job`, unless it is already set to an earlier time. */
void sched_timers_set_earliest_job_timer(SchedTimers *self, JobId job, Millis time);
bool sched_timers_has_job_timer(const SchedTimers *self, JobId job);
/* Returns a job whose timer is due, or NONE. */
JobId sched_timers_pop_job_timer(SchedTimers *self);
