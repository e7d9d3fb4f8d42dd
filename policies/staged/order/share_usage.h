/* The share and the past usage of each account, for the orders that depend on usage. The accounts
 * are the teams, followed by the users if the order distinguishes them. */
#pragma once

#include "policies/common/job_signature.h"
#include "policies/common/tree_ranking.h"
#include "policies/common/usage_tracker.h"

typedef struct {
    const Scenario *scenario;
    const TeamUsers *users; /* nullptr if users are not distinguished */
    double *share_gpus;     /* by account */
    UsageTracker usage;     /* a parent's usage includes that of its descendants */
    TreeRanking ranking;
    Millis ranking_time; /* at which `ranking` was computed, or UNSET */
} ShareUsage;

/* Usage is averaged over `window` if that is positive, and otherwise decays with `half_life`. */
void share_usage_init(ShareUsage *self, const Scenario *scenario, const TeamUsers *users,
                      Millis half_life, Millis window);

/* Requires `self->users`. */
static inline int32_t share_usage_get_user_account(const ShareUsage *self, const JobSignature *job)
{
    return self->scenario->teams.count + job->team_user;
}

/* Returns the usage of `account` divided by its share. */
static inline double share_usage_get_ratio(ShareUsage *self, int32_t account, Millis now)
{
    return usage_tracker_get(&self->usage, account, now) / self->share_gpus[account];
}

/* Ranks the tree of accounts by ascending ratio. */
const TreeRanking *share_usage_get_ranking(ShareUsage *self, Millis now);

/* Functions for an OrderStage whose `order_state` has a ShareUsage as its first member. */

/* Also frees `order_state`. */
void share_usage_destroy(void *order_state);
void share_usage_update_shares(void *order_state, Millis now);
void share_usage_charge(void *order_state, const JobSignature *job, int32_t gpus, Millis now);
/* Returns the negated rank of `team`. */
double share_usage_get_team_score(void *order_state, int32_t team, Millis now);
char *share_usage_describe_score(void *order_state, const JobSignature *job, int64_t key,
                                 Millis now);
