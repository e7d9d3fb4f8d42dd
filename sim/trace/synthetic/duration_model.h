/* The distribution of job durations in a synthetic workload. */
#pragma once

#include "sim/config/settings.h"
#include "sim/util/random.h"
#include "sim/util/sim_time.h"

#include <math.h>

typedef struct {
    double rank; /* from 0 to 1 */
    Millis duration;
} DurationQuantile;

/* Empirical if it has `quantiles`; otherwise lognormal, clamped to `max_duration`. */
typedef struct {
    Millis median, max_duration;
    double sigma;
    double growth;                     /* a job's median is median * gpus^growth */
    ARRAY(DurationQuantile) quantiles; /* from rank 0 to 1, interpolated geometrically */
} DurationModel;

extern const Setting LOGNORMAL_SETTINGS[], PERCENTILE_SETTINGS[];

/* The caller must free `model->quantiles` even if this fails. */
[[nodiscard]] bool duration_model_parse(ConfigNode *node, DurationModel *model, Error *error);

/* Returns the mean duration of a job with `gpus` GPUs, in milliseconds. */
double duration_model_get_mean(const DurationModel *model, int32_t gpus);

/* An empirical model does not use `rng`. It advances `*rank`, which may start anywhere in [0, 1),
 * along a low-discrepancy sequence, so that a small sample covers the tail uniformly. */
Millis duration_model_draw(const DurationModel *model, int32_t gpus, gsl_rng *rng, double *rank);

static inline Millis round_to_second(double millis)
{
    return llround(millis / SECOND) * SECOND;
}
