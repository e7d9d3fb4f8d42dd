/* The intervals that metrics cover: rates cover the measurement window, and totals of GPU time
 * cover the billing interval. */
#pragma once

#include "sim/analysis/common/interval.h"
#include "sim/model/record.h"

/* Returns the scenario's `measure` interval, clipped to the time for which the cluster's state is
 * known. After STOP_DRAINED or STOP_DEADLOCK the state never changes again, so a finite window may
 * extend beyond the end of the run. */
static inline Interval get_measurement_window(const Scenario *scenario, const Record *record)
{
    Millis end_time = scenario->measure_end;
    if (end_time == NEVER ||
        (record->stop_reason != STOP_DRAINED && record->stop_reason != STOP_DEADLOCK))
        end_time = MIN(end_time, record->end);
    return (Interval){scenario->measure_start, MAX(end_time, scenario->measure_start)};
}

/* Returns the measurement window, extended to the end of the run unless the scenario specifies
 * `measure.to`. The default window ends at the last submit, while jobs still hold GPUs. */
static inline Interval get_billing_interval(const Scenario *scenario, const Record *record)
{
    Interval interval = get_measurement_window(scenario, record);
    if (scenario->is_measure_to_default)
        interval.end = MAX(interval.end, record->end);
    return interval;
}

/* Both bounds of `window` are inclusive for submit times. */
static inline bool window_contains_submit(Interval window, const Job *job)
{
    return window.start <= job->submit_time && job->submit_time <= window.end;
}
