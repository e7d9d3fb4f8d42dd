/* Cache hints for the engine's tables. They do not affect results.
 *
 * The functions must be inlined, because GCC removes calls to a function that only prefetches. */
#pragma once

#include "sim/engine/job_table.h"
#include "sim/engine/running_jobs.h"

G_ALWAYS_INLINE static inline void prefetch_job(const JobTable *jobs, JobId job)
{
    const Job *spec = run_state_get_job(jobs->run, job);
    __builtin_prefetch(spec);
    __builtin_prefetch(&spec->attributes);
    __builtin_prefetch(&jobs->statuses[job]);
    __builtin_prefetch(&jobs->run->record->job_results[job]);
}

/* Prefetches a job that arrives shortly after `job`. */
G_ALWAYS_INLINE static inline void prefetch_later_arrival(const JobTable *jobs, JobId job)
{
    constexpr int PREFETCH_DISTANCE = 8;
    prefetch_job(jobs, MIN(job + PREFETCH_DISTANCE, jobs->run->scenario->trace.jobs.count - 1));
}

/* With thousands of running jobs, a job's data is no longer cached when it ends. Prefetches the
 * data of the next job to end, and the slots of its two children in the heap, one of which is the
 * second job to end. */
G_ALWAYS_INLINE static inline void prefetch_next_ending_jobs(const JobTable *jobs,
                                                             const RunningJobs *running_jobs)
{
    constexpr int MIN_RUNNING_JOBS = 256;
    constexpr size_t CACHE_LINE_SIZE = 64;
    if (running_jobs->timers.timers.count < MIN_RUNNING_JOBS)
        return;
    const Timer *timers = running_jobs->timers.timers.data;
    for (int child_index = 1; child_index <= 2; child_index++)
        for (size_t offset = 0; offset < sizeof(RunningJob) + CACHE_LINE_SIZE - 1;
             offset += CACHE_LINE_SIZE)
            __builtin_prefetch((const char *)&running_jobs->slots.data[timers[child_index].id] +
                               MIN(offset, sizeof(RunningJob) - 1));
    const RunningJob *next_job = &running_jobs->slots.data[timers[0].id];
    const Attempt *attempt = running_jobs_get_attempt(running_jobs, next_job);
    prefetch_job(jobs, next_job->job);
    __builtin_prefetch(attempt);
    __builtin_prefetch(&attempt->outcome);
    __builtin_prefetch(next_job->allocation.data);
    __builtin_prefetch(next_job->tag);
}
