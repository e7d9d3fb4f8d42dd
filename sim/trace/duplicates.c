#include "sim/trace/duplicates.h"

#include "sim/util/hash.h"

#include <stdlib.h>

/* With this many filter bits per job, under 3% of the unique jobs become candidates. */
constexpr int FILTER_BITS_PER_JOB = 32;

/* A job that may match another job. */
typedef struct {
    const Job *job;
    const TraceExport *export;
    int32_t export_id; /* equal for jobs that are known to be in the same export */
} DuplicateCandidate;

typedef struct {
    Trace *trace;
    const TraceExports *exports;
    ARRAY(DuplicateCandidate) candidates;
    Millis *last_submit_times; /* by export */
    bool *is_duplicate;        /* by job */
} DuplicateFinder;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH_EXPORTED_JOB(job, export, finder)                                                 \
    FOR_EACH (export, *(finder)->exports)                                                          \
        for (const Job *job = (finder)->trace->jobs.data + (export)->first_job;                    \
             (job) < (finder)->trace->jobs.data + (export)->end_job; (job)++)
// NOLINTEND(bugprone-macro-parentheses)

static int compare_int64(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* Returns 0 if the jobs match. */
static int compare_identities(const Trace *trace, const Job *a, const Job *b)
{
    int order = compare_int64(a->submit_time, b->submit_time);
    order = order ? order : compare_int64(a->gpus, b->gpus);
    order = order ? order : compare_int64(a->team, b->team);
    order = order ? order : compare_int64(a->user, b->user);
    if (order || a->id >= 0 || b->id >= 0)
        return order ? order : compare_int64(a->id, b->id);
    return strcmp(trace->id_strings.data[-1 - a->id], trace->id_strings.data[-1 - b->id]);
}

/* Orders the versions of a job from the least to the most recent: pending, running and ended. */
static int compare_progress(const Trace *trace, const Job *a, const Job *b)
{
    int order = compare_int64(a->recorded_start, b->recorded_start);
    order = order ? order
                  : compare_int64(trace_get_last_start(trace, a), trace_get_last_start(trace, b));
    return order ? order : compare_int64(a->duration, b->duration);
}

static int compare_candidates(const void *left, const void *right, void *trace)
{
    const Job *a = ((const DuplicateCandidate *)left)->job,
              *b = ((const DuplicateCandidate *)right)->job;
    int order = compare_identities(trace, a, b);
    order = order ? order : compare_progress(trace, a, b);
    return order ? order : compare_int64(a - b, 0);
}

/* Only the last 8 bytes of a non-numeric id are hashed, because the ids of jobs that are submitted
 * together differ at their ends. */
static uint32_t hash_identity(const Trace *trace, const Job *job)
{
    int64_t words[] = {job->submit_time, job->id};
    if (job->id < 0) {
        const char *id = trace->id_strings.data[-1 - job->id];
        size_t length = strlen(id), suffix_length = MIN(length, sizeof *words);
        words[1] = 0;
        memcpy(&words[1], id + length - suffix_length, suffix_length);
    }
    return hash_words(words, sizeof words);
}

/* Fast path: most traces number their jobs in row order, and then have no duplicates. */
static bool has_increasing_ids(const DuplicateFinder *finder)
{
    int64_t previous_id = -1;
    FOR_EACH_EXPORTED_JOB(job, export, finder)
    {
        if (job->id <= previous_id)
            return false;
        previous_id = job->id;
    }
    return true;
}

/* Collects the jobs whose hashes collide, which avoids sorting the whole trace. Returns false if
 * out of memory. */
static bool collect_candidates(DuplicateFinder *finder)
{
    const Trace *trace = finder->trace;
    uint64_t bit_count = (uint64_t)trace->jobs.count * FILTER_BITS_PER_JOB;
    g_autofree uint32_t *bit_indices = TRY_NEW(uint32_t, trace->jobs.count);
    g_autofree struct {
        uint32_t seen_bits, collided_bits;
    } *filter = TRY_NEW(typeof(*filter), bit_count / 32);
    if (!bit_indices || !filter)
        return false;
    FOR_EACH_EXPORTED_JOB(job, export, finder)
    {
        uint32_t bit_index = hash_identity(trace, job) * bit_count >> 32,
                 mask = 1U << bit_index % 32;
        filter[bit_index / 32].collided_bits |= filter[bit_index / 32].seen_bits & mask;
        filter[bit_index / 32].seen_bits |= mask;
        bit_indices[job - trace->jobs.data] = bit_index;
    }
    FOR_EACH_EXPORTED_JOB(job, export, finder)
    {
        uint32_t bit_index = bit_indices[job - trace->jobs.data];
        int32_t export_index = (int32_t)(export - finder->exports->data);
        finder->last_submit_times[export_index] =
            MAX(finder->last_submit_times[export_index], job->submit_time);
        if (filter[bit_index / 32].collided_bits >> bit_index % 32 & 1 &&
            !ARRAY_TRY_PUSH(finder->candidates, ((DuplicateCandidate){job, export, export_index})))
            return false;
    }
    return true;
}

/* Returns whether the matching jobs within exports are mostly identical rows, as when exports are
 * joined without their headers. Tasks that share an id instead differ from each other, specify an
 * array, or fill at least three consecutive rows. */
static bool has_headerless_join(const DuplicateFinder *finder)
{
    const Trace *trace = finder->trace;
    int32_t identical_count = 0, differing_count = 0;
    for (int32_t i = 1; i < finder->candidates.count; i++) {
        const DuplicateCandidate *candidate = &finder->candidates.data[i];
        const Job *job = candidate->job, *previous_job = candidate[-1].job;
        if (candidate->export != candidate[-1].export ||
            compare_identities(trace, job, previous_job) != 0)
            continue;
        if (trace_get_attributes(trace, job)->options.array_id ||
            (job - trace->jobs.data >= candidate->export->first_job + 2 &&
             compare_identities(trace, job, job - 1) == 0 &&
             compare_identities(trace, job, job - 2) == 0))
            return false;
        bool is_identical = compare_progress(trace, job, previous_job) == 0 &&
                            job->attributes == previous_job->attributes &&
                            job->job_class == previous_job->job_class;
        identical_count += is_identical;
        differing_count += !is_identical;
    }
    return identical_count > 0 && identical_count >= differing_count;
}

static void mark_duplicate(DuplicateFinder *finder, const DuplicateCandidate *candidate)
{
    finder->is_duplicate[candidate->job - finder->trace->jobs.data] = true;
}

/* [begin, end) are matching jobs with equal progress, in row order. Retains as many jobs as the
 * maximum count in a single export. */
static void mark_exact_duplicates(DuplicateFinder *finder, const DuplicateCandidate *begin,
                                  const DuplicateCandidate *end)
{
    int32_t retained_count = 0, count_in_export = 0;
    for (const DuplicateCandidate *candidate = begin; candidate < end; candidate++) {
        bool starts_export = candidate == begin || candidate->export_id != candidate[-1].export_id;
        count_in_export = starts_export ? 1 : count_in_export + 1;
        if (count_in_export <= retained_count)
            mark_duplicate(finder, candidate);
        else
            retained_count++;
    }
}

/* Returns whether `older` is a version of the matching job `newer` from before that job ended. If
 * `has_unique_id`, each export has at most one matching job. */
static bool is_outdated_version(const DuplicateFinder *finder, const DuplicateCandidate *older,
                                const DuplicateCandidate *newer, bool has_unique_id)
{
    const Job *job = older->job;
    if (older->export_id == newer->export_id ||
        (job->recorded_start != UNSET && job->recorded_start != newer->job->recorded_start))
        return false;
    Millis export_time = finder->last_submit_times[older->export - finder->exports->data];
    bool was_active =
        MAX(trace_get_last_start(finder->trace, job), job->submit_time) + job->duration >=
        export_time;
    if (older->export->time_origin_id == newer->export->time_origin_id)
        return has_unique_id || was_active;
    return was_active &&
           export_time < finder->last_submit_times[newer->export - finder->exports->data];
}

/* [begin, end) are all the jobs that match each other, sorted by progress. Overwrites them with a
 * stack of the jobs that occur in only one export, and so may be outdated. */
static void mark_duplicates_in_group(DuplicateFinder *finder, DuplicateCandidate *begin,
                                     const DuplicateCandidate *end)
{
    bool has_unique_id = true; /* no export has two of the jobs */
    for (const DuplicateCandidate *candidate = begin + 1; candidate < end; candidate++)
        has_unique_id &= candidate->export_id != candidate[-1].export_id;
    DuplicateCandidate *stack_end = begin;
    for (const DuplicateCandidate *run_begin = begin, *run_end = begin; run_begin < end;
         run_begin = run_end) {
        while (run_end < end && compare_progress(finder->trace, run_begin->job, run_end->job) == 0)
            run_end++;
        mark_exact_duplicates(finder, run_begin, run_end);
        bool is_in_one_export = run_begin->export_id == run_end[-1].export_id;
        for (const DuplicateCandidate *candidate = run_begin; candidate < run_end; candidate++) {
            if (finder->is_duplicate[candidate->job - finder->trace->jobs.data])
                continue;
            if (stack_end > begin &&
                is_outdated_version(finder, stack_end - 1, candidate, has_unique_id))
                mark_duplicate(finder, --stack_end);
            if (is_in_one_export || has_unique_id)
                *stack_end++ = *candidate;
        }
    }
}

static void mark_duplicates(DuplicateFinder *finder, bool may_lack_headers)
{
    DuplicateCandidate *begin = finder->candidates.data, *end = begin + finder->candidates.count;
    qsort_r(begin, finder->candidates.count, sizeof *begin, compare_candidates, finder->trace);
    if (may_lack_headers && has_headerless_join(finder))
        FOR_EACH (candidate, finder->candidates)
            candidate->export_id = (int32_t)(candidate - begin);
    for (DuplicateCandidate *group_end = begin; begin < end; begin = group_end) {
        while (group_end < end &&
               compare_identities(finder->trace, begin->job, group_end->job) == 0)
            group_end++;
        mark_duplicates_in_group(finder, begin, group_end);
    }
}

bool jobs_remove_duplicates(Trace *trace, const TraceExports *exports, bool may_lack_headers,
                            int64_t *duplicate_count)
{
    DuplicateFinder finder = {.trace = trace, .exports = exports};
    if ((exports->count < 2 && !may_lack_headers) || has_increasing_ids(&finder))
        return true;
    g_autofree Millis *last_submit_times = TRY_NEW(Millis, exports->count);
    g_autofree bool *is_duplicate = TRY_NEW(bool, trace->jobs.count);
    finder.last_submit_times = last_submit_times;
    finder.is_duplicate = is_duplicate;
    bool ok = last_submit_times && is_duplicate && collect_candidates(&finder);
    if (ok && finder.candidates.count > 0)
        mark_duplicates(&finder, may_lack_headers);
    ARRAY_FREE(finder.candidates);
    const bool *first_duplicate = ok ? memchr(is_duplicate, true, trace->jobs.count) : nullptr;
    if (!first_duplicate)
        return ok;
    JobId output_index = (JobId)(first_duplicate - is_duplicate);
    for (JobId job = output_index; job < trace->jobs.count; job++)
        if (!is_duplicate[job])
            trace->jobs.data[output_index++] = trace->jobs.data[job];
    *duplicate_count += trace->jobs.count - output_index;
    trace->jobs.count = output_index;
    return true;
}
