#include "sim/analysis/backtest/cause_inference.h"

#include "sim/analysis/common/interval.h"

/* The number of earlier or later jobs in the trace that are searched for a related job. */
constexpr int MAX_SEARCH_DISTANCE = 5000;

/* The values are increments of the JobId. */
typedef enum { SEARCH_EARLIER_JOBS = -1, SEARCH_LATER_JOBS = 1 } TraceDirection;

typedef bool JobPairPredicate(const BacktestContext *context, JobId job, JobId other_job);

static Millis sum_standstill_time(const Standstills *standstills, Interval interval)
{
    Millis total_duration = 0;
    FOR_EACH (standstill, *standstills)
        total_duration +=
            interval_get_overlap(interval, (Interval){standstill->start, standstill->end});
    return total_duration;
}

/* Returns the step that contains `time`, or the first step if `time` precedes it. */
static const OccupancyStep *find_step(const OccupancySteps *steps, Millis time)
{
    return &steps->data[LOWER_BOUND(i, 1, steps->count, steps->data[i].time <= time) - 1];
}

/* Returns the time within `interval` in which at least `gpus` GPUs were free. Time in which the
 * oldest pending job requested more GPUs than were free is excluded, because the free GPUs may be
 * reserved for that job. */
static Millis sum_time_with_free_gpus(const BacktestContext *context, ScheduleSource source,
                                      int32_t gpus, Interval interval)
{
    const OccupancySteps *steps = &context->schedules[source].steps;
    const OccupancyStep *last_step = steps->data + steps->count - 1;
    Millis total_duration = 0;
    for (const OccupancyStep *step = find_step(steps, interval.start);
         step < last_step && step->time < interval.end; step++)
        if (occupancy_get_free_gpus(step, &context->scenario->cluster) >=
            MAX(gpus, step->oldest_pending_gpus))
            total_duration += interval_get_overlap(interval, (Interval){step->time, step[1].time});
    return total_duration;
}

/* Returns whether the recorded schedule exceeds the cluster's GPUs at some time in `interval`,
 * including its end. */
static bool exceeds_cluster_capacity(const BacktestContext *context, Interval interval)
{
    const OccupancySteps *steps = &context->schedules[SCHEDULE_RECORDED].steps;
    for (const OccupancyStep *step = find_step(steps, interval.start);
         step < steps->data + steps->count && step->time <= interval.end; step++)
        if (occupancy_get_free_gpus(step, &context->scenario->cluster) < 0)
            return true;
    return false;
}

static Millis get_estimated_duration(const Job *job)
{
    return job->time_limit != NEVER ? job->time_limit : job->duration;
}

/* Returns whether `job` started before the earlier job `other_job` in a way that backfill cannot
 * explain: backfill only lets a job overtake one that is larger or longer. */
static bool overtakes_job(const BacktestContext *context, ScheduleSource source, JobId job,
                          JobId other_job)
{
    const Job *jobs = context->scenario->trace.jobs.data;
    const Millis *start_times = context->schedules[source].first_starts;
    return jobs[other_job].gpus > 0 && jobs[other_job].eligible_time <= jobs[job].eligible_time &&
           start_times[job] + MAX_SCHEDULER_LATENCY < start_times[other_job] &&
           start_times[other_job] != NEVER && jobs[job].gpus >= jobs[other_job].gpus &&
           get_estimated_duration(&jobs[job]) >= get_estimated_duration(&jobs[other_job]);
}

static bool overtakes_only_in_trace(const BacktestContext *context, JobId job, JobId other_job)
{
    return overtakes_job(context, SCHEDULE_RECORDED, job, other_job) &&
           !overtakes_job(context, SCHEDULE_SIMULATED, job, other_job);
}

static bool is_overtaken_only_in_trace(const BacktestContext *context, JobId job, JobId other_job)
{
    return overtakes_only_in_trace(context, other_job, job);
}

/* Returns whether, in the trace, `job` started as soon as `other_job`, of the same user, had ended.
 * If all jobs have the same user, this is no evidence of a dependency. */
