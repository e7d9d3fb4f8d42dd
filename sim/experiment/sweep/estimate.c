#include "sim/experiment/sweep/estimate.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

/* Welford's algorithm, which yields a variance of exactly 0 for equal values. */
void estimate_add_value(MeanEstimate *estimate, double value)
{
    if (!isfinite(value))
        return;
    double deviation = value - estimate->mean;
    estimate->mean += deviation / (double)++estimate->sample_count;
    estimate->squared_deviation_sum += deviation * (value - estimate->mean);
}

void estimate_finish(MeanEstimate *estimate, QuantileCache *cache)
{
    double sample_count = (double)estimate->sample_count, margin_of_error = NAN;
    if (sample_count == 0)
        estimate->mean = NAN;
    if (sample_count > 1) {
        if (cache->sample_count != estimate->sample_count)
            *cache = (QuantileCache){estimate->sample_count,
                                     gsl_cdf_tdist_Pinv(0.975, sample_count - 1)};
        margin_of_error = cache->quantile *
                          sqrt(estimate->squared_deviation_sum / (sample_count - 1) / sample_count);
    }
    estimate->lower_bound = estimate->mean - margin_of_error;
    estimate->upper_bound = estimate->mean + margin_of_error;
}
