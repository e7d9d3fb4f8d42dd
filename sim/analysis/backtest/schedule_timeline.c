#include "sim/analysis/backtest/schedule_timeline.h"

#include "sim/analysis/common/record_queries.h"

#include <stdlib.h>

typedef enum { OCCUPANCY_ENQUEUE, OCCUPANCY_DEQUEUE, OCCUPANCY_ALLOCATION } OccupancyEventKind;

typedef struct {
    Millis time;
    int32_t gpus; /* negative if an OCCUPANCY_ALLOCATION releases them */
    JobId job;
    OccupancyEventKind kind;
} OccupancyEvent;

typedef ARRAY(OccupancyEvent) OccupancyEvents;

bool schedule_timeline_init(ScheduleTimeline *timeline, const Trace *trace, const Record *record)
{
    *timeline = (ScheduleTimeline){.record = record,
                                   .first_starts = TRY_NEW(Millis, trace->jobs.count),
                                   .waits = TRY_NEW(Millis, trace->jobs.count)};
    if (!timeline->first_starts || !timeline->waits)
        return false;
    for (JobId job = 0; job < trace->jobs.count; job++)
        timeline->first_starts[job] = NEVER;
    FOR_EACH (attempt, record->attempts)
        timeline->first_starts[attempt->job] =
            MIN(timeline->first_starts[attempt->job], attempt->start);
    return true;
}

void schedule_timeline_clear(ScheduleTimeline *timeline)
{
    g_free(timeline->first_starts);
    g_free(timeline->waits);
    ARRAY_FREE(timeline->steps);
}

static int compare_events(const void *left, const void *right)
{
    const OccupancyEvent *a = left, *b = right;
    return a->time != b->time ? compare_millis(a->time, b->time) : a->job - b->job;
}

/* Returns the time at which `job` first started, or ended without starting; or NEVER. */
static Millis get_dequeue_time(const ScheduleTimeline *timeline, JobId job)
{
    return MIN(timeline->first_starts[job], job_get_end(timeline->record, job, NEVER));
}

/* The result is sorted by time. */
static bool collect_events(const ScheduleTimeline *timeline, const Trace *trace,
                           OccupancyEvents *events)
{
    const Record *record = timeline->record;
    if (!ARRAY_TRY_RESERVE(*events, 2 * ((int64_t)trace->jobs.count + record->attempts.count)))
        return false;
    for (JobId id = 0; id < trace->jobs.count; id++) {
        const Job *job = &trace->jobs.data[id];
        Millis dequeue_time = get_dequeue_time(timeline, id);
        if (job->gpus == 0 || dequeue_time <= job->eligible_time ||
            record->job_results[id].obstacle != OBSTACLE_NONE)
            continue;
        ARRAY_PUSH(*events,
                   ((OccupancyEvent){job->eligible_time, job->gpus, id, OCCUPANCY_ENQUEUE}));
        if (dequeue_time != NEVER)
            ARRAY_PUSH(*events, ((OccupancyEvent){dequeue_time, job->gpus, id, OCCUPANCY_DEQUEUE}));
    }
    FOR_EACH (attempt, record->attempts) {
        OccupancyEvent start_event = {attempt->start, attempt->gpus, attempt->job,
                                      OCCUPANCY_ALLOCATION};
        OccupancyEvent end_event = {attempt->end, -attempt->gpus, attempt->job,
                                    OCCUPANCY_ALLOCATION};
        ARRAY_PUSH(*events, start_event);
        ARRAY_PUSH(*events, end_event);
    }
    if (events->count > 0)
        qsort(events->data, events->count, sizeof *events->data, compare_events);
    return true;
}

static void apply_event(OccupancyStep *step, const OccupancyEvent *event)
{
    if (event->kind == OCCUPANCY_ALLOCATION) {
        step->allocated_gpus += event->gpus;
        step->has_start |= event->gpus > 0;
    } else {
        int32_t sign = event->kind == OCCUPANCY_ENQUEUE ? 1 : -1;
        step->pending_job_count += sign;
        step->pending_gpus += (int64_t)sign * event->gpus;
    }
}

bool schedule_timeline_compute_steps(ScheduleTimeline *timeline, const Trace *trace)
{
    OccupancyEvents events = {};
    bool ok = collect_events(timeline, trace, &events);
    OccupancyStep step = {};
    /* `oldest_index` is the OCCUPANCY_ENQUEUE event of the oldest job that is still pending. */
    for (int32_t next_index = 0, oldest_index = 0; ok && next_index < events.count;) {
        step.time = events.data[next_index].time;
        step.has_start = false;
        while (next_index < events.count && events.data[next_index].time == step.time)
            apply_event(&step, &events.data[next_index++]);
        while (oldest_index < next_index &&
               (events.data[oldest_index].kind != OCCUPANCY_ENQUEUE ||
                get_dequeue_time(timeline, events.data[oldest_index].job) <= step.time))
            oldest_index++;
        step.oldest_pending_gpus = oldest_index < next_index ? events.data[oldest_index].gpus : 0;
        ok = ARRAY_TRY_PUSH(timeline->steps, step);
    }
    ARRAY_FREE(events);
    return ok;
}
