/* The records of a batch system's accounting data. There is one record for each attempt of a job,
 * in no guaranteed order, so all records are collected before any job is built. */
#pragma once

#include "sim/trace/formats/trace_input.h"

typedef struct {
    const char *id, *user, *account, *partition, *qos, *reservation, *constraint, *gpu_type;
    int64_t job_id, task_id; /* 12 and 3 for the id 12_3, 12+3 or 12[3] */
    long line_number;
    /* Unix times, or UNSET. `eligible_time` is NEVER if the job never became eligible. */
    Millis submit_time, eligible_time, start_time, end_time;
    Millis elapsed_time, time_limit;
    double gpus, node_count, cpus, memory_mib;
    int32_t nice;
    bool has_run, is_running, is_requeue_disabled, is_array_task;
    bool was_preempted;
    bool is_restartable; /* a later attempt with the same id continues the same job */
} AttemptRecord;

typedef struct {
    const TraceInput *input;
    ARRAY(AttemptRecord) records;
    GStringChunk *string_storage; /* owns the records' strings */
    Millis latest_time;           /* the latest timestamp seen, used as the export time */
} AccountingLog;

void accounting_log_init(AccountingLog *log, const TraceInput *input);
void accounting_log_clear(AccountingLog *log);

/* Returns a copy of `text` that `log` owns. Equal strings share one copy. */
const char *accounting_log_intern_string(AccountingLog *log, const char *text);

/* Returns false for a record without GPUs, unless the trace retains CPU-only jobs. */
static inline bool accounting_log_accepts_record(const AccountingLog *log,
                                                 const AttemptRecord *record)
{
    return record->gpus != 0 || log->input->parser->trace->keeps_cpu_jobs;
}

/* Stores `record` with a copy of its `id`. Its other strings must be interned. A record that `log`
 * does not accept is only counted as a skipped row, and its strings are not read. */
[[nodiscard]] bool accounting_log_add_record(AccountingLog *log, AttemptRecord record,
                                             Error *error);
