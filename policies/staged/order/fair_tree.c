/* The fair-tree order. At each level of the tree of teams and their users, the sibling with the
 * lowest ratio of usage to share is scheduled first. Priority breaks ties. */
#include "policies/staged/builtin_modules.h"
#include "policies/staged/order/share_usage.h"

typedef struct {
    Millis half_life, window;
} FairTreeSettings;

static const Setting SETTINGS[] = {
    {FIELD_SETTING(FairTreeSettings, half_life, SETTING_DURATION), .default_value = "7d",
     .help = "half-life of usage decay", .min = 1},
    {FIELD_SETTING(FairTreeSettings, window, SETTING_DURATION),
     .help = "sliding window for mean usage, instead of decay", .min = 1},
    {},
};

static void *create_order(const void *untyped_settings, const Scenario *scenario, TeamUsers *users)
{
    const FairTreeSettings *settings = untyped_settings;
    ShareUsage *self = g_new(ShareUsage, 1);
    team_users_build(users, scenario);
    share_usage_init(self, scenario, users, settings->half_life, settings->window);
    return self;
}

/* The team's rank cancels the team score, so the sum of both scores is the user's negated rank. */
static double get_job_score(void *order_state, const JobSignature *job, int64_t, Millis now)
{
    ShareUsage *self = order_state;
    const int32_t *ranks = share_usage_get_ranking(self, now)->ranks;
    return ranks[job->team] - ranks[share_usage_get_user_account(self, job)] +
           priority_to_tie_breaker(job->priority);
}

/* Ranks can change at any time. */
static Millis get_score_horizon(const void *, int64_t, Millis now)
{
    return now;
}

const OrderStage ORDER_FAIR_TREE = {
    .module = {.name = "fair-tree",
               .help = "lowest usage / share first, at each level of the team and user tree",
               .settings = SETTINGS,
               .settings_size = sizeof(FairTreeSettings)},
    .create = create_order,
    .destroy = share_usage_destroy,
    .update_limits = share_usage_update_shares,
    .get_job_score = get_job_score,
    .get_score_horizon = get_score_horizon,
    .get_team_score = share_usage_get_team_score,
    .describe_score = share_usage_describe_score,
    .charge_usage = share_usage_charge,
};
