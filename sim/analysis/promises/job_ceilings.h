/* The ceilings that apply to a job: those of its team and the team's ancestors, of its class, and
 * of its user. */
#pragma once

#include "sim/analysis/promises/record_index.h"

typedef struct {
    int32_t team, job_class;
    int32_t user_ceiling;         /* GPUs, or UNLIMITED */
    StepFunction user_allocation; /* within `team`; empty if `user_ceiling` is UNLIMITED */
} JobCeilings;

JobCeilings job_ceilings_make(RecordIndex *record_index, const Job *job);
void job_ceilings_clear(JobCeilings *ceilings);

/* Returns whether `gpus` more GPUs at `time` are within all of the ceilings. Lowers `*next_change`
 * to the next time at which the result may change. */
bool job_ceilings_allow_gpus(const JobCeilings *ceilings, RecordIndex *record_index, int32_t gpus,
                             Millis time, Millis *next_change);
