/* Compares a simulated schedule with the schedule that the trace records. */
#pragma once

#include "sim/analysis/backtest/error_stats.h"
#include "sim/analysis/backtest/outliers.h"
#include "sim/analysis/backtest/standstills.h"
#include "sim/model/results.h"

typedef struct {
    Summary summaries[SCHEDULE_SOURCE_COUNT];
    ErrorStats overall_errors;
    ErrorStatsArray errors_by_group[GROUPING_COUNT];
    Outliers outliers;
    Standstills standstills;
    int64_t peak_gpus; /* the maximum allocated in the recorded schedule */
    /* The jobs that exceeded their time limit in the trace, and timed out in the simulation. */
    int64_t overrun_job_count;
} Backtest;

/* Returns whether the trace has a job to compare: one with GPUs and a recorded start that is queued
 * in the measurement window. */
bool backtest_is_possible(const Scenario *scenario);

/* Requires backtest_is_possible(). `simulated_record` and `fifo_record` are runs of `scenario`
 * under its policy and under FIFO. Fails only when out of memory. Call backtest_clear() even if
 * this fails. */
[[nodiscard]] bool backtest_compute(const Scenario *scenario, const char *policy_name,
                                    const Record *simulated_record, const Record *fifo_record,
                                    Backtest *backtest, Error *error);
void backtest_clear(Backtest *backtest);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Backtest, backtest_clear)
