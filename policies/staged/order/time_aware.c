/* The time-aware fair-share order of NVIDIA's KAI scheduler. A team's fair share is its quota, up
 * to its demand, plus a part of the surplus by its weight, which past usage adjusts. The team with
 * the lowest ratio of allocated GPUs to fair share is scheduled first, and may reclaim GPUs from
 * teams that exceed their fair share. */
#include "policies/common/surplus_division.h"
#include "policies/staged/builtin_modules.h"
#include "policies/staged/order/share_usage.h"

#include <math.h>

/* The field names are public keys. */
typedef struct {
    double history; /* KAI's k value */
    Millis window, review;
} TimeAwareSettings;

static const Setting SETTINGS[] = {
    {FIELD_SETTING(TimeAwareSettings, history, SETTING_NUMBER), .default_value = "1",
     .help = "influence of past usage on a team's weight; 0 disables it", .max = MAX_SCORE_WEIGHT},
    {FIELD_SETTING(TimeAwareSettings, window, SETTING_DURATION), .default_value = "7d",
     .help = "sliding window for past usage", .min = 1},
    {FIELD_SETTING(TimeAwareSettings, review, SETTING_DURATION), .default_value = "5m",
     .help = "interval at which pending jobs check for GPUs to reclaim", .min = 1},
    {},
};

/* The GPUs of a parent include those of its descendants. */
typedef struct {
    int64_t requested_gpus; /* pending or allocated */
    int64_t allocated_gpus;
    double quota, ceiling, weight;
    double fair_share;
} TimeAwareTeam;

typedef struct {
    ShareUsage accounts; /* its ranking is by allocated GPUs over fair share */
    TimeAwareSettings settings;
    Millis fair_share_time;     /* at which the fair shares were computed, or UNSET */
    QueueShares sibling_shares; /* scratch */
    TimeAwareTeam teams[];
} TimeAwareOrder;

static void update_limits(void *order_state, Millis now)
{
    TimeAwareOrder *self = order_state;
    const Scenario *scenario = self->accounts.scenario;
    for (int32_t team = 0; team < scenario->teams.count; team++) {
        self->teams[team].quota = team_get_limit(scenario, team, LIMIT_QUOTA, now, nullptr);
        self->teams[team].ceiling = team_get_limit(scenario, team, LIMIT_CEILING, now, nullptr);
        self->teams[team].weight = team_get_limit(scenario, team, LIMIT_WEIGHT, now, nullptr);
    }
    self->fair_share_time = UNSET;
}

static void *create_order(const void *settings, const Scenario *scenario, TeamUsers *)
{
    TimeAwareOrder *self = g_malloc0(sizeof *self + scenario->teams.count * sizeof(TimeAwareTeam));
    self->settings = *(const TimeAwareSettings *)settings;
    share_usage_init(&self->accounts, scenario, nullptr, 0, self->settings.window);
    update_limits(self, 0);
    return self;
}

static void destroy_order(void *order_state)
{
    TimeAwareOrder *self = order_state;
    ARRAY_FREE(self->sibling_shares);
    share_usage_destroy(self);
}

/* Divides `gpus` among the descendants of `parent`, which is NONE for the root. */
static void compute_fair_shares(TimeAwareOrder *self, int32_t parent, double gpus, Millis now)
{
    const TreeRanking *tree = &self->accounts.ranking;
    /* In order of team index, so that rounding does not depend on the last ranking. */
    self->sibling_shares.count = 0;
    for (int32_t index = 0; index < tree->node_count; index++) {
        if (tree->parents[index] != parent)
            continue;
        const TimeAwareTeam *team = &self->teams[index];
        QueueShare share = {.queue = index,
                            .requested_gpus = fmin((double)team->requested_gpus, team->ceiling),
                            .over_quota_weight = team->weight};
        share.fair_share = fmin(team->quota, share.requested_gpus);
        gpus -= share.fair_share;
        if (share.fair_share < share.requested_gpus)
            share.usage = usage_tracker_get(&self->accounts.usage, index, now) /
                          (double)self->accounts.scenario->cluster.gpus;
        ARRAY_PUSH(self->sibling_shares, share);
    }
    surplus_divide_then_round(&self->sibling_shares, gpus, self->settings.history);
    FOR_EACH (share, self->sibling_shares)
        self->teams[share->queue].fair_share = share->fair_share;
    FOR_EACH (child, tree->children[parent == NONE ? tree->node_count : parent])
        if (tree->children[*child].count)
            compute_fair_shares(self, *child, self->teams[*child].fair_share, now);
}

