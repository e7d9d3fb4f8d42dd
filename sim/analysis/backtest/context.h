/* The schedules and jobs that a backtest compares. */
#pragma once

#include "sim/analysis/backtest/schedule_timeline.h"

typedef enum {
    SCHEDULE_RECORDED,  /* the start times in the trace */
    SCHEDULE_SIMULATED, /* a run under the scenario's policy */
    SCHEDULE_FIFO,      /* a run under FIFO, as a baseline */
    SCHEDULE_SOURCE_COUNT
} ScheduleSource;

/* A real scheduler runs periodically, so a time difference up to this duration is insignificant. */
constexpr Millis MAX_SCHEDULER_LATENCY = MINUTE;

typedef struct {
    const Scenario *scenario;
    ScheduleTimeline schedules[SCHEDULE_SOURCE_COUNT]; /* SCHEDULE_FIFO has no `steps` */
    IndexArray compared_jobs;                          /* ascending, and not empty */
} BacktestContext;
