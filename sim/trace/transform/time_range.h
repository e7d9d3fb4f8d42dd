/* Applies a source's `from`, `to` and `warmup` settings. */
#pragma once

#include "sim/model/scenario.h"
#include "sim/trace/source_config.h"

typedef struct {
    Millis epoch;       /* the Unix time of the source's time 0, or UNSET if it has no dates */
    Millis warmup_end;  /* UNSET if there is no warm-up */
    bool is_warm_start; /* the recorded schedule is replayed until `warmup_end` */
} SourceTimes;

/* Removes the jobs from `*first_job` onwards that are outside the range. Reads `times->epoch`, and
 * sets the other fields if there is a warm-up. For a warm start, `*first_job` is advanced past the
 * replayed jobs, so that later transformations leave them unchanged. */
[[nodiscard]] bool jobs_apply_time_range(Scenario *scenario, JobId *first_job,
                                         const SourceConfig *config, SourceTimes *times,
                                         Error *error);
