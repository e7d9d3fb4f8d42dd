/* Percentiles of a sample of durations, by quickselect. */
#pragma once

#include "sim/util/sim_time.h"

/* The caller owns and fills `data`. */
typedef struct {
    Millis *data;
    int32_t count;
    /* Initially 0. The first `partitioned_count` values are no greater than any of the others, so
     * the next query skips them. */
    int32_t partitioned_count;
} Sample;

/* Returns the percentile in seconds, interpolated linearly as in NumPy, or NaN if `sample` is
 * empty. Reorders the sample, in expected linear time. `fraction` is in [0, 1], and must not
 * decrease between calls on the same sample. */
double sample_get_percentile(Sample *sample, double fraction);
