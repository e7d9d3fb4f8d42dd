/* Counts GPUs by team, job class and user, and checks a request against the scenario's limits and
 * the per-team caps that a policy sets. Unlike the engine's counts, the tracker's include every
 * charge by the scheduler, even for jobs that have not started. A team's count includes its
 * descendants'.
 */
#pragma once

#include "policies/common/team_users.h"
#include "sim/engine/active_limits.h"
#include "sim/model/record.h"

/* The accounts to which a job's GPUs are charged. Part of a hash key, so it has no padding. */
typedef struct {
    int32_t team, job_class;
    int32_t team_user;          /* index in TeamUsers.entries, or NONE */
    int32_t is_non_preemptible; /* 0 or 1 */
} ChargeKey;

/* Every cap is initially UNLIMITED. */
typedef struct {
    int64_t gpus, non_preemptible_gpus;
    int64_t cap, non_preemptible_cap;
    WaitReason cap_reason;                    /* of the jobs that `cap` rejects */
    int64_t max_cap, max_non_preemptible_cap; /* over the whole run; set once by the policy */
    bool has_changed;                         /* the team is in LimitTracker.changed_teams */
} TeamLimitUsage;

typedef struct {
    const Scenario *scenario;
    const ActiveLimits *limits;
    TeamUsers users; /* built only if any user has a ceiling */
    TeamLimitUsage *teams;
    int64_t *class_gpus, *user_gpus;
    /* The teams for which limit_tracker_check may return a different result than at the last
     * limit_tracker_reset_changes. If `all_changed` is true, every team counts as changed. */
    IndexArray changed_teams;
    bool have_all_teams_changed;
} LimitTracker;

constexpr WaitReason NOT_REJECTED = REASON_COUNT;

typedef struct {
    WaitReason reason; /* or NOT_REJECTED */
    int64_t shortfall; /* GPUs that other jobs must release; UNLIMITED if no release suffices */
} Rejection;

void limit_tracker_init(LimitTracker *tracker, const Scenario *scenario,
                        const ActiveLimits *limits);
void limit_tracker_clear(LimitTracker *tracker);

void limit_tracker_set_cap(LimitTracker *tracker, int32_t team, int64_t cap, WaitReason reason);
void limit_tracker_set_non_preemptible_cap(LimitTracker *tracker, int32_t team, int64_t cap);
/* A scheduler that uses the change list must call this from SchedulerOps.on_limits_changed. */
void limit_tracker_mark_all_changed(LimitTracker *tracker);
void limit_tracker_reset_changes(LimitTracker *tracker);

/* `gpus` is negative to release GPUs. */
void limit_tracker_charge(LimitTracker *tracker, ChargeKey key, int64_t gpus);
/* Checks whether `gpus` more GPUs may be charged to `key`. */
Rejection limit_tracker_check(const LimitTracker *tracker, ChargeKey key, int64_t gpus);
/* Returns whether `gpus` alone exceeds the maximum over time of a cap that applies to `key`. */
bool limit_tracker_never_admits(const LimitTracker *tracker, ChargeKey key, int64_t gpus);

static inline bool limit_tracker_admits(const LimitTracker *tracker, ChargeKey key, int64_t gpus)
{
    return limit_tracker_check(tracker, key, gpus).reason == NOT_REJECTED;
}
