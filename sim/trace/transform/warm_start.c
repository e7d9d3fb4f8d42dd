#include "sim/trace/transform/warm_start.h"

#include "sim/trace/transform/transform.h"
#include "sim/util/units.h"

Millis find_first_recorded_end(const Trace *trace, JobId first_job)
{
    Millis end_time = NEVER;
    for (const Job *job = trace->jobs.data + first_job; job < trace->jobs.data + trace->jobs.count;
         job++)
        if (job->recorded_start != UNSET)
            end_time = MIN(end_time, trace_get_last_start(trace, job) + job->duration);
    return end_time;
}

bool warm_start_prepare_jobs(Scenario *scenario, JobId *first_job, Millis warm_start_end,
                             Error *error)
{
    Trace *trace = &scenario->trace;
    if (!jobs_sort(trace, *first_job, error))
        return false;
    int64_t running_count = 0, pending_count = 0;
    for (; *first_job < trace->jobs.count &&
           trace->jobs.data[*first_job].submit_time < warm_start_end;
         ++*first_job) {
        Job *job = &trace->jobs.data[*first_job];
        Millis start_time = trace_get_replay_start(trace, job, warm_start_end);
        if (start_time == UNSET)
            continue;
        pending_count += start_time >= warm_start_end;
        running_count += start_time < warm_start_end && start_time + job->duration > warm_start_end;
        /* The recorded job ran for its whole duration, even beyond its time limit. The policy
         * enforces only the limits that expire after `warm_start_end`. */
        if (start_time + job->time_limit < warm_start_end)
            job->time_limit = MAX(job->time_limit, job->duration);
    }
    scenario_add_assumption(scenario, "history",
                            "The policy takes over the running (%s) and pending (%s) jobs from the "
                            "recorded history, and chooses their placement.",
                            format_count(running_count).text, format_count(pending_count).text);
    return true;
}
