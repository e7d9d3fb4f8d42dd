#include "sim/trace/transform/transform.h"

#include "sim/model/dependency.h"
#include "sim/trace/jobs.h"
#include "sim/util/random.h"
#include "sim/util/sorting.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    double key; /* the negated GPU time, so that the largest job sorts first */
    uint32_t tie_breaker;
    JobId job;
} JobSortKey;

static int compare_sort_keys(const void *left, const void *right)
{
    const JobSortKey *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    if (a->tie_breaker != b->tie_breaker)
        return a->tie_breaker < b->tie_breaker ? -1 : 1;
    return a->job - b->job;
}

static double get_gpu_millis(const Job *job)
{
    return (double)job->duration * job->gpus;
}

TraceExtent jobs_get_extent(const Trace *trace, JobId first_job)
{
    TraceExtent extent = {NEVER, -NEVER, -NEVER, 0};
    for (JobId i = first_job; i < trace->jobs.count; i++) {
        const Job *job = &trace->jobs.data[i];
        extent.first_submit_time = MIN(extent.first_submit_time, job->submit_time);
        extent.last_submit_time = MAX(extent.last_submit_time, job->submit_time);
        extent.last_eligible_time = MAX(extent.last_eligible_time, job->eligible_time);
        extent.gpu_millis += get_gpu_millis(job);
    }
    return extent;
}

void jobs_shift(Trace *trace, JobId first_job, JobId end_job, Millis offset)
{
    for (JobId i = first_job; offset != 0 && i < end_job; i++) {
        Job *job = &trace->jobs.data[i];
        job->submit_time += offset;
        job->eligible_time += offset;
        if (job->recorded_start != UNSET)
            job->recorded_start += offset;
    }
}

void jobs_filter_by_submit_time(Trace *trace, JobId first_job, Millis start_time, Millis end_time)
{
    JobId output_index = first_job;
    for (JobId i = first_job; i < trace->jobs.count; i++)
        if (trace->jobs.data[i].submit_time >= start_time &&
            trace->jobs.data[i].submit_time < end_time)
            trace->jobs.data[output_index++] = trace->jobs.data[i];
    trace->jobs.count = output_index;
}

static bool append_id_suffix(Trace *trace, JobId job, const char *suffix, Error *error)
{
    IdBuffer buffer;
    g_autofree char *id = g_strconcat(trace_format_job_id(trace, job, &buffer), suffix, nullptr);
    return trace_make_id(trace, id, &trace->jobs.data[job].id) || set_out_of_memory_error(error);
}

bool job_rename_shifted_copy(Trace *trace, JobId job, const char *suffix, Error *error)
{
    Job *copied_job = &trace->jobs.data[job];
    int32_t label_index = trace_get_attributes(trace, copied_job)->options.dependency;
    if (label_index != NONE) {
        JobAttributes attributes = *trace_get_attributes(trace, copied_job);
        g_autofree char *text =
            dependency_add_suffix(trace->labels.strings.data[label_index], suffix);
        attributes.options.dependency = string_table_intern(&trace->labels, text);
        copied_job->attributes = trace_intern_attributes(trace, &attributes);
    }
    return copied_job->attributes == NONE ? set_out_of_memory_error(error)
                                          : append_id_suffix(trace, job, suffix, error);
}

/* `trace` must have capacity for the copy. */
static bool append_copy(Trace *trace, JobId original_job, int32_t copy_ordinal, bool is_shifted,
                        Error *error)
{
    char suffix[16];
    g_snprintf(suffix, sizeof suffix, "#%d", copy_ordinal);
    JobId copied_job = trace->jobs.count++;
    trace->jobs.data[copied_job] = trace->jobs.data[original_job];
    return (is_shifted ? job_rename_shifted_copy : append_id_suffix)(trace, copied_job, suffix,
                                                                     error);
}

bool jobs_repeat(Trace *trace, JobId first_job, Millis period, int32_t round_count,
                 FileLocation location, Error *error)
{
    JobId end_job = trace->jobs.count;
    if ((double)period * (round_count - 1) > MAX_SIM_TIME)
        return set_input_error(error, location, "the repetitions span more than 100 years");
    if (!jobs_reserve(trace, (double)(end_job - first_job) * (round_count - 1), location, error))
        return false;
    for (int32_t round = 1; round < round_count && first_job < end_job; round++) {
        JobId first_copy = trace->jobs.count;
        for (JobId job = first_job; job < end_job; job++)
            if (!append_copy(trace, job, round + 1, true, error))
                return false;
        jobs_shift(trace, first_copy, trace->jobs.count, round * period);
    }
    return true;
}

