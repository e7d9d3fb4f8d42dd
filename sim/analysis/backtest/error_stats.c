#include "sim/analysis/backtest/error_stats.h"

#include "sim/analysis/common/ratio.h"
#include "sim/analysis/common/sample.h"
#include "sim/analysis/common/size_bucket.h"

#include <stdlib.h>

constexpr char NO_PARTITION_NAME[] = "(none)";

typedef struct {
    int32_t group_id; /* a partition's label or NONE, a team, or a size bucket */
    JobId job;
} GroupedJob;

/* Sets the elements of `stats` for `source`. Both `jobs` and the scratch array `error_buffer` have
 * at least `stats->job_count` elements. */
static void compute_start_errors(const BacktestContext *context, ScheduleSource source,
                                 const GroupedJob *jobs, Millis *error_buffer, ErrorStats *stats)
{
    const ScheduleTimeline *schedule = &context->schedules[source];
    const Millis *recorded_starts = context->schedules[SCHEDULE_RECORDED].first_starts;
    Sample sample = {.data = error_buffer};
    double wait_sum = 0, signed_error_sum = 0, absolute_error_sum = 0;
    int32_t within_tolerance_count = 0;
    for (const GroupedJob *grouped_job = jobs; grouped_job < jobs + stats->job_count;
         grouped_job++) {
        if (schedule->first_starts[grouped_job->job] == NEVER)
            continue;
        Millis start_error =
            schedule->first_starts[grouped_job->job] - recorded_starts[grouped_job->job];
        error_buffer[sample.count++] = ABS(start_error);
        wait_sum += to_seconds(schedule->waits[grouped_job->job]);
        signed_error_sum += to_seconds(start_error);
        absolute_error_sum += to_seconds(ABS(start_error));
        within_tolerance_count += ABS(start_error) <= START_ERROR_TOLERANCE;
    }
    stats->wait_mean[source] = compute_ratio(wait_sum, sample.count);
    StartErrors *errors = &stats->errors[source];
    *errors = (StartErrors){
        .never_started_count = stats->job_count - sample.count,
        .mean = compute_ratio(absolute_error_sum, sample.count),
        .bias = compute_ratio(signed_error_sum, sample.count),
        .fraction_within_tolerance =
            compute_ratio(within_tolerance_count, (double)stats->job_count),
    };
    errors->p50 = sample_get_percentile(&sample, 0.5);
    errors->p95 = sample_get_percentile(&sample, 0.95);
}

/* Leaves ErrorStats.name unset. */
static ErrorStats compute_group_stats(const BacktestContext *context, const GroupedJob *jobs,
                                      int32_t job_count, Millis *error_buffer)
{
    ErrorStats stats = {.job_count = job_count};
    for (ScheduleSource source = 0; source < SCHEDULE_SOURCE_COUNT; source++)
        compute_start_errors(context, source, jobs, error_buffer, &stats);
    return stats;
}

static int32_t get_group_id(const Trace *trace, JobGrouping grouping, JobId id)
{
    const Job *job = &trace->jobs.data[id];
    return grouping == GROUPING_SIZE      ? get_size_bucket(job->gpus)
           : grouping == GROUPING_ACCOUNT ? job->team
                                          : trace_get_attributes(trace, job)->partition;
}

static char *format_group_name(const Scenario *scenario, JobGrouping grouping, int32_t group_id)
{
    if (grouping == GROUPING_SIZE)
        return format_size_bucket(group_id);
    return g_strdup(grouping == GROUPING_ACCOUNT ? scenario->teams.data[group_id].name
                    : group_id == NONE           ? NO_PARTITION_NAME
                                                 : scenario->trace.labels.strings.data[group_id]);
}

static int compare_grouped_jobs(const void *left, const void *right)
{
    const GroupedJob *a = left, *b = right;
    return a->group_id != b->group_id ? a->group_id - b->group_id : a->job - b->job;
}

static int compare_by_descending_job_count(const void *left, const void *right)
{
    const ErrorStats *a = left, *b = right;
    return a->job_count != b->job_count ? (int)(b->job_count - a->job_count)
                                        : strcmp(a->name, b->name);
}

/* `jobs` has all compared jobs, and is reordered. */
static bool compute_stats_by_group(const BacktestContext *context, JobGrouping grouping,
                                   GroupedJob *jobs, Millis *error_buffer, ErrorStatsArray *groups)
{
    int32_t job_count = context->compared_jobs.count;
    for (int32_t i = 0; i < job_count; i++)
        jobs[i].group_id = get_group_id(&context->scenario->trace, grouping, jobs[i].job);
    qsort(jobs, job_count, sizeof *jobs, compare_grouped_jobs);
    if (jobs[job_count - 1].group_id == NONE)
        return true;
    for (int32_t first_index = 0, end_index = 0; first_index < job_count; first_index = end_index) {
        while (end_index < job_count && jobs[end_index].group_id == jobs[first_index].group_id)
            end_index++;
        if (!ARRAY_TRY_PUSH(*groups, compute_group_stats(context, jobs + first_index,
                                                         end_index - first_index, error_buffer)))
            return false;
        groups->data[groups->count - 1].name =
            format_group_name(context->scenario, grouping, jobs[first_index].group_id);
    }
    if (grouping != GROUPING_SIZE)
        qsort(groups->data, groups->count, sizeof *groups->data, compare_by_descending_job_count);
    return true;
}

bool compute_error_stats(const BacktestContext *context, ErrorStats *overall_stats,
                         ErrorStatsArray stats_by_group[GROUPING_COUNT])
{
    int32_t job_count = context->compared_jobs.count;
    g_autofree GroupedJob *jobs = TRY_NEW(GroupedJob, job_count);
    g_autofree Millis *error_buffer = TRY_NEW(Millis, job_count);
    if (!jobs || !error_buffer)
        return false;
    for (int32_t i = 0; i < job_count; i++)
        jobs[i].job = context->compared_jobs.data[i];
    *overall_stats = compute_group_stats(context, jobs, job_count, error_buffer);
    for (JobGrouping grouping = 0; grouping < GROUPING_COUNT; grouping++)
        if (!compute_stats_by_group(context, grouping, jobs, error_buffer,
                                    &stats_by_group[grouping]))
            return false;
    return true;
}
