/* Infers why a job's simulated start differs from its recorded start. The rules are heuristics:
 * they consider GPU counts, but not nodes or partitions. */
#pragma once

#include "sim/analysis/backtest/context.h"
#include "sim/analysis/backtest/standstills.h"

typedef enum {
    /* For a job whose recorded start is later than its simulated start. */
    CAUSE_STANDSTILL, /* a standstill, or the backlog after it, delayed the job */
    CAUSE_DEPENDENCY, /* GPUs were free, but the job started when a job of the same user ended */
    CAUSE_HELD,       /* GPUs were free, and no dependency is apparent */
    CAUSE_OVERTAKEN,  /* a later job overtook this job, in the recorded schedule only */
    /* For a job whose recorded start is earlier. */
    CAUSE_NEVER_STARTED, /* the job does not start in the simulation */
    CAUSE_CAPACITY,      /* the recorded schedule uses more GPUs than the scenario's cluster has */
    CAUSE_MODEL_LIMIT,   /* the job is pending in the simulation although GPUs are free */
    CAUSE_FAVOURED,      /* the job overtook an earlier job, in the recorded schedule only */
    /* For both directions. */
    CAUSE_UNKNOWN,
    CAUSE_COUNT
} OutlierCause;

/* `job` must be a compared job whose recorded and simulated starts differ. */
OutlierCause infer_outlier_cause(const BacktestContext *context, const Standstills *standstills,
                                 JobId job);
