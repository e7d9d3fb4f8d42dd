#include "policies/staged/order/share_usage.h"

#include <math.h>

void share_usage_init(ShareUsage *self, const Scenario *scenario, const TeamUsers *users,
                      Millis half_life, Millis window)
{
    *self = (ShareUsage){.scenario = scenario, .users = users};
    tree_ranking_init(&self->ranking, scenario, users);
    usage_tracker_init(&self->usage, self->ranking.node_count, half_life, window);
    self->share_gpus = g_new(double, self->ranking.node_count);
    share_usage_update_shares(self, 0);
}

void share_usage_destroy(void *order_state)
{
    ShareUsage *self = order_state;
    tree_ranking_clear(&self->ranking);
    usage_tracker_clear(&self->usage);
    g_free(self->share_gpus);
    g_free(order_state);
}

void share_usage_update_shares(void *order_state, Millis now)
{
    ShareUsage *self = order_state;
    const Scenario *scenario = self->scenario;
    int32_t team_count = scenario->teams.count;
    double *shares = self->share_gpus;
    compute_team_fractions(scenario, now, shares);
    for (int32_t team = 0; team < team_count; team++)
        shares[team] = fmax(shares[team] * (double)scenario->cluster.gpus, MIN_SHARE);
    for (int32_t account = team_count; account < self->ranking.node_count; account++) {
        const TeamUser *user = &self->users->entries.data[account - team_count];
        shares[account] = fmax(shares[user->team] * user->fraction, MIN_SHARE);
    }
    self->ranking_time = UNSET;
}

void share_usage_charge(void *order_state, const JobSignature *job, int32_t gpus, Millis now)
{
    ShareUsage *self = order_state;
    int32_t account = self->users ? share_usage_get_user_account(self, job) : job->team;
    for (; account != NONE; account = self->ranking.parents[account])
        usage_tracker_charge(&self->usage, account, gpus, now);
}

const TreeRanking *share_usage_get_ranking(ShareUsage *self, Millis now)
{
    if (self->ranking_time != now) {
        for (int32_t account = 0; account < self->ranking.node_count; account++)
            self->ranking.ratios[account] = share_usage_get_ratio(self, account, now);
        tree_ranking_update(&self->ranking);
        self->ranking_time = now;
    }
    return &self->ranking;
}

double share_usage_get_team_score(void *order_state, int32_t team, Millis now)
{
    return -share_usage_get_ranking(order_state, now)->ranks[team];
}

char *share_usage_describe_score(void *order_state, const JobSignature *job, int64_t, Millis now)
{
    return g_strdup_printf("team usage / share %.3g, priority %d",
                           share_usage_get_ratio(order_state, job->team, now), job->priority);
}
