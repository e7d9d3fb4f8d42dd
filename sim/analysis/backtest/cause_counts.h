/* Counts the outliers of a backtest by cause. */
#pragma once

#include "sim/analysis/backtest/backtest.h"

typedef struct {
    OutlierCause cause;
    int64_t job_count;
} CauseCount;

/* Iterable with FOR_EACH. */
typedef struct {
    CauseCount data[CAUSE_COUNT];
    int32_t count;
} CauseCounts;

/* Returns the causes that have at least one outlier, by descending `job_count`, except that
 * CAUSE_UNKNOWN is last. */
CauseCounts count_outliers_by_cause(const Backtest *backtest);
