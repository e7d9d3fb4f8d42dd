/* Derives the verdict and closeness of a PromiseResult from the values that a checker observes. */
#pragma once

#include "sim/analysis/common/interval.h"
#include "sim/model/promise.h"
#include "sim/util/units.h"

#include <math.h>

/* The units and direction of a promise's bound. */
typedef struct {
    const char *units;
    bool is_minimum;
    /* Closeness is a ratio of value and bound. This offset is added to both, so that the ratio
     * remains defined and informative when either is 0. */
    double closeness_offset;
} BoundType;

extern const BoundType MAX_SECONDS_BOUND, MIN_SECONDS_BOUND, MIN_FRACTION_BOUND;

/* Sets the bound and units that are reported if the promise is not exercised. */
void promise_result_set_bound(PromiseResult *result, BoundType bound_type, double bound);

/* Marks the promise as exercised, and as broken if `value` violates `bound`, which is inclusive.
 * Returns true if this observation is the worst so far, in which case the caller updates the
 * witness. */
bool promise_result_observe_value(PromiseResult *result, BoundType bound_type, double value,
                                  double bound);

/* Capitalizes the first letter, and truncates the sentence to fit. */
void promise_result_set_sentence(PromiseResult *result, const char *format, ...)
    G_GNUC_PRINTF(2, 3);

/* Returns the duration of `interval` in seconds, or INFINITY if it ends at NEVER. */
static inline double interval_to_seconds(Interval interval)
{
    return interval.end >= NEVER ? INFINITY : to_seconds(interval_get_duration(interval));
}

/* Like format_duration(), but returns "infinite" for INFINITY. */
ShortString format_unbounded_duration(double seconds);
/* Returns a clause on the witness's job, for a `result` whose worst value is a wait in seconds.
 * Free it with g_free. */
char *describe_worst_wait(const Scenario *scenario, const PromiseResult *result);
