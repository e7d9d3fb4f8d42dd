/* Each team's GPU limits at time zero, capped by the ceilings of its ancestors. */
#pragma once

#include "sim/model/scenario.h"

typedef struct {
    int32_t floor, quota;
    int32_t ceiling;        /* or UNLIMITED */
    int32_t max_gpus;       /* upper bound at any time, given the policy and the team's nodes */
    bool is_time_dependent; /* the floor, the quota or a ceiling follows a schedule */
    double share;           /* fraction of the cluster, from the weights in the team tree */
} EffectiveLimits;

/* `max_gpus` and the result have one element per team. Free the result with g_free. */
EffectiveLimits *compute_effective_limits(const Scenario *scenario, const int32_t *max_gpus);
