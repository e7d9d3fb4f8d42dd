/* The settings of the `kubernetes` preset. */
#pragma once

#include "sim/util/sim_time.h"

/* The scoring strategy of the NodeResourcesFit plugin. */
typedef enum { LEAST_ALLOCATED, MOST_ALLOCATED } ScoringStrategy;

typedef struct {
    ScoringStrategy scoring;
    bool enforces_quotas, enables_preemption;
    bool interleaves_pods; /* jobs that arrive together create pods round-robin */
    Millis notice;         /* the grace period of a victim that specifies none */
    Millis gang_timeout;   /* the time until a partial job is restarted; 0: never */
} KubeSettings;
