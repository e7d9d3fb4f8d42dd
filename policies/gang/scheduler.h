/* The gang scheduler that Volcano, Run:ai, SRTF and Tiresias share. The scheduler connects the
 * components to the engine, and runs one session in each scheduling pass. */
#pragma once

#include "policies/gang/gang_policy.h"

typedef struct {
    const GangPolicyOps *policy;
    const void *settings; /* the preset's settings struct */
    const GangConfig *config;
    const GangQueueConfig *queue_configs; /* by team */
    JobId traced_job;                     /* or NONE */
} GangRunOptions;

/* The `settings` argument of `create` points to a GangRunOptions. */
extern const SchedulerOps GANG_SCHEDULER;
