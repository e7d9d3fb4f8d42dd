#include "policies/slurm/controller/timers/sched_timers.h"

#include "sim/util/timer_queue.h"

struct SchedTimers {
    const SlurmConfig *config;
    const SlurmClock *clock;
    const JobQueue *queue;
    bool checks_budgets;
    Millis sched_interval, backfill_interval;

    /* When each timer is due, or NEVER if it is disarmed. */
    Millis full_pass_time, quick_pass_time, backfill_time, budget_check_time, array_time;
    Millis last_full_pass_time, last_quick_pass_time, last_backfill_time;
    bool is_immediate_pass_due;
    bool are_all_jobs_held;
    TimerQueue job_timers; /* by JobId */
};

SchedTimers *sched_timers_new(const SlurmConfig *config, const SlurmClock *clock,
                              const JobQueue *queue, bool has_budgets)
{
    SchedTimers *self = g_new(SchedTimers, 1);
    Millis backfill_interval = MAX(config->backfill.interval, SECOND);
    *self = (SchedTimers){.config = config,
                          .clock = clock,
                          .queue = queue,
                          .checks_budgets = has_budgets && !config->enforces_safe_limits,
                          .sched_interval = MAX(config->sched_interval, SECOND),
                          .backfill_interval = backfill_interval,
                          .full_pass_time = NEVER,
                          .quick_pass_time = NEVER,
                          .backfill_time = config->backfill.is_enabled
                                               ? slurm_clock_get_tick(clock, backfill_interval, 1)
                                               : NEVER,
                          .budget_check_time = NEVER,
                          .array_time = NEVER,
                          .last_full_pass_time = -NEVER,
                          .last_quick_pass_time = -NEVER};
    return self;
}

void sched_timers_free(SchedTimers *self)
{
    timer_queue_clear(&self->job_timers);
    g_free(self);
}

Millis sched_timers_get_next_time(const SchedTimers *self)
{
    Millis next_time = MIN(self->full_pass_time, self->quick_pass_time);
    next_time = MIN(next_time, self->backfill_time);
    next_time = MIN(next_time, self->array_time);
    next_time = MIN(next_time, self->budget_check_time);
    return MIN(next_time, timer_queue_peek_time(&self->job_timers));
}

/* Backfill runs at a fixed interval while jobs are queued. With an empty queue it sleeps, and
 * resumes on the one-second tick after the next change. */
static Millis get_next_backfill_time(const SchedTimers *self)
{
    Millis now = self->clock->now, interval = self->backfill_interval;
    Millis due_time = self->last_backfill_time + interval;
    if (due_time >= now)
        return due_time;
    return job_queue_is_empty(self->queue)
               ? slurm_clock_get_tick(self->clock, SECOND, now)
               : due_time + (now - due_time + interval - 1) / interval * interval;
}

void sched_timers_arm_periodic_passes(SchedTimers *self)
{
    self->are_all_jobs_held = false;
    if (self->full_pass_time == NEVER)
        self->full_pass_time =
            slurm_clock_get_tick(self->clock, self->sched_interval,
                                 MAX(self->clock->now, self->last_full_pass_time + 1));
    if (self->backfill_time == NEVER && self->config->backfill.is_enabled)
        self->backfill_time = get_next_backfill_time(self);
}

void sched_timers_request_pass(SchedTimers *self)
{
    sched_timers_arm_periodic_passes(self);
    if (self->quick_pass_time != NEVER)
        return;
    Millis now = self->clock->now;
    /* Slurm ran a full pass on the previous tick, even if the model skipped that pass. */
    Millis previous_tick =
        slurm_clock_get_tick(self->clock, self->sched_interval, now) - self->sched_interval;
    Millis last_pass_time =
        MAX(MAX(previous_tick, self->last_full_pass_time), self->last_quick_pass_time);
    self->quick_pass_time = slurm_clock_get_tick(
        self->clock, SECOND, MAX(now, last_pass_time + MAX(self->config->batch_sched_delay, 1)));
}

