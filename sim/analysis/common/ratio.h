/* Division for metrics, which are NaN when undefined. */
#pragma once

#include <math.h>

/* Returns NaN unless `denominator` is positive. */
static inline double compute_ratio(double numerator, double denominator)
{
    return denominator > 0 ? numerator / denominator : NAN;
}
