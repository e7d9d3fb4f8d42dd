#include "sim/trace/transform/resample.h"

#include "sim/trace/jobs.h"
#include "sim/trace/transform/transform.h"
#include "sim/util/random.h"

#include <stdlib.h>

/* Each (team, user) pair is resampled independently, so a trace without users is resampled by
 * team. */
typedef struct {
    int32_t team, user;
    Millis submit_offset; /* from the first submit time of the trace */
    JobId job;
} ResampleEntry;

typedef struct {
    Trace *trace;
    uint64_t seed;
    Millis span; /* from the first submit time to the last, inclusive */
    FileLocation location;
    Error *error;
    const ResampleEntry *begin, *end; /* the entries of the current (team, user) pair */
} Resampler;

static int compare_entries(const void *left, const void *right)
{
    const ResampleEntry *a = left, *b = right;
    if (a->team != b->team)
        return a->team - b->team;
    if (a->user != b->user)
        return a->user - b->user;
    if (a->submit_offset != b->submit_offset)
        return a->submit_offset < b->submit_offset ? -1 : 1;
    return a->job - b->job;
}

/* Returns the current user's first entry at or after `offset`. */
static const ResampleEntry *find_first_entry(const Resampler *resampler, Millis offset)
{
    const ResampleEntry *entries = resampler->begin;
    return entries + LOWER_BOUND(i, 0, (int32_t)(resampler->end - entries),
                                 entries[i].submit_offset < offset);
}

/* Copies to `week` the jobs that are submitted in [start_offset, end_offset) of `source_week`. */
static bool copy_interval(const Resampler *resampler, int64_t week, int64_t source_week,
                          Millis start_offset, Millis end_offset)
{
    Trace *trace = resampler->trace;
    const ResampleEntry *entry = find_first_entry(resampler, source_week * WEEK + start_offset);
    const ResampleEntry *end = find_first_entry(resampler, source_week * WEEK + end_offset);
    if (!jobs_reserve(trace, (double)(end - entry), resampler->location, resampler->error))
        return false;
    JobId first_job = trace->jobs.count;
    char suffix[16];
    g_snprintf(suffix, sizeof suffix, "@%d", (int)week + 1);
    for (; entry < end; entry++) {
        JobId copied_job = trace->jobs.count++;
        trace->jobs.data[copied_job] = trace->jobs.data[entry->job];
        if (week != source_week &&
            !job_rename_shifted_copy(trace, copied_job, suffix, resampler->error))
            return false;
    }
    jobs_shift(trace, first_job, trace->jobs.count, (week - source_week) * WEEK);
    return true;
}

static const char *get_name_or_empty(const StringTable *table, int32_t index)
{
    return index == NONE ? "" : table->strings.data[index];
}

static bool resample_user(const Resampler *resampler)
{
    const ResampleEntry *first_entry = resampler->begin;
    g_autofree char *stream_name =
        g_strconcat("resample\n", get_name_or_empty(&resampler->trace->teams, first_entry->team),
                    "\n", get_name_or_empty(&resampler->trace->users, first_entry->user), nullptr);
    int64_t first_week = first_entry->submit_offset / WEEK,
            last_week = resampler->end[-1].submit_offset / WEEK;
    /* The trace ends `cutoff_offset` into its last week. If that week were sampled in full, its
     * missing days would appear idle, so those days come from a second sample among the complete
     * weeks. */
    int64_t partial_week = resampler->span / WEEK;
    Millis cutoff_offset = resampler->span % WEEK;
    for (int64_t week = first_week; week <= last_week; week++) {
        double head_fraction = hash_to_fraction(resampler->seed, stream_name, 2 * week);
        double tail_fraction = hash_to_fraction(resampler->seed, stream_name, 2 * week + 1);
        int64_t head_week =
            first_week + (int64_t)(head_fraction * (double)(last_week - first_week + 1));
        int64_t tail_week =
            head_week < partial_week
                ? head_week
                : first_week + (int64_t)(tail_fraction * (double)(last_week - first_week));
        if (!copy_interval(resampler, week, head_week, 0, cutoff_offset) ||
            (week < partial_week &&
             !copy_interval(resampler, week, tail_week, cutoff_offset, WEEK)))
            return false;
    }
    return true;
}

bool jobs_resample_weeks(Trace *trace, JobId first_job, uint64_t seed, FileLocation location,
                         Error *error)
{
    int32_t job_count = trace->jobs.count - first_job;
    if (job_count == 0)
        return true;
    TraceExtent extent = jobs_get_extent(trace, first_job);
    Resampler resampler = {trace, seed, extent.last_submit_time - extent.first_submit_time + 1,
                           location, .error = error};
    if (resampler.span <= WEEK)
        return set_input_error(error, location,
                               "resample requires submit times that span more than a week");
    g_autofree ResampleEntry *entries = TRY_NEW(ResampleEntry, job_count);
    if (!entries)
        return set_out_of_memory_error(error);
    for (JobId i = 0; i < job_count; i++) {
        const Job *job = &trace->jobs.data[first_job + i];
        entries[i] = (ResampleEntry){job->team, job->user,
                                     job->submit_time - extent.first_submit_time, first_job + i};
    }
    qsort(entries, job_count, sizeof *entries, compare_entries);

    for (const ResampleEntry *begin = entries, *end = begin; begin < entries + job_count;
         begin = end) {
        while (end < entries + job_count && end->team == begin->team && end->user == begin->user)
            end++;
        resampler.begin = begin;
        resampler.end = end;
        if (!resample_user(&resampler))
            return false;
    }
    trace->jobs.count -= job_count;
    memmove(trace->jobs.data + first_job, trace->jobs.data + first_job + job_count,
            (trace->jobs.count - first_job) * sizeof(Job));
    return true;
}