static bool is_likely_dependent(const BacktestContext *context, JobId job, JobId other_job)
{
    const Trace *trace = &context->scenario->trace;
    const ScheduleTimeline *recorded_schedule = &context->schedules[SCHEDULE_RECORDED];
    Millis start_time = recorded_schedule->first_starts[job],
           other_end_time = recorded_schedule->record->job_results[other_job].end;
    return trace->users.strings.count > 1 &&
           trace->jobs.data[other_job].user == trace->jobs.data[job].user &&
           recorded_schedule->first_starts[other_job] != NEVER && other_end_time != UNSET &&
           other_end_time <= start_time && start_time <= other_end_time + MAX_SCHEDULER_LATENCY;
}

static bool has_related_job(const BacktestContext *context, JobId job, TraceDirection direction,
                            JobPairPredicate *is_related)
{
    for (int32_t distance = 1; distance <= MAX_SEARCH_DISTANCE; distance++) {
        JobId other_job = job + direction * distance;
        if (other_job < 0 || other_job >= context->scenario->trace.jobs.count)
            break;
        if (is_related(context, job, other_job))
            return true;
    }
    return false;
}

/* `delay_interval` extends from the simulated start to the recorded start. */
static OutlierCause infer_recorded_delay_cause(const BacktestContext *context,
                                               const Standstills *standstills, JobId id,
                                               Interval delay_interval)
{
    const Job *job = &context->scenario->trace.jobs.data[id];
    Millis start_error = interval_get_duration(delay_interval);
    /* The backlog of a standstill also delays the jobs that are submitted soon after it. */
    if (2 * sum_standstill_time(standstills,
                                (Interval){job->eligible_time - start_error, delay_interval.end}) >=
        start_error)
        return CAUSE_STANDSTILL;
    Millis time_with_free_gpus =
        sum_time_with_free_gpus(context, SCHEDULE_RECORDED, job->gpus, delay_interval);
    if (2 * time_with_free_gpus > start_error)
        return has_related_job(context, id, SEARCH_EARLIER_JOBS, is_likely_dependent)
                   ? CAUSE_DEPENDENCY
                   : CAUSE_HELD;
    if (has_related_job(context, id, SEARCH_LATER_JOBS, is_overtaken_only_in_trace))
        return CAUSE_OVERTAKEN;
    return time_with_free_gpus >= MIN_STANDSTILL_DURATION ? CAUSE_HELD : CAUSE_UNKNOWN;
}

/* `delay_interval` extends from the recorded start to the simulated start. */
static OutlierCause infer_simulated_delay_cause(const BacktestContext *context, JobId id,
                                                Interval delay_interval)
{
    const Job *job = &context->scenario->trace.jobs.data[id];
    if (delay_interval.end == NEVER)
        return CAUSE_NEVER_STARTED;
    Millis start_error = interval_get_duration(delay_interval);
    if (exceeds_cluster_capacity(
            context, (Interval){job->eligible_time - start_error, delay_interval.start}))
        return CAUSE_CAPACITY;
    if (2 * sum_time_with_free_gpus(context, SCHEDULE_SIMULATED, job->gpus, delay_interval) >
        start_error)
        return CAUSE_MODEL_LIMIT;
    return has_related_job(context, id, SEARCH_EARLIER_JOBS, overtakes_only_in_trace)
               ? CAUSE_FAVOURED
               : CAUSE_UNKNOWN;
}

OutlierCause infer_outlier_cause(const BacktestContext *context, const Standstills *standstills,
                                 JobId job)
{
    Millis recorded_start = context->schedules[SCHEDULE_RECORDED].first_starts[job];
    Millis simulated_start = context->schedules[SCHEDULE_SIMULATED].first_starts[job];
    if (simulated_start < recorded_start)
        return infer_recorded_delay_cause(context, standstills, job,
                                          (Interval){simulated_start, recorded_start});
    return infer_simulated_delay_cause(context, job, (Interval){recorded_start, simulated_start});
}
