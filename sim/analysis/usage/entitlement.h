/* Computes the GPU time that each team is owed in each segment of a timeline: its weighted max-min
 * share of the available GPU time, divided recursively from the root of the team tree. */
#pragma once

#include "sim/analysis/usage/timeline.h"

/* GPU-milliseconds of one team. */
typedef struct {
    double allocated_time, queued_time, owed_time;
} TeamGpuTime;

static inline void team_gpu_time_add(TeamGpuTime *sum, TeamGpuTime term)
{
    sum->allocated_time += term.allocated_time;
    sum->queued_time += term.queued_time;
    sum->owed_time += term.owed_time;
}

/* Returns the part of the owed GPU time that was allocated. */
static inline double team_gpu_time_get_delivered(TeamGpuTime gpu_time)
{
    return MIN(gpu_time.allocated_time, gpu_time.owed_time);
}

typedef struct EntitlementCalculator EntitlementCalculator;

/* Borrows `timeline`, which must then be advanced only by entitlement_advance(). */
EntitlementCalculator *entitlement_new(const Scenario *scenario, Timeline *timeline);
void entitlement_free(EntitlementCalculator *calculator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EntitlementCalculator, entitlement_free)

/* Calls timeline_advance(), and computes the shares for the new segment. A weight that changes
 * within a step is averaged over that step. */
[[nodiscard]] bool entitlement_advance(EntitlementCalculator *calculator, Millis max_end_time);

/* Adds each team's GPU times in the current segment, excluding its descendants, to its element of
 * `team_gpu_times`. */
void entitlement_add_gpu_times(const EntitlementCalculator *calculator,
                               TeamGpuTime *team_gpu_times);

/* `team` must be active in the current segment. The result excludes its descendants. */
TeamGpuTime entitlement_get_team_gpu_time(const EntitlementCalculator *calculator, int32_t team);
