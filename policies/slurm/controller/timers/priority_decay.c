#include "policies/slurm/controller/timers/priority_decay.h"

#include "policies/slurm/controller/acct_policy/acct_policy.h"
#include "policies/slurm/controller/priority/classic_fairshare.h"
#include "policies/slurm/controller/priority/fair_tree.h"
#include "sim/util/sorting.h"

#include <math.h>

/* Running jobs are prefetched, because their records are evicted from the CPU caches between
 * calculations. */
constexpr int JOB_PREFETCH_DISTANCE = 12;

struct PriorityDecay {
    const PrioritySettings *settings;
    const Scenario *scenario;
    const SlurmClock *clock;
    AssocUsageTree *assoc_usage;
    PriorityMultifactor *multifactor;
    UsedLimitsTable *used_limits;
    const RunningJobTable *running_jobs;
    const JobQueue *queue;
    bool needs_factors, affects_limits;
    double decay_factor; /* per second */
    Millis last_calc_time, next_reset_time;
    JobId *first_queued_jobs; /* scratch, by association; all NONE between calculations */
};

/* Returns the first reset of PriorityUsageResetPeriod after `time`, or NEVER. */
static Millis get_next_reset_time(const PriorityDecay *self, Millis time)
{
    Calendar calendar = scenario_get_calendar(self->scenario);
    switch (self->settings->usage_reset_period) {
    case RESET_NEVER:
        return NEVER;
    case RESET_MONTHLY:
        return calendar_get_month_start(calendar, time, 1, 1);
    case RESET_QUARTERLY:
        return calendar_get_month_start(calendar, time, 3, 1);
    case RESET_YEARLY:
        return calendar_get_month_start(calendar, time, 12, 1);
    default:
        break;
    }
    /* DAILY resets at each midnight, and WEEKLY at the start of Sunday; the calendar's weeks begin
     * on Monday. midnight_offset corrects for a daylight saving transition before the reset. */
    Millis period = self->settings->usage_reset_period == RESET_DAILY ? DAY : WEEK;
    Millis reset_time = time + period - (calendar_get_time_of_week(calendar, time) + DAY) % period;
    Millis midnight_offset =
        (calendar_get_time_of_week(calendar, reset_time) + DAY / 2) % DAY - DAY / 2;
    return MAX(reset_time - midnight_offset, time + 1);
}

PriorityDecay *priority_decay_new(const PrioritySettings *settings, const Scenario *scenario,
                                  const SlurmClock *clock, AssocUsageTree *assoc_usage,
                                  PriorityMultifactor *multifactor, UsedLimitsTable *used_limits,
                                  const RunningJobTable *running_jobs, const JobQueue *queue,
                                  bool reports_factors)
{
    PriorityDecay *self = g_new(PriorityDecay, 1);
    *self = (PriorityDecay){.settings = settings,
                            .scenario = scenario,
                            .clock = clock,
                            .assoc_usage = assoc_usage,
                            .multifactor = multifactor,
                            .used_limits = used_limits,
                            .running_jobs = running_jobs,
                            .queue = queue};
    self->needs_factors = settings->weight_fairshare > 0 || reports_factors;
    self->affects_limits =
        used_limits_table_has_budgets(used_limits) || used_limits_table_has_run_mins(used_limits);
    self->decay_factor =
        settings->decay_half_life ? fmax(1 - 0.693 / to_seconds(settings->decay_half_life), 0) : 1;
    self->last_calc_time =
        slurm_clock_get_tick(clock, settings->calc_period, 1) - settings->calc_period;
    self->next_reset_time = get_next_reset_time(self, 0);
    self->first_queued_jobs = g_new(JobId, assoc_usage->assoc_count);
    for (int32_t association = 0; association < assoc_usage->assoc_count; association++)
        self->first_queued_jobs[association] = NONE;

    priority_set_calc_time(multifactor, self->last_calc_time);
    if (settings->no_fair_tree)
        classic_fairshare_update_accounts(assoc_usage, settings);
    else
        fair_tree_calc_factors(assoc_usage);
    return self;
}

void priority_decay_free(PriorityDecay *self)
{
    g_free(self->first_queued_jobs);
    g_free(self);
}

Millis priority_decay_get_last_calc_time(const PriorityDecay *self)
{
    return self->last_calc_time;
}

bool priority_decay_affects_limits(const PriorityDecay *self)
{
    return self->affects_limits;
}

static Millis get_uncharged_time_limit(const RunningJobRec *running_job)
{
    return MAX(running_job->limit_end_time - running_job->charged_until, 0);
}

/* Charges the job up to `calc_time`. `decayed_seconds` is the duration of the uncharged interval
 * after decay. */
static void apply_new_usage(PriorityDecay *self, RunningJobRec *running_job, Millis calc_time,
                            double decayed_seconds)
{
    const JobDetails *details = running_job->details;
    assoc_usage_tree_add_usage(self->assoc_usage, details->association,
                               decayed_seconds * details->billable_tres * details->usage_factor);
    double elapsed_seconds = to_seconds(calc_time - running_job->charged_until);
    Millis previous_uncharged_time = get_uncharged_time_limit(running_job);
    running_job->charged_until = calc_time;
    if (self->affects_limits) {
        acct_policy_charge_usage(details, elapsed_seconds, decayed_seconds);
        acct_policy_add_run_time(details,
                                 get_uncharged_time_limit(running_job) - previous_uncharged_time);
    }
}

/* As in Slurm, all usage in the interval decays as if it had accrued at the interval's start. */
static double calc_decayed_seconds(const PriorityDecay *self, Millis duration)
{
    return to_seconds(duration) * pow(self->decay_factor, to_seconds(duration));
}

