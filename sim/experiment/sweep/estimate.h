/* The mean of a metric over seeds, with its 95% confidence interval. */
#pragma once

#include <stdint.h>

/* Zero-initialize before adding values. */
typedef struct {
    int64_t sample_count;
    double mean;
    double squared_deviation_sum;
    double lower_bound, upper_bound; /* bounds of the interval, set by estimate_finish */
} MeanEstimate;

/* Ignores a `value` that is not finite. */
void estimate_add_value(MeanEstimate *estimate, double value);

/* Memoizes the last quantile of Student's t, which GSL computes iteratively. Zero-initialize the
 * cache. */
typedef struct {
    int64_t sample_count;
    double quantile;
} QuantileCache;

/* Sets `low` and `high`, which are NaN if sample_count < 2. `mean` is NaN if sample_count is 0. */
void estimate_finish(MeanEstimate *estimate, QuantileCache *cache);
