/* Finds the standstills in a recorded schedule, which usually indicate maintenance or an outage. */
#pragma once

#include "sim/analysis/backtest/schedule_timeline.h"

constexpr Millis MIN_STANDSTILL_DURATION = HOUR;

/* An interval in which no job started, although at least half of the GPUs were idle and the idle
 * GPUs satisfied the request of the oldest pending job. */
typedef struct {
    Millis start, end;
    int64_t max_idle_gpus, max_pending_job_count;
} Standstill;

typedef ARRAY(Standstill) Standstills;

/* Appends, in time order, the standstills that last at least MIN_STANDSTILL_DURATION and overlap
 * the scenario's `measure` interval. Returns false when out of memory. */
[[nodiscard]] bool find_standstills(const Scenario *scenario, const OccupancySteps *steps,
                                    Standstills *standstills);
