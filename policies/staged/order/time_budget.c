/* Ai2's time-budget order. Teams are ranked by the ratio of used to budgeted GPU time in a sliding
 * window, and a job may preempt the jobs of a team whose ratio is higher by more than `margin`.
 *
 * A job with a protected run time of 0 is outside the budgets: it is not charged, ranks last, and
 * may be preempted by any job that is charged. */
#include "policies/staged/builtin_modules.h"
#include "policies/staged/order/share_usage.h"

#include <math.h>

/* The field names are public keys. */
typedef struct {
    Millis window, review;
    double margin;
} TimeBudgetSettings;

static const Setting SETTINGS[] = {
    {FIELD_SETTING(TimeBudgetSettings, window, SETTING_DURATION), .default_value = "7d",
     .help = "sliding window for past usage", .min = 1},
    {FIELD_SETTING(TimeBudgetSettings, margin, SETTING_FRACTION), .default_value = "5%",
     .help = "difference in usage / budget required for preemption"},
    {FIELD_SETTING(TimeBudgetSettings, review, SETTING_DURATION), .default_value = "5m",
     .help = "interval at which pending jobs check for victims", .min = 1},
    {},
};

typedef struct {
    ShareUsage accounts;
    TimeBudgetSettings settings;
} TimeBudgetOrder;

static void *create_order(const void *settings, const Scenario *scenario, TeamUsers *)
{
    TimeBudgetOrder *self = g_new(TimeBudgetOrder, 1);
    self->settings = *(const TimeBudgetSettings *)settings;
    share_usage_init(&self->accounts, scenario, nullptr, 0, self->settings.window);
    return self;
}

/* The penalty of an unprotected job exceeds the difference between any two team scores. */
static double get_job_score(void *order_state, const JobSignature *job, int64_t, Millis)
{
    const TimeBudgetOrder *self = order_state;
    return priority_to_tie_breaker(job->priority) -
           (job->is_unprotected ? self->accounts.ranking.node_count : 0);
}

static void charge_usage(void *order_state, const JobSignature *job, int32_t gpus, Millis now)
{
    if (!job->is_unprotected)
        share_usage_charge(order_state, job, gpus, now);
}

static double get_victim_score(void *order_state, const JobSignature *victim,
                               const JobSignature *preemptor, Millis now)
{
    TimeBudgetOrder *self = order_state;
    if (preemptor->is_unprotected)
        return 0;
    if (victim->is_unprotected)
        return INFINITY;
    if (victim->team == preemptor->team)
        return victim->priority < preemptor->priority;
    const TreeRanking *ranking = share_usage_get_ranking(&self->accounts, now);
    int32_t victim_team = victim->team, preemptor_team = preemptor->team;
    bool may_preempt = tree_ranking_ascend_to_siblings(ranking, &victim_team, &preemptor_team) &&
                       ranking->ratios[victim_team] >
                           ranking->ratios[preemptor_team] * (1 + self->settings.margin);
    return may_preempt ? 1 + ranking->ranks[victim->team] : 0;
}

static Millis get_reevaluation_interval(const void *order_state)
{
    const TimeBudgetOrder *self = order_state;
    return self->settings.review;
}

const OrderStage ORDER_TIME_BUDGET = {
    .module = {.name = "time-budget",
               .help = "lowest usage / budget first; teams with higher usage can be preempted",
               .settings = SETTINGS,
               .settings_size = sizeof(TimeBudgetSettings)},
    .create = create_order,
    .destroy = share_usage_destroy,
    .update_limits = share_usage_update_shares,
    .get_job_score = get_job_score,
    .get_team_score = share_usage_get_team_score,
    .describe_score = share_usage_describe_score,
    .charge_usage = charge_usage,
    .get_victim_score = get_victim_score,
    .get_reevaluation_interval = get_reevaluation_interval,
};
