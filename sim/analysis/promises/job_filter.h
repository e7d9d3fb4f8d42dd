/* The set of jobs that a promise covers. */
#pragma once

#include "sim/model/scenario.h"

/* NONE matches any value. */
typedef struct {
    int32_t team; /* includes its descendants */
    int32_t job_class, service;
    int32_t min_gpus;
} JobFilter;

static inline JobFilter job_filter_from_promise(const Promise *promise)
{
    return (JobFilter){promise->team, promise->job_class, promise->service, promise->min_gpus};
}

static inline JobFilter job_filter_from_team(int32_t team)
{
    return (JobFilter){.team = team, .job_class = NONE, .service = NONE};
}

static inline bool job_filter_matches(JobFilter filter, const Scenario *scenario, const Job *job)
{
    return (filter.team == NONE || team_is_in_subtree(scenario, job->team, filter.team)) &&
           (filter.job_class == NONE || job->job_class == filter.job_class) &&
           (filter.service == NONE ||
            trace_get_attributes(&scenario->trace, job)->service == filter.service) &&
           job->gpus >= filter.min_gpus;
}
