#include "sim/analysis/effective_limits.h"

static EffectiveLimits compute_team_limits(const Scenario *scenario, int32_t team_index,
                                           int32_t max_gpus, double share)
{
    const Team *teams = scenario->teams.data, *team = &teams[team_index];
    EffectiveLimits limits = {.ceiling = UNLIMITED, .max_gpus = max_gpus, .share = share};
    FOR_EACH_TEAM_TO_ROOT (ancestor, scenario, team_index) {
        limits.ceiling = MIN(limits.ceiling, teams[ancestor].ceiling);
        limits.is_time_dependent |= teams[ancestor].limit_schedules[LIMIT_CEILING] != nullptr;
    }
    limits.floor = MIN(MIN(team->floor, limits.ceiling), max_gpus);
    limits.quota = MIN(team->quota, limits.ceiling);
    limits.is_time_dependent |=
        team->limit_schedules[LIMIT_FLOOR] || team->limit_schedules[LIMIT_QUOTA];
    return limits;
}

EffectiveLimits *compute_effective_limits(const Scenario *scenario, const int32_t *max_gpus)
{
    g_autofree double *shares = NEW(double, scenario->teams.count);
    compute_team_fractions(scenario, 0, shares);
    EffectiveLimits *limits = NEW(EffectiveLimits, scenario->teams.count);
    for (int32_t team = 0; team < scenario->teams.count; team++)
        limits[team] = compute_team_limits(scenario, team, max_gpus[team], shares[team]);
    return limits;
}
