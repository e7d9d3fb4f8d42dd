/* One schedule, recorded or simulated, as job start times and as cluster occupancy over time. */
#pragma once

#include "sim/model/record.h"

/* The state of the cluster from `time` until the next step. A job counts as pending only until its
 * first start. */
typedef struct {
    Millis time;
    int64_t allocated_gpus, pending_gpus;
    int32_t pending_job_count;
    int32_t oldest_pending_gpus; /* requested by the job that has been pending longest, or 0 */
    bool has_start;              /* whether an attempt with GPUs starts at `time` */
} OccupancyStep;

typedef ARRAY(OccupancyStep) OccupancySteps;

typedef struct {
    const Record *record;
    Millis *first_starts; /* by job; NEVER if it did not start */
    Millis *waits;        /* by job; the caller fills it from JobStats.wait */
    OccupancySteps steps; /* sorted by time; empty until schedule_timeline_compute_steps() */
} ScheduleTimeline;

/* Both functions return false when out of memory. Call schedule_timeline_clear() in either case. */
[[nodiscard]] bool schedule_timeline_init(ScheduleTimeline *timeline, const Trace *trace,
                                          const Record *record);
[[nodiscard]] bool schedule_timeline_compute_steps(ScheduleTimeline *timeline, const Trace *trace);
void schedule_timeline_clear(ScheduleTimeline *timeline);

/* The result is negative if the recorded schedule uses more GPUs than `cluster` has. */
static inline int64_t occupancy_get_free_gpus(const OccupancyStep *step, const Cluster *cluster)
{
    return cluster->gpus - step->allocated_gpus;
}
