#include "policies/kueue/scheduler/scenario_limits.h"

struct ScenarioLimits {
    const Scenario *scenario;
    Engine *engine;
    GHashTable *jobs_with_conflict; /* a set of JobId */
};

static bool has_limits(const Scenario *scenario)
{
    FOR_EACH (team, scenario->teams)
        if (team->ceiling != UNLIMITED || team->limit_schedules[LIMIT_CEILING] ||
            team->budget_is_hard)
            return true;
    FOR_EACH (job_class, scenario->classes)
        if (job_class->ceiling != UNLIMITED || job_class->limit_schedules[LIMIT_CEILING] ||
            job_class->limit_schedules[LIMIT_WINDOW])
            return true;
    return false;
}

ScenarioLimits *scenario_limits_new(const Scenario *scenario, Engine *engine)
{
    if (!has_limits(scenario))
        return nullptr;
    ScenarioLimits *limits = g_new(ScenarioLimits, 1);
    *limits = (ScenarioLimits){scenario, engine, g_hash_table_new(nullptr, nullptr)};
    return limits;
}

void scenario_limits_free(ScenarioLimits *limits)
{
    if (limits)
        g_hash_table_destroy(limits->jobs_with_conflict);
    g_free(limits);
}

static WaitReason find_blocking_limit(const ScenarioLimits *limits, const Job *job)
{
    Millis now = engine_get_time(limits->engine);
    if (class_get_limit(limits->scenario, job->job_class, LIMIT_WINDOW, now, nullptr) == 0)
        return REASON_WINDOW;
    FOR_EACH_TEAM_TO_ROOT (team, limits->scenario, job->team)
        if (engine_is_budget_exhausted(limits->engine, team))
            return REASON_BUDGET;
    return REASON_CEILING;
}

bool scenario_limits_is_job_blocked(const ScenarioLimits *limits, JobId job, WaitReason *reason)
{
    if (engine_limits_allow_job(limits->engine, job))
        return false;
    *reason = find_blocking_limit(limits, &limits->scenario->trace.jobs.data[job]);
    return true;
}

void scenario_limits_record_conflict(ScenarioLimits *limits, JobId job, WaitReason reason)
{
    const Job *job_spec = &limits->scenario->trace.jobs.data[job];
    Millis now = engine_get_time(limits->engine);
    if (team_get_limit(limits->scenario, job_spec->team, LIMIT_FLOOR, now, nullptr) <
            job_spec->gpus ||
        !g_hash_table_add(limits->jobs_with_conflict, GINT_TO_POINTER(job)))
        return;
    ConflictKind conflict_kind = reason == REASON_BUDGET   ? CONFLICT_BUDGET
                                 : reason == REASON_WINDOW ? CONFLICT_WINDOW
                                                           : CONFLICT_CEILING;
    engine_record_conflict(limits->engine, (Conflict){now, job, NONE, conflict_kind});
}
