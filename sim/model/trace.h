/* A list of jobs, with the interned strings and attributes that they refer to. */
#pragma once

#include "sim/model/job.h"
#include "sim/util/error.h"
#include "sim/util/string_table.h"

/* The attributes of a job that specifies none. They are at index 0 in every trace. */
extern const JobAttributes DEFAULT_JOB_ATTRIBUTES;

typedef struct {
    ARRAY(Job) jobs;
    ARRAY(JobAttributes) attributes;
    StringTable teams, users, classes, labels;
    Millis epoch;        /* Unix time of simulated time 0, or UNSET if the trace has no dates */
    bool keeps_cpu_jobs; /* if false, rows with no GPUs are skipped */
    ARRAY(const char *) id_strings; /* the non-numeric job ids; they point into `id_storage` */
    GStringChunk *id_storage;
    GHashTable *attribute_indices; /* JobAttributes -> index in `attributes` */
} Trace;

void trace_init(Trace *trace);
void trace_clear(Trace *trace);

/* Returns the index of `attributes`, after adding a copy if absent; or NONE when out of memory. */
int32_t trace_intern_attributes(Trace *trace, const JobAttributes *attributes);

/* Encodes `text` as a value for Job.id. Returns false when out of memory. */
bool trace_make_id(Trace *trace, const char *text, int64_t *id);

typedef struct {
    char digits[24];
} IdBuffer;

/* Returns the id as written in the input. The result points into `buffer` or `trace`. */
const char *trace_format_job_id(const Trace *trace, JobId job, IdBuffer *buffer);

static inline const JobAttributes *trace_get_attributes(const Trace *trace, const Job *job)
{
    return &trace->attributes.data[job->attributes];
}

static inline bool trace_is_replica(const Trace *trace, const Job *job)
{
    return trace_get_attributes(trace, job)->service != NONE;
}

/* Returns the recorded start of the last attempt, which Job.duration describes; or UNSET. */
static inline Millis trace_get_last_start(const Trace *trace, const Job *job)
{
    return job->recorded_start == UNSET
               ? UNSET
               : job->recorded_start + trace_get_attributes(trace, job)->restart_delay;
}

/* Returns the start time to replay in a warm start that ends at `warm_start_end`: that of the
 * earlier attempts if they were running then, or else that of the last attempt. */
static inline Millis trace_get_replay_start(const Trace *trace, const Job *job,
                                            Millis warm_start_end)
{
    bool was_running =
        job->recorded_start != UNSET && job->recorded_start < warm_start_end &&
        job->recorded_start + trace_get_attributes(trace, job)->earlier_run_time > warm_start_end;
    return was_running ? job->recorded_start : trace_get_last_start(trace, job);
}

/* Returns the time at which `job` is cancelled, whether pending or running; or NEVER. */
static inline Millis trace_get_cancel_time(const Trace *trace, const Job *job)
{
    const JobAttributes *attributes = trace_get_attributes(trace, job);
    return attributes->service != NONE         ? job->submit_time + job->duration
           : attributes->cancel_after != UNSET ? job->submit_time + attributes->cancel_after
                                               : NEVER;
}
