/* The fair-share order. With the weights from the settings, a pending job's score is
 *
 *       age   * ln(1 + seconds pending)
 *     + usage * (1 - the team's usage / the team's share)
 *     + user  * (1 - the user's usage / the user's share)
 *     + tier  * priority
 *     - size  * the job's GPUs / the cluster's GPUs
 *
 * Usage and shares are in GPUs. Usage decays with `half_life`, or is the mean over `window`. */
#include "policies/staged/builtin_modules.h"
#include "policies/staged/order/share_usage.h"

#include <math.h>

/* The field names are public keys. `age`, `usage`, `tier`, `size` and `user` are the weights. */
typedef struct {
    double age, usage, tier, size, user;
    Millis half_life, window;
    bool exceed_share;
} FairShareSettings;

#define WEIGHT_SETTING(field)                                                                      \
    FIELD_SETTING(FairShareSettings, field, SETTING_NUMBER), .max = MAX_SCORE_WEIGHT

static const Setting SETTINGS[] = {
    {WEIGHT_SETTING(age), .default_value = "1", .help = "weight of ln(1 + seconds pending)"},
    {WEIGHT_SETTING(usage), .default_value = "10",
     .help = "weight of (1 - team usage / team share)"},
    {WEIGHT_SETTING(tier), .default_value = "1", .help = "weight of priority"},
    {WEIGHT_SETTING(size), .default_value = "1",
     .help = "weight of the penalty for job GPUs / cluster GPUs"},
    {WEIGHT_SETTING(user), .default_value = "0", .help = "weight of (1 - user usage / user share)"},
    {FIELD_SETTING(FairShareSettings, half_life, SETTING_DURATION), .default_value = "7d",
     .help = "half-life of usage decay", .min = 1},
    {FIELD_SETTING(FairShareSettings, window, SETTING_DURATION),
     .help = "sliding window for mean usage, instead of decay", .min = 1},
    {FIELD_SETTING(FairShareSettings, exceed_share, SETTING_BOOL), .default_value = "true",
     .help = "if false, each team is capped at its share"},
    {},
};

typedef struct {
    ShareUsage accounts;
    FairShareSettings settings;
    double cluster_gpus;
} FairShareOrder;

static void *create_order(const void *settings, const Scenario *scenario, TeamUsers *users)
{
    FairShareOrder *self = g_new(FairShareOrder, 1);
    self->settings = *(const FairShareSettings *)settings;
    self->cluster_gpus = (double)scenario->cluster.gpus;
    bool distinguishes_users = self->settings.user > 0;
    if (distinguishes_users)
        team_users_build(users, scenario);
    share_usage_init(&self->accounts, scenario, distinguishes_users ? users : nullptr,
                     self->settings.half_life, self->settings.window);
    return self;
}

/* The score */

static int64_t get_sort_key(const void *order_state, const Job *, Millis pending_since)
{
    const FairShareOrder *self = order_state;
    return self->settings.age > 0 ? pending_since : 0;
}

static double get_age_term(const FairShareOrder *self, Millis pending_since, Millis time)
{
    return self->settings.age * log(1 + to_seconds(time - pending_since));
}

static double get_size_term(const FairShareOrder *self, const JobSignature *job)
{
    return self->settings.size * job->gpus / self->cluster_gpus;
}

static double get_user_term(FairShareOrder *self, const JobSignature *job, Millis now)
{
    if (!self->accounts.users)
        return 0;
    int32_t account = share_usage_get_user_account(&self->accounts, job);
    return self->settings.user * (1 - share_usage_get_ratio(&self->accounts, account, now));
}

/* Returns the sum of the terms that do not depend on usage. */
static double sum_job_terms(const FairShareOrder *self, const JobSignature *job,
                            Millis pending_since, Millis time)
{
    return get_age_term(self, pending_since, time) +
           (self->settings.tier * job->priority - get_size_term(self, job));
}

static double get_job_score(void *order_state, const JobSignature *job, int64_t pending_since,
                            Millis time)
{
    return sum_job_terms(order_state, job, pending_since, time) +
           get_user_term(order_state, job, time);
}

