/* Statistics of start-time errors. A job's error is its first start in a schedule minus its
 * recorded first start. Times in doubles are seconds. */
#pragma once

#include "sim/analysis/backtest/context.h"

constexpr Millis START_ERROR_TOLERANCE = 5 * MINUTE;

typedef struct {
    int64_t never_started_count; /* excluded from the percentiles and means */
    double p50, p95, mean;       /* of the absolute errors */
    double bias;                 /* the mean signed error */
    /* The fraction of all jobs whose absolute error is at most START_ERROR_TOLERANCE. */
    double fraction_within_tolerance;
} StartErrors;

/* The statistics of one group of jobs. */
typedef struct {
    char *name; /* nullptr for the group of all compared jobs */
    int64_t job_count;
    double wait_mean[SCHEDULE_SOURCE_COUNT];
    StartErrors errors[SCHEDULE_SOURCE_COUNT];
} ErrorStats;

typedef ARRAY(ErrorStats) ErrorStatsArray;

/* An account is a team. */
typedef enum { GROUPING_PARTITION, GROUPING_ACCOUNT, GROUPING_SIZE, GROUPING_COUNT } JobGrouping;

/* Fills `overall_stats` and the initially empty arrays in `stats_by_group`. Size groups are sorted
 * by ascending size, and the others by descending job count. There are no partition groups if no
 * job specifies a partition. Returns false when out of memory. */
[[nodiscard]] bool compute_error_stats(const BacktestContext *context, ErrorStats *overall_stats,
                                       ErrorStatsArray stats_by_group[GROUPING_COUNT]);
