#include "policies/common/limit_tracker.h"

void limit_tracker_init(LimitTracker *tracker, const Scenario *scenario, const ActiveLimits *limits)
{
    *tracker = (LimitTracker){.scenario = scenario,
                              .limits = limits,
                              .teams = g_new(TeamLimitUsage, scenario->teams.count),
                              .class_gpus = g_new0(int64_t, scenario->classes.count),
                              .have_all_teams_changed = true};
    for (int32_t team = 0; team < scenario->teams.count; team++)
        tracker->teams[team] = (TeamLimitUsage){.cap = UNLIMITED,
                                                .non_preemptible_cap = UNLIMITED,
                                                .max_cap = UNLIMITED,
                                                .max_non_preemptible_cap = UNLIMITED};
    team_users_build_for_ceilings(&tracker->users, scenario);
    tracker->user_gpus = g_new0(int64_t, tracker->users.entries.count);
}

void limit_tracker_clear(LimitTracker *tracker)
{
    g_free(tracker->teams);
    g_free(tracker->class_gpus);
    g_free(tracker->user_gpus);
    team_users_clear(&tracker->users);
    ARRAY_FREE(tracker->changed_teams);
}

static void mark_team_changed(LimitTracker *tracker, int32_t team)
{
    tracker->have_all_teams_changed |= tracker->scenario->teams.data[team].has_children;
    if (!tracker->teams[team].has_changed)
        ARRAY_PUSH(tracker->changed_teams, team);
    tracker->teams[team].has_changed = true;
}

void limit_tracker_set_cap(LimitTracker *tracker, int32_t team, int64_t cap, WaitReason reason)
{
    if (tracker->teams[team].cap != cap || tracker->teams[team].cap_reason != reason)
        mark_team_changed(tracker, team);
    tracker->teams[team].cap = cap;
    tracker->teams[team].cap_reason = reason;
}

void limit_tracker_set_non_preemptible_cap(LimitTracker *tracker, int32_t team, int64_t cap)
{
    if (tracker->teams[team].non_preemptible_cap != cap)
        mark_team_changed(tracker, team);
    tracker->teams[team].non_preemptible_cap = cap;
}

void limit_tracker_mark_all_changed(LimitTracker *tracker)
{
    tracker->have_all_teams_changed = true;
}

void limit_tracker_reset_changes(LimitTracker *tracker)
{
    FOR_EACH (team, tracker->changed_teams)
        tracker->teams[*team].has_changed = false;
    tracker->changed_teams.count = 0;
    tracker->have_all_teams_changed = false;
}

void limit_tracker_charge(LimitTracker *tracker, ChargeKey key, int64_t gpus)
{
    const ActiveLimits *limits = tracker->limits;
    tracker->class_gpus[key.job_class] += gpus;
    tracker->have_all_teams_changed |=
        active_limits_get_class_ceiling(limits, key.job_class) < UNLIMITED;
    if (key.team_user != NONE) {
        tracker->user_gpus[key.team_user] += gpus;
        mark_team_changed(tracker, key.team);
    }
    FOR_EACH_TEAM_TO_ROOT (team, tracker->scenario, key.team) {
        TeamLimitUsage *usage = &tracker->teams[team];
        usage->gpus += gpus;
        usage->non_preemptible_gpus += key.is_non_preemptible ? gpus : 0;
        if (usage->cap < UNLIMITED || active_limits_get_team_ceiling(limits, team) < UNLIMITED ||
            (key.is_non_preemptible && usage->non_preemptible_cap < UNLIMITED))
            mark_team_changed(tracker, team);
    }
}

static int64_t compute_excess_gpus(int64_t gpus, int64_t limit)
{
    return limit < UNLIMITED ? gpus - limit : 0;
}

/* Updates `rejection`, which retains the reason of the first exceeded limit and the maximum
 * shortfall. */
static void add_shortfall(Rejection *rejection, WaitReason reason, int64_t shortfall)
{
    if (shortfall <= 0)
        return;
    rejection->reason = rejection->reason == NOT_REJECTED ? reason : rejection->reason;
    rejection->shortfall = MAX(rejection->shortfall, shortfall);
}

Rejection limit_tracker_check(const LimitTracker *tracker, ChargeKey key, int64_t gpus)
{
    const ActiveLimits *limits = tracker->limits;
    if (active_limits_is_window_closed(limits, key.job_class))
        return (Rejection){REASON_WINDOW, UNLIMITED};
    Rejection rejection = {NOT_REJECTED, 0};
    add_shortfall(&rejection, REASON_CEILING,
                  compute_excess_gpus(tracker->class_gpus[key.job_class] + gpus,
                                      active_limits_get_class_ceiling(limits, key.job_class)));
    if (key.team_user != NONE)
        add_shortfall(&rejection, REASON_CEILING,
                      compute_excess_gpus(tracker->user_gpus[key.team_user] + gpus,
                                          tracker->users.entries.data[key.team_user].ceiling));
    FOR_EACH_TEAM_TO_ROOT (team, tracker->scenario, key.team) {
        const TeamLimitUsage *usage = &tracker->teams[team];
        if (active_limits_is_budget_exhausted(limits, team))
            return (Rejection){REASON_BUDGET, UNLIMITED};
        add_shortfall(
            &rejection, REASON_CEILING,
            compute_excess_gpus(usage->gpus + gpus, active_limits_get_team_ceiling(limits, team)));
        add_shortfall(&rejection, usage->cap_reason,
                      compute_excess_gpus(usage->gpus + gpus, usage->cap));
        if (key.is_non_preemptible &&
            compute_excess_gpus(usage->non_preemptible_gpus + gpus, usage->non_preemptible_cap) > 0)
            add_shortfall(&rejection, REASON_QUOTA, UNLIMITED);
    }
    return rejection;
}

bool limit_tracker_never_admits(const LimitTracker *tracker, ChargeKey key, int64_t gpus)
{
    FOR_EACH_TEAM_TO_ROOT (team, tracker->scenario, key.team)
        if (gpus > tracker->teams[team].max_cap ||
            (key.is_non_preemptible && gpus > tracker->teams[team].max_non_preemptible_cap))
            return true;
    return false;
}
