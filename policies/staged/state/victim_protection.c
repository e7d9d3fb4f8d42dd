#include "policies/staged/state/victim_protection.h"

#include "sim/util/timer_queue.h"

/* `cascade_depth` and `victim_count` are reset when the job starts. */
typedef struct {
    int32_t preemption_count; /* with this job as the victim */
    int32_t cascade_depth;    /* 1 if the job's preemptor had not itself been preempted */
    int32_t victim_count;     /* including the victims for nominations that were revoked */
} PreemptionCounters;

struct VictimProtection {
    const PreemptionSettings *settings;
    const Scenario *scenario;
    const StagedClock *clock;
    bool preempts, is_enabled;
    PreemptionCounters *counters; /* by job; nullptr unless `settings` has a limit */
    TimerQueue expiry_timers;     /* by job */
};

static bool has_protected_jobs(const Scenario *scenario)
{
    FOR_EACH (job_class, scenario->classes)
        if (job_class->preemptible_by || job_class->protected_runtime > 0)
            return true;
    FOR_EACH (attributes, scenario->trace.attributes)
        if (attributes->protected_runtime > 0)
            return true;
    return false;
}

VictimProtection *victim_protection_new(const StagedPolicy *policy, const Scenario *scenario,
                                        Engine *engine, const StagedClock *clock)
{
    const PreemptionSettings *settings = staged_policy_get_preemption_settings(policy);
    bool preempts = policy->preemption->preempts;
    bool has_limit = settings->max_evictions || settings->max_cascade || settings->max_victims;
    VictimProtection *self = g_new(VictimProtection, 1);
    *self =
        (VictimProtection){.settings = settings,
                           .scenario = scenario,
                           .clock = clock,
                           .preempts = preempts,
                           .is_enabled = preempts && (has_limit || has_protected_jobs(scenario))};
    if (has_limit && !(self->counters = TRY_NEW(PreemptionCounters, scenario->trace.jobs.count)))
        engine_fail_out_of_memory(engine);
    return self;
}

void victim_protection_free(VictimProtection *self)
{
    timer_queue_clear(&self->expiry_timers);
    g_free(self->counters);
    g_free(self);
}

bool victim_protection_is_enabled(const VictimProtection *self)
{
    return self->is_enabled;
}

bool victim_protection_allows_preemptor(const VictimProtection *self, const StagedClass *preemptor)
{
    return self->preempts && !preemptor->variant.may_not_preempt;
}

bool victim_protection_allows_class(const VictimProtection *self, const StagedClass *preemptor,
                                    const StagedClass *victim)
{
    const bool *preemptible_by =
        self->scenario->classes.data[victim->signature.job_class].preemptible_by;
    return self->preempts && victim->is_preemptible &&
           (!preemptible_by || preemptible_by[preemptor->signature.job_class]);
}

ConflictKind victim_protection_check_victim(const VictimProtection *self,
                                            const StagedClass *preemptor,
                                            const JobAllocation *victim)
{
    if (!victim->is_preemptible ||
        !victim_protection_allows_class(self, preemptor, get_allocation_class(victim)))
        return CONFLICT_NON_PREEMPTIBLE;
    if (victim->state == ALLOCATION_NOMINATED)
        return NO_CONFLICT;
    if (self->clock->now < victim->protected_until)
        return CONFLICT_PROTECTED;
    int32_t max_count = self->settings->max_evictions;
    return max_count && self->counters[victim->job].preemption_count >= max_count ? CONFLICT_CASCADE
                                                                                  : NO_CONFLICT;
}

ClassVariant victim_protection_get_variant(const VictimProtection *self, JobId job)
{
    ClassVariant variant = {};
    if (!self->counters)
        return variant;
    if (self->settings->max_cascade)
        variant.may_not_preempt = self->counters[job].cascade_depth >= self->settings->max_cascade;
    if (self->settings->max_victims)
        variant.victim_count = self->counters[job].victim_count;
    return variant;
}

void victim_protection_on_job_started(VictimProtection *self, JobAllocation *allocation)
{
    if (!self->is_enabled)
        return;
    JobId job = allocation->job;
    Millis duration =
        job_get_protected_runtime(self->scenario, &self->scenario->trace.jobs.data[job]);
    if (duration > 0 && get_allocation_class(allocation)->is_preemptible) {
        allocation->protected_until = self->clock->now + duration;
        timer_queue_set(&self->expiry_timers, (Timer){allocation->protected_until, job, job});
    }
    if (self->counters)
        self->counters[job].cascade_depth = self->counters[job].victim_count = 0;
}

void victim_protection_on_job_preempted(VictimProtection *self, JobId preemptor, JobId victim)
{
    if (!self->counters)
        return;
    self->counters[preemptor].victim_count++;
    self->counters[victim].preemption_count++;
    self->counters[victim].cascade_depth = self->counters[preemptor].cascade_depth + 1;
}

void victim_protection_on_job_released(VictimProtection *self, const JobAllocation *allocation)
{
    if (allocation->protected_until)
        timer_queue_cancel(&self->expiry_timers, allocation->job);
}

bool victim_protection_remove_expired_timers(VictimProtection *self)
{
    bool has_expired_timer = timer_queue_peek_time(&self->expiry_timers) <= self->clock->now;
    while (timer_queue_peek_time(&self->expiry_timers) <= self->clock->now)
        timer_queue_pop(&self->expiry_timers);
    return has_expired_timer;
}

Millis victim_protection_get_next_expiry_time(const VictimProtection *self)
{
    return timer_queue_peek_time(&self->expiry_timers);
}
