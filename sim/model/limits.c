#include "sim/model/limits.h"

#include "sim/model/scenario.h"

const char *const LIMIT_NAMES[LIMIT_KIND_COUNT] = {"quota", "floor",  "ceiling", "lend",
                                                   "share", "budget", "window"};

static double get_constant_team_limit(const Team *team, LimitKind kind)
{
    const double limits[LIMIT_KIND_COUNT] = {
        [LIMIT_QUOTA] = team->quota,
        [LIMIT_FLOOR] = team->floor,
        [LIMIT_CEILING] = team->ceiling,
        [LIMIT_LEND] = team->lend,
        [LIMIT_WEIGHT] = team->weight,
        [LIMIT_BUDGET] = team->budget < 0 ? UNLIMITED : team->budget,
        [LIMIT_WINDOW] = UNLIMITED,
    };
    return limits[kind];
}

static double get_constant_class_limit(const JobClass *job_class, LimitKind kind)
{
    return kind == LIMIT_FLOOR     ? job_class->floor
           : kind == LIMIT_CEILING ? job_class->ceiling
                                   : UNLIMITED;
}

static double get_scheduled_limit(const ValueSchedule *schedule, const Scenario *scenario,
                                  Millis time, Millis *next_change_time)
{
    Millis change_time;
    double value = value_schedule_evaluate(schedule, scenario, time, &change_time);
    if (next_change_time)
        *next_change_time = MIN(*next_change_time, change_time);
    return value;
}

double team_get_limit(const Scenario *scenario, int32_t team, LimitKind kind, Millis time,
                      Millis *next_change_time)
{
    const ValueSchedule *schedule = scenario->teams.data[team].limit_schedules[kind];
    return schedule ? get_scheduled_limit(schedule, scenario, time, next_change_time)
                    : get_constant_team_limit(&scenario->teams.data[team], kind);
}

double class_get_limit(const Scenario *scenario, int32_t job_class, LimitKind kind, Millis time,
                       Millis *next_change_time)
{
    const ValueSchedule *schedule = scenario->classes.data[job_class].limit_schedules[kind];
    return schedule ? get_scheduled_limit(schedule, scenario, time, next_change_time)
                    : get_constant_class_limit(&scenario->classes.data[job_class], kind);
}

double team_get_max_limit(const Scenario *scenario, int32_t team, LimitKind kind)
{
    const ValueSchedule *schedule = scenario->teams.data[team].limit_schedules[kind];
    return schedule ? value_schedule_get_max(schedule)
                    : get_constant_team_limit(&scenario->teams.data[team], kind);
}

double class_get_max_limit(const Scenario *scenario, int32_t job_class, LimitKind kind)
{
    const ValueSchedule *schedule = scenario->classes.data[job_class].limit_schedules[kind];
    return schedule ? value_schedule_get_max(schedule)
                    : get_constant_class_limit(&scenario->classes.data[job_class], kind);
}

void compute_team_fractions(const Scenario *scenario, Millis time, double *fractions)
{
    const Team *teams = scenario->teams.data;
    int32_t team_count = scenario->teams.count;
    /* Indexed by parent + 1, so that the top-level teams are at index 0. */
    g_autofree double *sibling_weight_sums = g_new0(double, team_count + 1);
    g_autofree double *weights = g_new(double, team_count);
    for (int32_t team = 0; team < team_count; team++) {
        weights[team] = team_get_limit(scenario, team, LIMIT_WEIGHT, time, nullptr);
        sibling_weight_sums[teams[team].parent + 1] += weights[team];
    }
    for (int32_t team = 0; team < team_count; team++) {
        fractions[team] = 1;
        FOR_EACH_TEAM_TO_ROOT (ancestor, scenario, team) {
            double weight = weights[ancestor];
            fractions[team] *=
                weight > 0 ? weight / sibling_weight_sums[teams[ancestor].parent + 1] : 0;
        }
    }
}