static void charge_job(PriorityDecay *self, RunningJobRec *running_job, Millis calc_time)
{
    apply_new_usage(self, running_job, calc_time,
                    calc_decayed_seconds(self, calc_time - running_job->charged_until));
}

void priority_decay_end_job(PriorityDecay *self, RunningJobRec *running_job)
{
    if (self->settings->is_multifactor)
        charge_job(self, running_job, self->clock->now);
    acct_policy_add_run_time(running_job->details, -get_uncharged_time_limit(running_job));
}

static void apply_decay(PriorityDecay *self, double factor)
{
    assoc_usage_tree_scale_usage(self->assoc_usage, factor);
    used_limits_table_decay_usage(self->used_limits, factor);
}

/* A running job to charge, or the first queued job of an association. */
typedef struct {
    JobId job; /* first, for compare_int32 */
    int32_t association;
    RunningJobRec *running_job; /* nullptr for a queued job */
} ClassicCalcStep;

/* The classic algorithm visits all jobs in order of id, so a user's factor includes the new usage
 * only of the jobs that precede the user's first queued job. */
static void charge_jobs_and_calc_classic_factors(PriorityDecay *self, Millis calc_time)
{
    ARRAY(ClassicCalcStep) steps = {};
    FOR_EACH (list, *job_queue_get_lists(self->queue)) {
        int32_t association = (*list)->details->association;
        JobId *first_job = &self->first_queued_jobs[association];
        JobId job = job_queue_get_rec(self->queue, (*list)->head_index)->job;
        if (*first_job == NONE)
            ARRAY_PUSH(steps, ((ClassicCalcStep){job, association, nullptr}));
        *first_job = *first_job == NONE ? job : MIN(*first_job, job);
    }
    FOR_EACH (step, steps) {
        step->job = self->first_queued_jobs[step->association];
        self->first_queued_jobs[step->association] = NONE;
    }
    FOR_EACH (running_job, self->running_jobs->running_recs)
        ARRAY_PUSH(steps, ((ClassicCalcStep){(*running_job)->job, NONE, *running_job}));
    if (steps.count)
        qsort(steps.data, steps.count, sizeof *steps.data, compare_int32);
    FOR_EACH (step, steps) {
        if (step->running_job)
            charge_job(self, step->running_job, calc_time);
        else
            classic_fairshare_calc_factor(self->assoc_usage, self->settings, step->association);
    }
    ARRAY_FREE(steps);
}

static void charge_running_jobs(PriorityDecay *self, Millis calc_time)
{
    const RunningJobRecArray *running_recs = &self->running_jobs->running_recs;
    Millis period = self->settings->calc_period;
    double decayed_period_seconds = calc_decayed_seconds(self, period);
    FOR_EACH (running_job, *running_recs) {
        if (running_job + JOB_PREFETCH_DISTANCE < running_recs->data + running_recs->count) {
            __builtin_prefetch(&running_job[JOB_PREFETCH_DISTANCE]->details);
            __builtin_prefetch(&running_job[JOB_PREFETCH_DISTANCE]->charged_until);
        }
        Millis uncharged_duration = calc_time - (*running_job)->charged_until;
        apply_new_usage(self, *running_job, calc_time,
                        uncharged_duration == period
                            ? decayed_period_seconds
                            : calc_decayed_seconds(self, uncharged_duration));
    }
}

static void run_calc(PriorityDecay *self)
{
    const PrioritySettings *settings = self->settings;
    Millis calc_time = self->last_calc_time += settings->calc_period;
    if (calc_time >= self->next_reset_time) {
        assoc_usage_tree_scale_usage(self->assoc_usage, 0);
        used_limits_table_reset_usage(self->used_limits);
        self->next_reset_time = get_next_reset_time(self, calc_time);
    }
    if (settings->no_fair_tree)
        classic_fairshare_update_accounts(self->assoc_usage, settings);
    apply_decay(self, pow(self->decay_factor, to_seconds(settings->calc_period)));
    if (settings->no_fair_tree && settings->weight_fairshare > 0)
        charge_jobs_and_calc_classic_factors(self, calc_time);
    else
        charge_running_jobs(self, calc_time);
}

/* The usage of periods in which no job starts or ends is a geometric series. */
static void fast_forward_periods(PriorityDecay *self, int64_t period_count)
{
    Millis period = self->settings->calc_period;
    double period_decay = pow(self->decay_factor, to_seconds(period));
    double total_decay = pow(period_decay, (double)period_count);
    double series_sum =
        period_decay < 1 ? (1 - total_decay) / (1 - period_decay) : (double)period_count;
    self->last_calc_time += period_count * period;
    apply_decay(self, total_decay);
    FOR_EACH (running_job, self->running_jobs->running_recs)
        apply_new_usage(self, *running_job, self->last_calc_time,
                        series_sum * calc_decayed_seconds(self, period));
}

bool priority_decay_run_due_calcs(PriorityDecay *self)
{
    const PrioritySettings *settings = self->settings;
    Millis now = self->clock->now;
    if (!settings->is_multifactor || now < self->last_calc_time + settings->calc_period)
        return false;
    while (now >= self->last_calc_time + settings->calc_period) {
        run_calc(self);
        int64_t period_count =
            (MIN(now, self->next_reset_time) - self->last_calc_time) / settings->calc_period - 1;
        if (period_count > 0)
            fast_forward_periods(self, period_count);
    }
    priority_set_calc_time(self->multifactor, self->last_calc_time);
    if (!settings->no_fair_tree && self->needs_factors)
        fair_tree_calc_factors(self->assoc_usage);
    return true;
}
