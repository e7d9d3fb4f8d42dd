#include "sim/analysis/promises/job_ceilings.h"

JobCeilings job_ceilings_make(RecordIndex *record_index, const Job *job)
{
    UserLimits user_limits =
        team_get_user_limits(&record_index->scenario->teams.data[job->team], job->user);
    JobCeilings ceilings = {
        .team = job->team, .job_class = job->job_class, .user_ceiling = user_limits.ceiling};
    if (ceilings.user_ceiling == UNLIMITED)
        return ceilings;
    IndexArray user_jobs = record_index_select_user_jobs(record_index, job->team, job->user);
    ceilings.user_allocation = record_index_compute_allocation(record_index, &user_jobs);
    ARRAY_FREE(user_jobs);
    return ceilings;
}

void job_ceilings_clear(JobCeilings *ceilings)
{
    step_function_clear(&ceilings->user_allocation);
}

static bool is_within_ceiling(const StepFunction *allocation, double ceiling, int32_t gpus,
                              Millis time, Millis *next_change)
{
    return (double)(step_function_get_value(allocation, time, next_change) + gpus) <= ceiling;
}

bool job_ceilings_allow_gpus(const JobCeilings *ceilings, RecordIndex *record_index, int32_t gpus,
                             Millis time, Millis *next_change)
{
    const Scenario *scenario = record_index->scenario;
    FOR_EACH_TEAM_TO_ROOT (team, scenario, ceilings->team) {
        double team_ceiling = team_get_limit(scenario, team, LIMIT_CEILING, time, next_change);
        if (team_ceiling < UNLIMITED &&
            !is_within_ceiling(record_index_get_team_allocation(record_index, team), team_ceiling,
                               gpus, time, next_change))
            return false;
    }
    double class_ceiling =
        class_get_limit(scenario, ceilings->job_class, LIMIT_CEILING, time, next_change);
    if (class_ceiling != UNLIMITED &&
        !is_within_ceiling(record_index_get_class_allocation(record_index, ceilings->job_class),
                           class_ceiling, gpus, time, next_change))
        return false;
    return is_within_ceiling(&ceilings->user_allocation, ceilings->user_ceiling, gpus, time,
                             next_change);
}
