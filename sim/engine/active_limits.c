#include "sim/engine/active_limits.h"

#include <math.h>

typedef struct {
    int32_t gpus, ceiling, max_ceiling;
    bool is_budget_exhausted; /* only for a hard budget */
    double budget;            /* in GPU-milliseconds per period */
    double budget_usage;      /* in GPU-milliseconds, up to `budget_update_time` */
    Millis budget_update_time, period_end;
} ActiveTeamLimits;

typedef struct {
    int32_t gpus, ceiling, max_ceiling;
    bool is_window_closed;
} ActiveClassLimits;

struct ActiveLimits {
    const Scenario *scenario;
    ActiveTeamLimits *teams;
    ActiveClassLimits *classes;
    bool has_hard_budgets;
    Millis next_schedule_change_time;
};

static void evaluate_schedules(ActiveLimits *limits, Millis now)
{
    const Scenario *scenario = limits->scenario;
    Millis *next_change_time = &limits->next_schedule_change_time;
    *next_change_time = NEVER;
    for (int32_t i = 0; i < scenario->teams.count; i++) {
        ActiveTeamLimits *team = &limits->teams[i];
        team->ceiling = (int32_t)team_get_limit(scenario, i, LIMIT_CEILING, now, nullptr);
        team->budget = team_get_limit(scenario, i, LIMIT_BUDGET, now, nullptr) * HOUR;
        if (has_limit_schedule(scenario->teams.data[i].limit_schedules))
            for (LimitKind kind = 0; kind < LIMIT_KIND_COUNT; kind++)
                team_get_limit(scenario, i, kind, now, next_change_time);
    }
    for (int32_t i = 0; i < scenario->classes.count; i++) {
        ActiveClassLimits *job_class = &limits->classes[i];
        job_class->ceiling =
            (int32_t)class_get_limit(scenario, i, LIMIT_CEILING, now, next_change_time);
        job_class->is_window_closed =
            class_get_limit(scenario, i, LIMIT_WINDOW, now, next_change_time) == 0;
        class_get_limit(scenario, i, LIMIT_FLOOR, now, next_change_time);
    }
}

static void accumulate_budget_usage(ActiveTeamLimits *team, Millis now)
{
    team->budget_usage += (double)team->gpus * (double)(now - team->budget_update_time);
    team->budget_update_time = now;
}

/* Returns whether any hard budget was exhausted or renewed. */
static bool update_budgets(ActiveLimits *limits, Millis now)
{
    bool has_changed = false;
    for (int32_t i = 0; i < limits->scenario->teams.count; i++) {
        const Team *team_config = &limits->scenario->teams.data[i];
        ActiveTeamLimits *team = &limits->teams[i];
        if (!team_config->budget_is_hard)
            continue;
        accumulate_budget_usage(team, now);
        if (now >= team->period_end) {
            Millis period_start;
            period_get_bounds(limits->scenario, team_config->budget_period, now, &period_start,
                              &team->period_end);
            team->budget_usage = 0;
        }
        bool is_exhausted = team->budget_usage >= team->budget;
        has_changed |= team->is_budget_exhausted != is_exhausted;
        team->is_budget_exhausted = is_exhausted;
    }
    return has_changed;
}

ActiveLimits *active_limits_new(const Scenario *scenario)
{
    ActiveLimits *limits = g_new(ActiveLimits, 1);
    *limits = (ActiveLimits){.scenario = scenario,
                             .teams = g_new0(ActiveTeamLimits, scenario->teams.count),
                             .classes = g_new0(ActiveClassLimits, scenario->classes.count)};
    for (int32_t i = 0; i < scenario->teams.count; i++) {
        limits->teams[i].max_ceiling = (int32_t)team_get_max_limit(scenario, i, LIMIT_CEILING);
        limits->has_hard_budgets |= scenario->teams.data[i].budget_is_hard;
    }
    for (int32_t i = 0; i < scenario->classes.count; i++)
        limits->classes[i].max_ceiling = (int32_t)class_get_max_limit(scenario, i, LIMIT_CEILING);
    active_limits_update(limits, 0);
    return limits;
}

void active_limits_free(ActiveLimits *limits)
{
    g_free(limits->teams);
    g_free(limits->classes);
    g_free(limits);
}

bool active_limits_update(ActiveLimits *limits, Millis now)
{
    bool has_changed = now >= limits->next_schedule_change_time;
    if (has_changed)
        evaluate_schedules(limits, now);
    has_changed |= limits->has_hard_budgets && update_budgets(limits, now);
    return has_changed;
}

Millis active_limits_get_next_change_time(const ActiveLimits *limits)
{
    Millis next_change_time = limits->next_schedule_change_time;
    for (int32_t i = 0; limits->has_hard_budgets && i < limits->scenario->teams.count; i++) {
        const ActiveTeamLimits *team = &limits->teams[i];
        if (!limits->scenario->teams.data[i].budget_is_hard)
            continue;
        next_change_time = MIN(next_change_time, team->period_end);
        double time_to_exhaustion = team->gpus && !team->is_budget_exhausted
                                        ? ceil((team->budget - team->budget_usage) / team->gpus)
                                        : INFINITY;
        if (time_to_exhaustion < MAX_SIM_TIME)
            next_change_time = MIN(next_change_time,
                                   team->budget_update_time + (Millis)fmax(time_to_exhaustion, 1));
    }
    return next_change_time;
}

void active_limits_charge(ActiveLimits *limits, const Job *job, int32_t gpus, Millis now)
{
    limits->classes[job->job_class].gpus += gpus;
    FOR_EACH_TEAM_TO_ROOT (team, limits->scenario, job->team) {
        if (limits->has_hard_budgets)
            accumulate_budget_usage(&limits->teams[team], now);
        limits->teams[team].gpus += gpus;
    }
}

int32_t active_limits_get_team_ceiling(const ActiveLimits *limits, int32_t team)
{
    return limits->teams[team].ceiling;
}

int32_t active_limits_get_class_ceiling(const ActiveLimits *limits, int32_t job_class)
{
    return limits->classes[job_class].ceiling;
}

bool active_limits_is_budget_exhausted(const ActiveLimits *limits, int32_t team)
{
    return limits->teams[team].is_budget_exhausted;
}

bool active_limits_is_window_closed(const ActiveLimits *limits, int32_t job_class)
{
    return limits->classes[job_class].is_window_closed;
}

int32_t active_limits_get_team_gpus(const ActiveLimits *limits, int32_t team)
{
    return limits->teams[team].gpus;
}

const char *active_limits_find_violation(const ActiveLimits *limits, const Job *job, int32_t gpus)
{
    const ActiveClassLimits *job_class = &limits->classes[job->job_class];
    if (job_class->gpus + gpus > job_class->ceiling || job_class->is_window_closed)
        return "start a job above its class's ceiling or outside its window";
    FOR_EACH_TEAM_TO_ROOT (team, limits->scenario, job->team)
        if (limits->teams[team].gpus + gpus > limits->teams[team].ceiling ||
            limits->teams[team].is_budget_exhausted)
            return "start a job above its team's ceiling or hard budget";
    return nullptr;
}

bool active_limits_can_admit_job(const ActiveLimits *limits, const Job *job, int32_t gpus)
{
    const Scenario *scenario = limits->scenario;
    FOR_EACH_TEAM_TO_ROOT (team, scenario, job->team)
        if (gpus > limits->teams[team].max_ceiling)
            return false;
    return gpus <= limits->classes[job->job_class].max_ceiling &&
           gpus <= team_get_user_limits(&scenario->teams.data[job->team], job->user).ceiling;
}
