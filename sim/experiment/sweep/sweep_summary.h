/* The result of a finished sweep: totals, search results, and details of its first points. The
 * statistics of all points are not held in memory; sweep_summary_visit_runs streams them. */
#pragma once

#include "sim/experiment/sweep/aggregate.h"
#include "sim/experiment/sweep/sweep.h"
#include "sim/util/string_table.h"

constexpr int MAX_DISPLAYED_POINTS = 40;

/* The result of one `find` search. A `point` is NONE if no candidate matches the field. The names
 * `answer`, `before`, `relapse` and `safe` match the columns of /finds. */
typedef struct {
    int64_t first_point_index;
    int32_t probe_count;
    PointVerdict answer;      /* the first candidate that passes */
    PointVerdict before;      /* the probe that precedes `answer` or, without one, the last probe */
    PointVerdict relapse;     /* the first probe after `answer` that does not pass */
    int64_t safe_point_index; /* the point from which all probes pass */
} SearchResult;

typedef struct {
    PointVerdict verdict;
    MetricStats *metrics; /* parallel to RUN_METRICS */
} PointSummary;

typedef struct {
    int64_t run_index;
    char *error_message;
} FailedRun;

typedef struct {
    const char *topic, *text;
    int64_t run_count;
} AssumptionCount;

typedef struct {
    const Sweep *sweep;
    Journal *journal;
    bool is_partial; /* covers one shard, so its points may lack seeds */

    int64_t run_count, failed_run_count, broken_run_count, livelock_run_count;
    int64_t team_run_count, team_point_count, promise_row_count; /* sizes of the detail tables */
    bool varies_by_seed;        /* some metric has a nonzero variance at some point */
    SweepIndices point_indices; /* the points that ran, ascending; indexed by row of /points */
    StringTable team_names;
    StringTable promise_names, exercised_promise_names; /* "kind (subject)", over all runs */
    ARRAY(SearchResult) searches;
    StringTable assumption_texts;
    ARRAY(AssumptionCount) assumptions; /* parallel to `assumption_texts` */
    ARRAY(PointSummary) first_points;   /* at most MAX_DISPLAYED_POINTS */
    ARRAY(FailedRun) first_failures;
    bool is_out_of_memory;
} SweepSummary;

/* Borrows `sweep` and `journal`. Clear `summary` whether or not this succeeds. */
[[nodiscard]] bool sweep_summary_init(SweepSummary *summary, const Sweep *sweep, Journal *journal,
                                      bool is_partial, Error *error);
void sweep_summary_clear(SweepSummary *summary);

[[nodiscard]] bool sweep_summary_visit_runs(const SweepSummary *summary, SweepVisitor visitor,
                                            Error *error);

/* Returns the index of `point_index` in `summary->points`, or NONE if the point did not run. */
int32_t sweep_summary_find_point_row(const SweepSummary *summary, int64_t point_index);

/* Returns false if a run failed, a promise was broken, or (unless `allow_unexercised`) a promise
 * was exercised by no run. With `find`, broken promises are expected, and a search without an
 * answer fails instead. */
bool sweep_summary_passes(const SweepSummary *summary, bool allow_unexercised);
