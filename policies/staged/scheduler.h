/* The scheduler that runs a StagedPolicy. */
#pragma once

#include "policies/staged/staged_policy.h"
#include "sim/engine/engine.h"

typedef struct {
    StagedPolicy policy;
    JobId traced_job; /* whose wait events are recorded, or NONE */
} StagedRun;

/* Its settings are a StagedRun. */
extern const SchedulerOps STAGED_SCHEDULER;