/* Selects jobs that account for `fraction` of the GPU time. A few large jobs dominate the total,
 * so independent sampling would be inaccurate. The selection uses error diffusion instead, in
 * descending order of GPU time. Returns false if out of memory. */
static bool select_fraction(const Job *jobs, int32_t job_count, double fraction, uint64_t seed,
                            bool *is_selected)
{
    g_autofree JobSortKey *keys = g_try_new(JobSortKey, job_count);
    if (!keys)
        return false;
    for (JobId i = 0; i < job_count; i++)
        keys[i] = (JobSortKey){-get_gpu_millis(&jobs[i]),
                               (uint32_t)(hash_to_fraction(seed, "scale", i) * UINT32_MAX), i};
    qsort(keys, job_count, sizeof *keys, compare_sort_keys);
    double deficit = 0;
    for (int32_t i = 0; i < job_count; i++) {
        double gpu_millis = -keys[i].key;
        deficit += fraction * gpu_millis;
        is_selected[keys[i].job] = deficit >= gpu_millis / 2;
        deficit -= is_selected[keys[i].job] ? gpu_millis : 0;
    }
    return true;
}

/* Submits each job `multiplier` times, and once more if its `is_selected` element is true. */
static bool replicate_jobs(Trace *trace, JobId first_job, double multiplier,
                           const bool *is_selected, FileLocation location, Error *error)
{
    int32_t job_count = trace->jobs.count - first_job;
    double extra_count = job_count * (multiplier - 1);
    for (int32_t i = 0; i < job_count; i++)
        extra_count += is_selected[i];
    if (!jobs_reserve(trace, extra_count, location, error))
        return false;

    if (multiplier == 0) {
        trace->jobs.count = first_job;
        for (int32_t i = 0; i < job_count; i++)
            if (is_selected[i])
                trace->jobs.data[trace->jobs.count++] = trace->jobs.data[first_job + i];
    }
    for (int32_t i = 0; i < job_count; i++)
        for (int32_t copy_ordinal = 2; copy_ordinal <= multiplier + is_selected[i]; copy_ordinal++)
            if (!append_copy(trace, first_job + i, copy_ordinal, false, error))
                return false;
    return true;
}

bool jobs_scale(Trace *trace, JobId first_job, double factor, uint64_t seed, FileLocation location,
                Error *error)
{
    int32_t job_count = trace->jobs.count - first_job;
    double multiplier = floor(factor);
    g_autofree bool *is_selected = g_try_new0(bool, job_count);
    if (!is_selected || !select_fraction(trace->jobs.data + first_job, job_count,
                                         factor - multiplier, seed, is_selected))
        return set_out_of_memory_error(error);
    return replicate_jobs(trace, first_job, multiplier, is_selected, location, error);
}

/* Applies the permutation in place by following its cycles. Overwrites the values of `order`. */
static void apply_permutation(Job *jobs, KeyValue *order, int32_t job_count)
{
    for (JobId start_index = 0; start_index < job_count; start_index++) {
        Job displaced_job = jobs[start_index];
        for (int64_t target_index = start_index, source_index;
             (source_index = order[target_index].value) != target_index;
             target_index = source_index) {
            jobs[target_index] = source_index == start_index ? displaced_job : jobs[source_index];
            order[target_index].value = target_index;
        }
    }
}

bool jobs_sort(Trace *trace, JobId first_job, Error *error)
{
    int32_t job_count = trace->jobs.count - first_job, sorted_count = 1;
    if (job_count < 2)
        return true;
    Job *jobs = trace->jobs.data + first_job;
    while (sorted_count < job_count &&
           jobs[sorted_count - 1].submit_time <= jobs[sorted_count].submit_time)
        sorted_count++;
    if (sorted_count == job_count)
        return true;

    g_autofree KeyValue *order = TRY_NEW(KeyValue, job_count);
    for (JobId i = 0; order && i < job_count; i++)
        order[i] = (KeyValue){jobs[i].submit_time, i};
    if (!order || !sort_key_values(order, job_count))
        return set_out_of_memory_error(error);
    apply_permutation(jobs, order, job_count);
    return true;
}
