/* Intervals of simulated time. */
#pragma once

#include "sim/util/sim_time.h"

#include <glib.h>

/* The half-open interval [start, end). It is empty if `start` >= `end`. */
typedef struct {
    Millis start, end;
} Interval;

static inline Millis interval_get_duration(Interval interval)
{
    return interval.end - interval.start;
}

/* The result is empty if `a` and `b` are disjoint. */
static inline Interval interval_intersect(Interval a, Interval b)
{
    return (Interval){MAX(a.start, b.start), MIN(a.end, b.end)};
}

/* Returns the duration that `a` and `b` have in common, which is 0 if they are disjoint. */
static inline Millis interval_get_overlap(Interval a, Interval b)
{
    Millis duration = interval_get_duration(interval_intersect(a, b));
    return MAX(duration, 0);
}

/* The three-way comparison, for use in qsort() comparators. */
static inline int compare_millis(Millis a, Millis b)
{
    return (a > b) - (a < b);
}
