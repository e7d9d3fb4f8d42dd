/* Operations on the jobs from `first_job` to the end of a trace, which belong to the source
 * being read. Exceeding a limit is reported at `location`. */
#pragma once

#include "sim/model/trace.h"

typedef struct {
    Millis first_submit_time, last_submit_time;
    Millis last_eligible_time;
    double gpu_millis;
} TraceExtent;

/* Requires at least one job. */
TraceExtent jobs_get_extent(const Trace *trace, JobId first_job);

/* Adds `offset` to the timestamps of the jobs with indices in [first_job, end_job). */
void jobs_shift(Trace *trace, JobId first_job, JobId end_job, Millis offset);

/* Retains the jobs with submit times in [start_time, end_time). */
void jobs_filter_by_submit_time(Trace *trace, JobId first_job, Millis start_time, Millis end_time);

/* For a copy that is shifted in time: appends `suffix` to the id of `job` and to the ids in its
 * dependency, so that it depends on the copies that were shifted with it. */
[[nodiscard]] bool job_rename_shifted_copy(Trace *trace, JobId job, const char *suffix,
                                           Error *error);

/* Submits the jobs `round_count` times in total, `period` apart. In round n > 1, job 7 has the id
 * 7#n. */
[[nodiscard]] bool jobs_repeat(Trace *trace, JobId first_job, Millis period, int32_t round_count,
                               FileLocation location, Error *error);

/* Multiplies the total GPU time by about `factor`, by dropping or copying jobs. This preserves the
 * distributions of size, duration and time of day. */
[[nodiscard]] bool jobs_scale(Trace *trace, JobId first_job, double factor, uint64_t seed,
                              FileLocation location, Error *error);

/* A stable sort by submit time. */
[[nodiscard]] bool jobs_sort(Trace *trace, JobId first_job, Error *error);
