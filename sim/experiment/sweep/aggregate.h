/* Streams the runs of a journal and aggregates them by point. Only one point is in memory at a
 * time. */
#pragma once

#include "sim/experiment/sweep/design.h"
#include "sim/experiment/sweep/estimate.h"
#include "sim/experiment/sweep/journal.h"

/* One metric over the seeds of one point. */
typedef struct {
    MeanEstimate value;
    MeanEstimate difference; /* from the baseline point's run with the same seed */
} MetricStats;

typedef struct {
    const char *name;
    MetricStats *metrics; /* parallel to TEAM_METRICS */
} PointTeamStats;

typedef struct {
    int64_t point_index;
    int64_t run_count, failed_count;
    int64_t broken_count, unexercised_count; /* runs with a broken or an unexercised promise */
    /* Describes the promise result with the highest closeness or, if a run failed and no promise is
     * broken, the first error. Empty if there is neither. */
    char worst_message[600];
} PointVerdict;

static inline bool point_passes(const PointVerdict *verdict)
{
    return verdict->failed_count == 0 && verdict->broken_count == 0;
}

typedef struct {
    PointVerdict verdict;
    MetricStats *metrics; /* parallel to RUN_METRICS */
    ARRAY(PointTeamStats) teams;
} PointStats;

/* `visit_run` is called for each run in index order, and `visit_point` after the last run of each
 * point. Either callback may be nullptr. The arguments are valid only during the call. */
typedef struct {
    void *context;
    void (*visit_run)(void *context, int64_t run_index, const RunRow *row);
    void (*visit_point)(void *context, const PointStats *stats);
} SweepVisitor;

[[nodiscard]] bool aggregate_runs(const SweepDesign *design, Journal *journal, SweepVisitor visitor,
                                  Error *error);
