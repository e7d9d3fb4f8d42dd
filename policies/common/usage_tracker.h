/* Per-account GPU usage, either decayed exponentially or averaged over a sliding window. In both
 * modes, an account that has always had N GPUs allocated has a usage of N.
 *
 * `now` must not decrease from one call to the next. */
#pragma once

#include "policies/common/decayed_usage.h"
#include "sim/util/array.h"

typedef struct {
    Millis time;
    int64_t gpus;    /* allocated from `time` on */
    double gpu_time; /* GPU-milliseconds up to `time` */
} UsageSample;

typedef struct {
    ARRAY(UsageSample) samples;
    int32_t first_sample_index; /* index of the last sample at or before the start of the window */
} UsageHistory;

typedef struct {
    Millis window; /* 0: usage decays exponentially */
    DecayedUsage decayed_usage;
    UsageHistory *histories; /* by account; only with a window */
    int32_t account_count;
} UsageTracker;

/* `half_life` is ignored if `window` is positive. */
void usage_tracker_init(UsageTracker *tracker, int32_t account_count, Millis half_life,
                        Millis window);
void usage_tracker_clear(UsageTracker *tracker);

/* From `now` on, `account` has `gpus` more GPUs allocated; fewer if `gpus` is negative. */
void usage_tracker_charge(UsageTracker *tracker, int32_t account, int32_t gpus, Millis now);
double usage_tracker_get_window_mean(UsageTracker *tracker, int32_t account, Millis now);

static inline double usage_tracker_get(UsageTracker *tracker, int32_t account, Millis now)
{
    return tracker->window ? usage_tracker_get_window_mean(tracker, account, now)
                           : decayed_usage_get(&tracker->decayed_usage, account, now);
}
