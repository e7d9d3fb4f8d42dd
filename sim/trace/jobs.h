/* Helpers for code that appends jobs to a trace. */
#pragma once

#include "sim/model/trace.h"

/* A job submitted at time 0, with every optional field unspecified. */
constexpr Job DEFAULT_JOB = {
    .time_limit = NEVER,
    .recorded_start = UNSET,
    .priority = NO_PRIORITY,
    .team = NONE,
    .user = NONE,
    .job_class = NONE,
};

/* Reserves capacity for `extra_count` more jobs. Exceeding MAX_JOBS is an input error at
 * `location`; the count is a double so that callers can pass a product without overflow. */
[[nodiscard]] bool jobs_reserve(Trace *trace, double extra_count, FileLocation location,
                                Error *error);