static void update_fair_shares(TimeAwareOrder *self, Millis now)
{
    if (self->fair_share_time == now)
        return;
    compute_fair_shares(self, NONE, (double)self->accounts.scenario->cluster.gpus, now);
    self->fair_share_time = now;
    self->accounts.ranking_time = UNSET;
}

static void count_demand(void *order_state, const JobSignature *job, int32_t pending_gpus,
                         int32_t allocated_gpus)
{
    TimeAwareOrder *self = order_state;
    for (int32_t team = job->team; team != NONE; team = self->accounts.ranking.parents[team]) {
        self->teams[team].requested_gpus += pending_gpus + allocated_gpus;
        self->teams[team].allocated_gpus += allocated_gpus;
    }
    self->accounts.ranking_time = UNSET;
    if (pending_gpus + allocated_gpus)
        self->fair_share_time = UNSET;
}

static double get_allocation_ratio(const TimeAwareTeam *team)
{
    return (double)team->allocated_gpus / fmax(team->fair_share, MIN_SHARE);
}

static double get_team_score(void *order_state, int32_t team, Millis now)
{
    TimeAwareOrder *self = order_state;
    TreeRanking *ranking = &self->accounts.ranking;
    update_fair_shares(self, now);
    if (self->accounts.ranking_time != now) {
        for (int32_t index = 0; index < ranking->node_count; index++)
            ranking->ratios[index] = get_allocation_ratio(&self->teams[index]);
        tree_ranking_update(ranking);
        self->accounts.ranking_time = now;
    }
    return -ranking->ranks[team];
}

static double get_job_score(void *, const JobSignature *job, int64_t, Millis)
{
    return priority_to_tie_breaker(job->priority);
}

static double get_victim_score(void *order_state, const JobSignature *victim,
                               const JobSignature *preemptor, Millis now)
{
    TimeAwareOrder *self = order_state;
    int32_t victim_index = victim->team, preemptor_index = preemptor->team;
    if (victim_index == preemptor_index)
        return victim->priority < preemptor->priority;
    if (!tree_ranking_ascend_to_siblings(&self->accounts.ranking, &victim_index, &preemptor_index))
        return 0;
    update_fair_shares(self, now);
    const TimeAwareTeam *victim_team = &self->teams[victim_index];
    const TimeAwareTeam *preemptor_team = &self->teams[preemptor_index];
    double victim_gpus = (double)victim_team->allocated_gpus;
    double preemptor_gpus = (double)(preemptor_team->allocated_gpus + preemptor->gpus);
    bool may_reclaim =
        preemptor_gpus <= preemptor_team->fair_share && victim_gpus > victim_team->quota &&
        (victim_gpus > victim_team->fair_share || preemptor_gpus <= preemptor_team->quota);
    return may_reclaim ? 1 + get_allocation_ratio(victim_team) : 0;
}

static Millis get_reevaluation_interval(const void *order_state)
{
    const TimeAwareOrder *self = order_state;
    return self->settings.review;
}

static char *describe_score(void *order_state, const JobSignature *job, int64_t, Millis now)
{
    TimeAwareOrder *self = order_state;
    update_fair_shares(self, now);
    const TimeAwareTeam *team = &self->teams[job->team];
    return g_strdup_printf("team allocation %.0f GPUs, fair share %.0f, priority %d",
                           (double)team->allocated_gpus, team->fair_share, job->priority);
}

const OrderStage ORDER_TIME_AWARE = {
    .module = {.name = "time-aware",
               .help = "quota plus a surplus weighted by past usage, as in KAI",
               .settings = SETTINGS,
               .settings_size = sizeof(TimeAwareSettings)},
    .create = create_order,
    .destroy = destroy_order,
    .update_limits = update_limits,
    .get_job_score = get_job_score,
    .get_team_score = get_team_score,
    .describe_score = describe_score,
    .charge_usage = share_usage_charge,
    .count_demand = count_demand,
    .get_victim_score = get_victim_score,
    .get_reevaluation_interval = get_reevaluation_interval,
};
