#include "sim/engine/arrival_queue.h"

/* Defers jobs until the next arrival is known, and returns the arrival time. */
static Millis find_next_arrival(ArrivalQueue *arrivals)
{
    const Trace *trace = &arrivals->scenario->trace;
    for (; arrivals->next_job < trace->jobs.count; arrivals->next_job++) {
        JobId job_id = arrivals->next_job;
        const Job *job = &trace->jobs.data[job_id];
        Millis arrival_time = scenario_get_arrival_time(arrivals->scenario, job);
        Millis first_deferred_time = timer_queue_peek_time(&arrivals->deferred_jobs);
        if (arrival_time == job->submit_time || job->submit_time > first_deferred_time)
            return MIN(job->submit_time, first_deferred_time);
        timer_queue_set(&arrivals->deferred_jobs, (Timer){arrival_time, job_id, job_id});
    }
    return timer_queue_peek_time(&arrivals->deferred_jobs);
}

void arrival_queue_init(ArrivalQueue *arrivals, const Scenario *scenario)
{
    *arrivals = (ArrivalQueue){.scenario = scenario};
    arrivals->next_time = find_next_arrival(arrivals);
}

void arrival_queue_clear(ArrivalQueue *arrivals)
{
    timer_queue_clear(&arrivals->deferred_jobs);
}

JobId arrival_queue_pop(ArrivalQueue *arrivals)
{
    bool is_deferred = timer_queue_peek_time(&arrivals->deferred_jobs) == arrivals->next_time;
    JobId job = is_deferred ? timer_queue_pop(&arrivals->deferred_jobs) : arrivals->next_job++;
    arrivals->next_time = find_next_arrival(arrivals);
    return job;
}
