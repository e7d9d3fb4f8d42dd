/* Prepares the jobs of a warm start, in which a run replays the recorded schedule up to
 * `warm_start_end`. */
#pragma once

#include "sim/model/scenario.h"

/* Returns the earliest recorded end time of the jobs from `first_job` onwards, or NEVER. An export
 * is complete only from that time, because it lacks the jobs that ended before its window. */
Millis find_first_recorded_end(const Trace *trace, JobId first_job);

/* Sorts the jobs from `*first_job` onwards, and prepares those submitted before `warm_start_end`
 * for replay. Advances `*first_job` past them. */
[[nodiscard]] bool warm_start_prepare_jobs(Scenario *scenario, JobId *first_job,
                                           Millis warm_start_end, Error *error);