void sched_timers_request_immediate_pass(SchedTimers *self)
{
    if (self->config->defer) {
        sched_timers_request_pass(self);
    } else {
        sched_timers_arm_periodic_passes(self);
        self->is_immediate_pass_due = true;
    }
}

void sched_timers_repeat_full_pass(SchedTimers *self)
{
    self->full_pass_time = self->clock->now + self->sched_interval;
}

void sched_timers_repeat_backfill(SchedTimers *self)
{
    self->backfill_time = get_next_backfill_time(self);
}

bool sched_timers_is_main_pass_due(const SchedTimers *self)
{
    return MIN(self->full_pass_time, self->quick_pass_time) <= self->clock->now;
}

SchedPass sched_timers_pop_pass(SchedTimers *self)
{
    Millis now = self->clock->now;
    bool is_immediate_pass_due = self->is_immediate_pass_due;
    self->is_immediate_pass_due = false;
    if (self->full_pass_time <= now) {
        self->last_full_pass_time = now;
        self->full_pass_time = self->quick_pass_time = NEVER;
        return SCHED_PASS_FULL;
    }
    if (self->quick_pass_time <= now) {
        self->last_quick_pass_time = now;
        self->quick_pass_time = NEVER;
        return SCHED_PASS_QUICK;
    }
    if (is_immediate_pass_due)
        return SCHED_PASS_QUICK;
    if (self->backfill_time <= now) {
        self->last_backfill_time = now;
        self->backfill_time = NEVER;
        return SCHED_PASS_BACKFILL;
    }
    return SCHED_PASS_NONE;
}

void sched_timers_end_main_pass(SchedTimers *self, SchedPass pass, bool are_all_jobs_held)
{
    self->are_all_jobs_held =
        are_all_jobs_held && (pass == SCHED_PASS_FULL || self->are_all_jobs_held);
}

bool sched_timers_are_all_jobs_held(const SchedTimers *self)
{
    return self->are_all_jobs_held;
}

static bool disarm_if_due(Millis *due_time, Millis now)
{
    if (*due_time > now)
        return false;
    *due_time = NEVER;
    return true;
}

void sched_timers_set_array_timer(SchedTimers *self, Millis time)
{
    self->array_time = time;
}

bool sched_timers_pop_array_timer(SchedTimers *self)
{
    return disarm_if_due(&self->array_time, self->clock->now);
}

void sched_timers_arm_budget_check(SchedTimers *self, Millis time)
{
    if (self->checks_budgets && self->budget_check_time == NEVER)
        self->budget_check_time = slurm_clock_get_tick(self->clock, PERIODIC_TIMEOUT, time);
}

bool sched_timers_pop_budget_check(SchedTimers *self)
{
    return disarm_if_due(&self->budget_check_time, self->clock->now);
}

void sched_timers_set_job_timer(SchedTimers *self, JobId job, Millis time)
{
    if (time >= NEVER)
        timer_queue_cancel(&self->job_timers, job);
    else
        timer_queue_set(&self->job_timers, (Timer){time, job, job});
}

void sched_timers_set_earliest_job_timer(SchedTimers *self, JobId job, Millis time)
{
    TimerQueue *timers = &self->job_timers;
    if (!timer_queue_contains(timers, job) ||
        time < timers->timers.data[timers->heap_indices.data[job]].time)
        timer_queue_set(timers, (Timer){time, job, job});
}

bool sched_timers_has_job_timer(const SchedTimers *self, JobId job)
{
    return timer_queue_contains(&self->job_timers, job);
}

JobId sched_timers_pop_job_timer(SchedTimers *self)
{
    return timer_queue_peek_time(&self->job_timers) <= self->clock->now
               ? timer_queue_pop(&self->job_timers)
               : NONE;
}
