/* Queries on the jobs and attempts of a record that require no RecordIndex. */
#pragma once

#include "sim/analysis/common/interval.h"
#include "sim/model/record.h"

/* Returns whether `job` counts towards job counts, waits and completion times. Service replicas
 * and jobs without GPUs do not. */
static inline bool job_is_counted(const Scenario *scenario, const Job *job)
{
    return job->gpus > 0 && !job_is_replica(scenario, job);
}

/* Returns whether no policy could start `job`, because it exceeds its team's nodes or a ceiling. */
static inline bool job_is_infeasible(const Record *record, JobId job)
{
    Obstacle obstacle = record->job_results[job].obstacle;
    return obstacle == OBSTACLE_NODES || obstacle == OBSTACLE_CEILING;
}

/* Returns the time at which `job` ended, or `default_end` if it did not end during the run. */
static inline Millis job_get_end(const Record *record, JobId job, Millis default_end)
{
    Millis end_time = record->job_results[job].end;
    return end_time != UNSET ? end_time : default_end;
}

/* Returns whether the policy ended `attempt`, by either requeueing or cancelling the job. */
static inline bool attempt_was_preempted(const Attempt *attempt)
{
    return attempt->outcome == OUTCOME_PREEMPTED || attempt->outcome == OUTCOME_CANCELLED;
}

/* Returns the interval in which `attempt` held its GPUs. */
static inline Interval attempt_get_interval(const Attempt *attempt)
{
    return (Interval){attempt->start, attempt->end};
}

/* Returns the GPU-milliseconds that `attempt` held within `interval`. */
static inline double attempt_get_gpu_time(const Attempt *attempt, Interval interval)
{
    return (double)interval_get_overlap(interval, attempt_get_interval(attempt)) * attempt->gpus;
}

/* The result ends at NEVER if the node was still down when the run stopped. */
static inline Interval outage_get_interval(const Outage *outage)
{
    return (Interval){outage->start, outage->end == UNSET ? NEVER : outage->end};
}

/* Returns the `*placement_count` consecutive placements of `attempt`, or nullptr if it has none.
 * `attempt` must point into `record->attempts`. */
const Placement *attempt_get_placements(const Record *record, const Attempt *attempt,
                                        int32_t *placement_count);
