/* Iterates over a run in segments of time, and integrates the cluster's and each team's GPU counts
 * over each segment. A segment is at most one step of fixed duration, or several consecutive steps
 * in which no count changes. Memory use grows with steps plus teams, not with their product. */
#pragma once

#include "sim/analysis/common/interval.h"
#include "sim/model/record.h"

typedef struct Timeline Timeline;

/* The cluster-wide GPU counts. All but GAUGE_CAPACITY are fields of IdleStep. */
typedef enum {
    GAUGE_CAPACITY, /* on the nodes that have joined the cluster */
    GAUGE_DOWN,
    GAUGE_IDLE_HELD,
    GAUGE_IDLE_FRAGMENTED,
    GAUGE_IDLE_QUOTA,
    CLUSTER_GAUGE_COUNT
} ClusterGauge;

/* Steps are aligned to `range.start`, and the last one is truncated at `range.end`. Unless it is
 * nullptr, `team_overrides` is indexed by Job.attributes, and holds the team to which a job is
 * attributed instead of Job.team, or NONE. */
Timeline *timeline_new(const Scenario *scenario, const Record *record, Interval range,
                       Millis step_duration, const int32_t *team_overrides);
void timeline_free(Timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeline, timeline_free)

/* Advances to the next segment, which ends no later than `max_end_time`, even if that splits a
 * step. `max_end_time` must be after the current segment. Returns false at the end of the range, or
 * when out of memory; timeline_is_out_of_memory() distinguishes the two. */
[[nodiscard]] bool timeline_advance(Timeline *timeline, Millis max_end_time);
bool timeline_is_out_of_memory(const Timeline *timeline);

/* Returns the step that contains `time`, which must not precede the range. */
Interval timeline_get_step(const Timeline *timeline, Millis time);
/* Before the first timeline_advance(), the segment is empty and at the start of the range. */
Interval timeline_get_segment(const Timeline *timeline);
/* The result includes every team that has a nonzero demand or allocation in the current segment. */
const IndexArray *timeline_get_active_teams(const Timeline *timeline);

/* The remaining functions return GPU-milliseconds in the current segment. */

double timeline_get_cluster_gpu_time(const Timeline *timeline, ClusterGauge gauge);
/* The capacity that is not down. */
double timeline_get_available_gpu_time(const Timeline *timeline);

/* The following functions exclude the team's descendants. Demand is the sum of allocated and queued
 * GPU time. */
double timeline_get_demand_gpu_time(const Timeline *timeline, int32_t team);
double timeline_get_allocated_gpu_time(const Timeline *timeline, int32_t team);
double timeline_get_queued_gpu_time(const Timeline *timeline, int32_t team);
