#include "sim/analysis/promises/waits.h"

bool wait_iterator_advance(WaitIterator *iterator)
{
    const RecordIndex *record_index = iterator->record_index;
    /* NEVER while the job is not pending. A later call resumes at the attempt that ended the
     * previous wait. */
    Millis wait_start = NEVER;
    if (!iterator->is_initialized) {
        iterator->is_initialized = true;
        iterator->next_attempt_index = record_index->jobs[iterator->job].first_attempt_index;
        wait_start = record_index_get_job(record_index, iterator->job)->eligible_time;
        if (wait_start > record_index->record->end ||
            job_is_infeasible(record_index->record, iterator->job))
            return false;
    }
    for (; iterator->next_attempt_index != NONE;
         iterator->next_attempt_index =
             record_index->next_attempt_indices[iterator->next_attempt_index]) {
        const Attempt *attempt = &record_index->record->attempts.data[iterator->next_attempt_index];
        bool is_unfinished = attempt->outcome == OUTCOME_UNFINISHED;
        /* An attempt that is interrupted at the instant when it starts does not end a wait. */
        if (attempt->start == attempt->end && !is_unfinished && wait_start <= attempt->start)
            continue;
        if (wait_start < attempt->start) {
            iterator->wait = (Interval){wait_start, attempt->start};
            return true;
        }
        wait_start = is_unfinished ? NEVER : attempt->end;
    }
    iterator->wait = (Interval){wait_start, record_index_get_job_end(record_index, iterator->job)};
    return iterator->wait.start < iterator->wait.end;
}

static void add_job_waits(const RecordIndex *record_index, JobId job, StepFunction *pending_jobs)
{
    for (WaitIterator iterator = {.record_index = record_index, .job = job};
         wait_iterator_advance(&iterator);)
        step_function_add(pending_jobs, iterator.wait, 1);
}

StepFunction compute_pending_jobs(RecordIndex *record_index, const IndexArray *jobs)
{
    StepFunction pending_jobs = record_index_make_step_function(record_index);
    FOR_EACH (job, *jobs)
        add_job_waits(record_index, *job, &pending_jobs);
    step_function_finalize(&pending_jobs);
    return pending_jobs;
}

const StepFunction *get_total_pending_jobs(RecordIndex *record_index)
{
    StepFunction *cache = &record_index->pending_job_count;
    if (!cache->error) {
        *cache = record_index_make_step_function(record_index);
        for (JobId job = 0; job < record_index->scenario->trace.jobs.count; job++)
            add_job_waits(record_index, job, cache);
        step_function_finalize(cache);
    }
    return cache;
}

bool has_pending_jobs(RecordIndex *record_index, Interval interval)
{
    return step_function_integrate(get_total_pending_jobs(record_index), interval) > 0;
}

StepFunction compute_gpu_demand(RecordIndex *record_index, const IndexArray *jobs)
{
    StepFunction demand = record_index_make_step_function(record_index);
    FOR_EACH (id, *jobs) {
        const Job *job = record_index_get_job(record_index, *id);
        Millis end_time = job_is_infeasible(record_index->record, *id)
                              ? job->eligible_time + job->duration
                              : record_index_get_job_end(record_index, *id);
        step_function_add(&demand, (Interval){job->eligible_time, end_time}, job->gpus);
    }
    step_function_finalize(&demand);
    return demand;
}

static bool is_job_contended(RecordIndex *record_index, JobId job)
{
    WaitIterator iterator = {.record_index = record_index, .job = job};
    const Attempt *first_attempt =
        record_index_get_attempt(record_index, record_index->jobs[job].first_attempt_index);
    return job_is_infeasible(record_index->record, job) || record_index->jobs[job].is_preemptor ||
           wait_iterator_advance(&iterator) ||
           (first_attempt && step_function_get_value(get_total_pending_jobs(record_index),
                                                     first_attempt->start, nullptr) > 0);
}

bool has_contended_job(RecordIndex *record_index, const IndexArray *jobs)
{
    FOR_EACH (job, *jobs)
        if (is_job_contended(record_index, *job))
            return true;
    return false;
}
