#include "sim/analysis/metrics/attempts.h"

#include <math.h>

/* The part of an attempt between its restore and the end of its work. The record has only totals,
 * so checkpoint stalls, slowdown and work are assumed to be spread evenly over it. */
typedef struct {
    Interval interval;
    double stall_fraction, slowdown_fraction, work_fraction; /* the three sum to 1 */
    double retained_duration; /* of the prefix of `interval` whose work was not lost */
} WorkPhase;

/* Sums over all attempts. GPU times are in GPU-milliseconds. */
typedef struct {
    double bin_gpu_time[BIN_COUNT];
    double backlog_gpu_time;
    double lost_gpu_time[OUTCOME_COUNT];
    int32_t outcome_counts[OUTCOME_COUNT];
    Millis last_end_time;
} AttemptTotals;

static inline WorkPhase get_work_phase(const Attempt *attempt)
{
    Millis end_time = attempt_get_work_end(attempt);
    WorkPhase phase = {.interval = {MIN(attempt->work_start, end_time), end_time},
                       .work_fraction = 1};
    double duration = (double)interval_get_duration(phase.interval);
    phase.retained_duration = duration;
    if (attempt->retained_work < attempt->work)
        phase.retained_duration = duration * (double)attempt->retained_work / (double)attempt->work;
    Millis overhead_time = attempt->checkpoint_stall_time + attempt->slowdown_time;
    if (duration > 0 && overhead_time != 0) {
        phase.stall_fraction = (double)attempt->checkpoint_stall_time / duration;
        phase.slowdown_fraction = (double)attempt->slowdown_time / duration;
        phase.work_fraction = (duration - (double)overhead_time) / duration;
    }
    return phase;
}

/* Adds the GPU-milliseconds of `attempt` that fall in `window`. */
static void add_to_bins(double bins[BIN_COUNT], const Attempt *attempt, Interval window)
{
    WorkPhase phase = get_work_phase(attempt);
    double allocated_time = (double)interval_get_overlap(window, attempt_get_interval(attempt));
    double phase_time = (double)interval_get_overlap(window, phase.interval);
    double time_before_window = (double)MAX(window.start - phase.interval.start, 0);
    double retained_time = CLAMP(phase.retained_duration - time_before_window, 0, phase_time);
    bins[BIN_KEPT] += attempt->gpus * retained_time * phase.work_fraction;
    bins[BIN_LOST] += attempt->gpus * (phase_time - retained_time) * phase.work_fraction;
    bins[BIN_CHECKPOINT] +=
        attempt->gpus * (allocated_time - phase_time + phase_time * phase.stall_fraction);
    bins[BIN_SLOWDOWN] += attempt->gpus * phase_time * phase.slowdown_fraction;
}

/* Returns the retained work that `attempt` had done at `time`, in the units of Job.duration. */
static double get_retained_work_until(const Attempt *attempt, Millis time)
{
    Interval phase = get_work_phase(attempt).interval;
    if (time >= phase.end)
        return (double)attempt->retained_work;
    if (time <= phase.start)
        return 0;
    double work =
        (double)attempt->work * (double)(time - phase.start) / (double)interval_get_duration(phase);
    return MIN(work, (double)attempt->retained_work);
}

/* Returns whether job `id` has unfinished work at the end of the window. Replicas never do. */
static inline bool is_unfinished_at_window_end(const AnalysisContext *context, JobId id)
{
    Millis end_time = context->record->job_results[id].end;
    return (end_time == UNSET || end_time > context->window.end) &&
           !job_is_replica(context->scenario, &context->scenario->trace.jobs.data[id]);
}

/* Sets each job's wait, and the backlog, as if no job had ever run. add_attempt() then subtracts
 * from both. */
static void init_job_stats(const AnalysisContext *context, AttemptTotals *totals)
{
    const Trace *trace = &context->scenario->trace;
    for (JobId id = 0; id < trace->jobs.count; id++) {
        const Job *job = &trace->jobs.data[id];
        Millis end_time = job_get_end(context->record, id, context->record->end);
        context->results->jobs[id] =
            (JobStats){.wait_time = end_time - job->eligible_time, .first_attempt_index = NONE};
        if (job->submit_time <= context->window.end && is_unfinished_at_window_end(context, id))
            totals->backlog_gpu_time += (double)job->duration * job->gpus;
    }
}

static void add_attempt(const AnalysisContext *context, int32_t attempt_index,
                        AttemptTotals *totals)
{
    const Attempt *attempt = &context->record->attempts.data[attempt_index];
    double lost_gpu_time = attempt_get_lost_gpu_time(attempt);

    JobStats *stats = &context->results->jobs[attempt->job];
    if (stats->first_attempt_index == NONE)
        stats->first_attempt_index = attempt_index;
    stats->wait_time -= attempt->end - attempt->start;
    stats->lost_gpu_seconds += lost_gpu_time / SECOND;
    stats->preemption_count += attempt_was_preempted(attempt);

    add_to_bins(totals->bin_gpu_time, attempt, context->window);
    totals->lost_gpu_time[attempt->outcome] += lost_gpu_time;
    totals->outcome_counts[attempt->outcome]++;
    totals->last_end_time = MAX(totals->last_end_time, attempt->end);
    if (is_unfinished_at_window_end(context, attempt->job))
        totals->backlog_gpu_time -= get_retained_work_until(attempt, context->window.end) *
                                    context->scenario->trace.jobs.data[attempt->job].gpus;
}

bool analyse_attempts(const AnalysisContext *context)
{
    const Trace *trace = &context->scenario->trace;
    context->results->jobs = TRY_NEW(JobStats, trace->jobs.count);
    if (!context->results->jobs)
        return false;
    AttemptTotals totals = {.last_end_time = UNSET};
    init_job_stats(context, &totals);
    for (int32_t i = 0; i < context->record->attempts.count; i++)
        add_attempt(context, i, &totals);

    Summary *summary = &context->results->summary;
    for (Bin bin = 0; bin < BIN_COUNT; bin++)
        summary->bin_gpu_seconds[bin] = totals.bin_gpu_time[bin] / SECOND;
    RunMetrics *metrics = &summary->metrics;
    metrics->makespan = totals.last_end_time == UNSET
                            ? NAN
                            : to_seconds(totals.last_end_time - trace->jobs.data[0].submit_time);
    metrics->backlog_gpu_hours = MAX(totals.backlog_gpu_time, 0) / HOUR;
    metrics->node_failures = totals.outcome_counts[OUTCOME_NODE_FAILED];
    metrics->resizes = totals.outcome_counts[OUTCOME_RESIZED];
    metrics->drains = totals.outcome_counts[OUTCOME_DRAINED];
    metrics->lost_preempted_gpu_hours =
        (totals.lost_gpu_time[OUTCOME_PREEMPTED] + totals.lost_gpu_time[OUTCOME_CANCELLED]) / HOUR;
    metrics->lost_failed_gpu_hours = totals.lost_gpu_time[OUTCOME_NODE_FAILED] / HOUR;
    metrics->lost_drained_gpu_hours = totals.lost_gpu_time[OUTCOME_DRAINED] / HOUR;
    metrics->lost_timeout_gpu_hours = totals.lost_gpu_time[OUTCOME_TIMEOUT] / HOUR;
    return true;
}