static double get_team_score(void *order_state, int32_t team, Millis now)
{
    FairShareOrder *self = order_state;
    return self->settings.usage * (1 - share_usage_get_ratio(&self->accounts, team, now));
}

static int32_t get_team_cap(const void *order_state, int32_t team)
{
    const FairShareOrder *self = order_state;
    /* Prevents a share such as a third of 24 GPUs from being truncated to 7. */
    constexpr double TOLERANCE = 1e-7;
    return self->settings.exceed_share ? UNLIMITED
                                       : (int32_t)(self->accounts.share_gpus[team] + TOLERANCE);
}

static char *describe_score(void *order_state, const JobSignature *job, int64_t pending_since,
                            Millis now)
{
    FairShareOrder *self = order_state;
    double team_score = get_team_score(self, job->team, now);
    return g_strdup_printf("score %.2f = age %.2f, usage %+.2f, tier %+.2f, size %+.2f",
                           team_score + get_job_score(self, job, pending_since, now),
                           get_age_term(self, pending_since, now),
                           team_score + get_user_term(self, job, now),
                           self->settings.tier * job->priority, -get_size_term(self, job));
}

/* Bounds on the score. They speed up the search for the first job, and do not affect the order. */

static Millis get_score_horizon(const void *order_state, int64_t pending_since, Millis now)
{
    const FairShareOrder *self = order_state;
    /* A user's mean over a window can fall at any rate, so it cannot be extrapolated. */
    return self->accounts.users && self->settings.window
               ? now
               : now + (now - pending_since) / 256 + MINUTE;
}

/* Returns the maximum of 1 - usage / share until `end_time`. Usage falls fastest if the account has
 * no GPUs, and an exponential decay stays above its tangent at `now`. */
static double get_max_unused_fraction(FairShareOrder *self, int32_t account, Millis now,
                                      Millis end_time)
{
    constexpr double TOLERANCE = 1e-9;
    double min_decay_factor =
        1 - self->accounts.usage.decayed_usage.decay_rate * (double)(end_time - now) - TOLERANCE;
    return 1 + TOLERANCE -
           share_usage_get_ratio(&self->accounts, account, now) * MAX(min_decay_factor, 0);
}

static double get_max_team_score(void *order_state, int32_t team, Millis now, Millis end_time)
{
    FairShareOrder *self = order_state;
    return self->settings.window
               ? INFINITY
               : self->settings.usage * get_max_unused_fraction(self, team, now, end_time);
}

static double get_max_job_score(void *order_state, const JobSignature *job, int64_t pending_since,
                                Millis now, Millis end_time)
{
    FairShareOrder *self = order_state;
    double max_user_term = 0;
    if (self->accounts.users) {
        int32_t account = share_usage_get_user_account(&self->accounts, job);
        max_user_term = self->settings.user * get_max_unused_fraction(self, account, now, end_time);
    }
    return sum_job_terms(self, job, pending_since, end_time) + max_user_term;
}

static double get_dominant_priority_gap(const void *order_state)
{
    const FairShareOrder *self = order_state;
    constexpr double TOLERANCE = 1;
    double max_age_term = get_age_term(self, 0, NEVER);
    return self->settings.tier > 0 ? (max_age_term + TOLERANCE) / self->settings.tier : INFINITY;
}

const OrderStage ORDER_FAIR_SHARE = {
    .module = {.name = "fair-share",
               .help = "score from pending time, recent team usage, priority and size",
               .settings = SETTINGS,
               .settings_size = sizeof(FairShareSettings)},
    .create = create_order,
    .destroy = share_usage_destroy,
    .update_limits = share_usage_update_shares,
    .get_sort_key = get_sort_key,
    .get_job_score = get_job_score,
    .get_score_horizon = get_score_horizon,
    .get_team_score = get_team_score,
    .get_max_team_score = get_max_team_score,
    .get_max_job_score = get_max_job_score,
    .get_dominant_priority_gap = get_dominant_priority_gap,
    .describe_score = describe_score,
    .charge_usage = share_usage_charge,
    .get_team_cap = get_team_cap,
};
