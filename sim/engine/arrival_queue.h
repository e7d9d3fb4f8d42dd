/* Yields the jobs of the trace in order of arrival. The trace is sorted by submit time, but a job
 * can arrive after its submit time; see scenario_get_arrival_time. */
#pragma once

#include "sim/model/scenario.h"
#include "sim/util/timer_queue.h"

typedef struct {
    const Scenario *scenario;
    Millis next_time;         /* of the next arrival, or NEVER */
    JobId next_job;           /* the first job that has neither arrived nor been deferred */
    TimerQueue deferred_jobs; /* the jobs before `next_job` that have not arrived */
} ArrivalQueue;

void arrival_queue_init(ArrivalQueue *arrivals, const Scenario *scenario);
void arrival_queue_clear(ArrivalQueue *arrivals);

/* Removes the job that arrives at `arrivals->next_time`, which must not be NEVER. */
JobId arrival_queue_pop(ArrivalQueue *arrivals);
