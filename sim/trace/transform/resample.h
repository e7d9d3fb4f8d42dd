/* Bootstrap resampling of a trace by user and week. */
#pragma once

#include "sim/model/trace.h"

/* Replaces the jobs from `first_job` onwards. Each week between a user's first and last is filled
 * with the jobs of one of those weeks, sampled with replacement, at the same times of the week. Job
 * 7, moved to the third week, has the id 7@3. Fails at `location` if the jobs span a week or less.
 */
[[nodiscard]] bool jobs_resample_weeks(Trace *trace, JobId first_job, uint64_t seed,
                                       FileLocation location, Error *error);
