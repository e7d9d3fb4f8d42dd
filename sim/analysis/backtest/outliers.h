/* Selects the jobs with the largest start-time errors. */
#pragma once

#include "sim/analysis/backtest/cause_inference.h"

typedef struct {
    JobId job;
    Millis recorded_start, simulated_start; /* first starts; `simulated_start` may be NEVER */
    OutlierCause cause;
} Outlier;

typedef ARRAY(Outlier) Outliers;

/* Fills the empty array `outliers`, by descending absolute error. It includes every compared job
 * that does not start in the simulation. Returns false when out of memory. */
[[nodiscard]] bool find_outliers(const BacktestContext *context, const Standstills *standstills,
                                 Outliers *outliers);
