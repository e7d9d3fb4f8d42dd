/* Converts the start times in a trace to a Record, so that the recorded schedule can be analysed
 * like a simulated one. Both functions return false when out of memory. */
#pragma once

#include "sim/analysis/backtest/schedule_timeline.h"

/* Fills the zero-initialized `record` with the trace's attempts up to Scenario.until, whether or
 * not they fit the scenario's cluster. The record has no placements. */
[[nodiscard]] bool build_record_from_trace(const Scenario *scenario, Record *record);

/* Fills `record->idle_steps`. A trace has no wait reasons, so all idle GPUs that pending jobs
 * requested are classified as IdleStep.held. */
[[nodiscard]] bool derive_idle_steps(const Cluster *cluster, const OccupancySteps *steps,
                                     Record *record);
