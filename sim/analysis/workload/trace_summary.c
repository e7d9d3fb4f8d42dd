#include "sim/analysis/workload/trace_summary.h"

#include "sim/analysis/common/sample.h"
#include "sim/analysis/common/size_bucket.h"

#include <math.h>

static TraceGroupStatsArray create_named_groups(const StringTable *names)
{
    TraceGroupStatsArray groups = {};
    FOR_EACH (name, names->strings)
        ARRAY_PUSH(groups, ((TraceGroupStats){.name = g_strdup(*name)}));
    return groups;
}

static TraceGroupStatsArray create_size_groups()
{
    TraceGroupStatsArray groups = {};
    for (int32_t bucket = 0; bucket <= get_size_bucket(MAX_GPUS); bucket++)
        ARRAY_PUSH(groups, ((TraceGroupStats){.name = format_size_bucket(bucket)}));
    return groups;
}

static void clear_groups(TraceGroupStatsArray *groups)
{
    FOR_EACH (group, *groups)
        g_free(group->name);
    ARRAY_FREE(*groups);
}

static void add_job_to_group(TraceGroupStatsArray *groups, int32_t group_index, double gpu_hours)
{
    g_assert(groups->data);
    groups->data[group_index].job_count++;
    groups->data[group_index].gpu_hours += gpu_hours;
}

static int compare_by_descending_gpu_hours(const void *left, const void *right)
{
    const TraceGroupStats *a = left, *b = right;
    if (a->gpu_hours != b->gpu_hours)
        return a->gpu_hours > b->gpu_hours ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void sort_groups(TraceGroupStatsArray *groups)
{
    if (groups->count > 1)
        qsort(groups->data, groups->count, sizeof *groups->data, compare_by_descending_gpu_hours);
}

bool trace_summary_compute(const Trace *trace, TraceSummary *summary, Error *error)
{
    *summary = (TraceSummary){.teams = create_named_groups(&trace->teams),
                              .classes = create_named_groups(&trace->classes),
                              .sizes = create_size_groups()};
    g_autofree Millis *durations = TRY_NEW(Millis, trace->jobs.count);
    if (!durations || !offered_load_compute(trace, &summary->offered_load))
        return set_out_of_memory_error(error);

    Sample sample = {.data = durations};
    /* Summed in GPU-milliseconds, which are integers, so that there is no rounding error. */
    double total_gpu_millis = 0;
    FOR_EACH (job, trace->jobs) {
        double gpu_millis = (double)get_total_run_time(trace, job) * job->gpus;
        total_gpu_millis += gpu_millis;

        add_job_to_group(&summary->teams, job->team, gpu_millis / HOUR);
        add_job_to_group(&summary->classes, job->job_class, gpu_millis / HOUR);
        add_job_to_group(&summary->sizes, get_size_bucket(job->gpus), gpu_millis / HOUR);
        summary->max_job_gpus = MAX(summary->max_job_gpus, job->gpus);
        durations[sample.count++] = job->duration;
    }
    Millis submit_span =
        trace->jobs.data[trace->jobs.count - 1].submit_time - trace->jobs.data[0].submit_time;
    summary->gpu_hours = total_gpu_millis / HOUR;
    summary->submit_span = to_seconds(submit_span);
    summary->mean_gpus = submit_span > 0 ? total_gpu_millis / (double)submit_span : NAN;
    summary->duration_p50 = sample_get_percentile(&sample, 0.5);
    summary->duration_p95 = sample_get_percentile(&sample, 0.95);
    summary->duration_max = sample_get_percentile(&sample, 1);
    sort_groups(&summary->teams);
    sort_groups(&summary->classes);
    return true;
}

void trace_summary_clear(TraceSummary *summary)
{
    clear_groups(&summary->teams);
    clear_groups(&summary->classes);
    clear_groups(&summary->sizes);
}
