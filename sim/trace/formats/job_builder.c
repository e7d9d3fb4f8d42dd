#include "sim/trace/formats/job_builder.h"

#include "sim/util/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The upper bound of Slurm's MaxArraySize. */
constexpr int MAX_ARRAY_TASK_ID = 4000000;
/* A requeued attempt is submitted immediately after the cleanup of the previous attempt. After a
 * longer gap, the job id is assumed to have been reused. */
constexpr Millis MAX_REQUEUE_DELAY = DAY;
/* The probability that 10 independent jobs all exceed the median duration is below 0.1%. */
constexpr int BOUNDARY_SAMPLE_SIZE = 10;

typedef struct {
    const AccountingLog *log;
    RowParser *parser;
    Error *error;
    char cell_buffers[COLUMN_COUNT][G_ASCII_DTOSTR_BUF_SIZE]; /* the text of numeric cells */
    int64_t requeued_count, running_count, unstarted_count, nonuniform_job_count;
    double earlier_gpu_hours;
} JobBuilder;

/* The attempts of one job. */
typedef struct {
    const AttemptRecord *first_attempt,
        *last_attempt;      /* `last_attempt` is the last attempt with `has_run` set */
    Millis earlier_runtime; /* the total elapsed time of the earlier attempts */
} JobAttempts;

static int compare_int64(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int compare_ids(const AttemptRecord *a, const AttemptRecord *b)
{
    return a->job_id != b->job_id     ? compare_int64(a->job_id, b->job_id)
           : a->task_id != b->task_id ? compare_int64(a->task_id, b->task_id)
           : *a->id || *b->id         ? strcmp(a->id, b->id)
                                      : compare_int64(a->line_number, b->line_number);
}

/* Among duplicates of one attempt, the one printed last sorts last. */
static int compare_records(const void *left, const void *right)
{
    const AttemptRecord *a = left, *b = right;
    int order = compare_ids(a, b);
    order = order ? order : compare_int64(a->submit_time, b->submit_time);
    order = order ? order : compare_int64(a->start_time, b->start_time);
    order = order ? order : compare_int64(a->elapsed_time, b->elapsed_time);
    return order ? order : compare_int64(a->line_number, b->line_number);
}

/* Overlapping exports contain an attempt twice, possibly first as pending. Retains the last
 * duplicate. */
static void remove_duplicates(AccountingLog *log)
{
    int32_t unique_count = 0;
    FOR_EACH (record, log->records) {
        const AttemptRecord *next_record = record + 1;
        if (next_record == record_end || compare_ids(record, next_record) != 0 ||
            record->submit_time != next_record->submit_time ||
            (record->has_run && record->start_time != next_record->start_time))
            log->records.data[unique_count++] = *record;
    }
    log->records.count = unique_count;
}

static void set_integer_cell(JobBuilder *builder, TraceColumn column, int64_t value)
{
    g_snprintf(builder->cell_buffers[column], sizeof *builder->cell_buffers, "%" PRId64, value);
    row_set_cell(&builder->parser->row, column, builder->cell_buffers[column]);
}

static void set_amount_cell(JobBuilder *builder, TraceColumn column, double amount)
{
    if (amount != 0)
        row_set_cell(&builder->parser->row, column,
                     g_ascii_formatd(builder->cell_buffers[column], sizeof *builder->cell_buffers,
                                     "%.15g", amount));
}

static void set_time_cell(JobBuilder *builder, TraceColumn column, Millis time_millis)
{
    if (time_millis != UNSET)
        set_integer_cell(builder, column, time_millis / SECOND);
}

static void set_request_cells(JobBuilder *builder, const AttemptRecord *record)
{
    TraceRow *row = &builder->parser->row;
    bool has_uniform_gpus_per_node =
        record->node_count == 0 || fmod(record->gpus, record->node_count) == 0;
    builder->nonuniform_job_count += !has_uniform_gpus_per_node;
    set_amount_cell(builder, COLUMN_GPUS, record->gpus);
    set_amount_cell(builder, COLUMN_NODES, has_uniform_gpus_per_node ? record->node_count : 0);
    set_amount_cell(builder, COLUMN_CPUS, record->cpus);
    set_amount_cell(builder, COLUMN_MEMORY_GIB, record->memory_mib / 1024);
    set_amount_cell(builder, COLUMN_NICE, record->nice);
    set_time_cell(builder, COLUMN_TIME_LIMIT, record->time_limit);
    row_set_cell(row, COLUMN_GPU_TYPE, record->gpu_type);
    row_set_cell(row, COLUMN_USER, record->user);
    row_set_cell(row, COLUMN_ACCOUNT, record->account);
    row_set_cell(row, COLUMN_PARTITION, record->partition);
    row_set_cell(row, COLUMN_QOS, record->qos);
    row_set_cell(row, COLUMN_RESERVATION, record->reservation);
    row_set_cell(row, COLUMN_CONSTRAINT, record->constraint);
    row_set_cell(row, COLUMN_REQUEUE, record->is_requeue_disabled ? "false" : "");
    if (record->is_array_task && record->job_id > 0 && record->job_id <= INT32_MAX)
        set_integer_cell(builder, COLUMN_ARRAY, record->job_id);
}

static void set_run_cells(JobBuilder *builder, JobAttempts attempts)
{
    const AttemptRecord *first_attempt = attempts.first_attempt,
                        *last_attempt = attempts.last_attempt;
    Millis submit_time = first_attempt->submit_time != UNSET ? first_attempt->submit_time
                                                             : first_attempt->start_time;
    /* Timestamps without a UTC offset decrease at the end of daylight saving time. */
    Millis start_time =
        first_attempt->start_time != UNSET ? MAX(first_attempt->start_time, submit_time) : UNSET;
    /* A throttled array task can run without having an Eligible time. */
    Millis eligible_time = start_time != UNSET ? MIN(first_attempt->eligible_time, start_time)
                                               : first_attempt->eligible_time;
    set_time_cell(builder, COLUMN_SUBMIT, submit_time);
    set_time_cell(builder, COLUMN_ELIGIBLE,
                  eligible_time > submit_time && eligible_time != NEVER ? eligible_time : UNSET);
    set_time_cell(builder, COLUMN_START, first_attempt->submit_time != UNSET ? start_time : UNSET);
    set_time_cell(builder, COLUMN_DURATION,
                  last_attempt->elapsed_time != UNSET
                      ? last_attempt->elapsed_time
                      : builder->log->latest_time - last_attempt->start_time);
    builder->running_count += last_attempt->is_running;
    if (attempts.earlier_runtime == 0)
        return;
    builder->requeued_count++;
    builder->earlier_gpu_hours +=
        to_seconds(attempts.earlier_runtime) * last_attempt->gpus / to_seconds(HOUR);
    Millis restart_delay = start_time != UNSET && last_attempt->start_time != UNSET
                               ? last_attempt->start_time - start_time
                               : 0;
    set_time_cell(builder, COLUMN_RESTART_AFTER, MAX(restart_delay, attempts.earlier_runtime));
    set_time_cell(builder, COLUMN_EARLIER_RUN, attempts.earlier_runtime);
}

/* A job that never started still delayed others while it was pending. Like a CPU-only job, it is
 * retained only if `keeps_cpu_jobs` is set. Otherwise the function returns false and sets no
 * duration, so the row is skipped. */
static bool set_unstarted_cells(JobBuilder *builder, const AttemptRecord *record)
{
    Millis end_time = record->end_time != UNSET ? record->end_time : builder->log->latest_time;
    Millis eligible_time = MAX(record->eligible_time, record->submit_time);
    if (!builder->parser->trace->keeps_cpu_jobs || record->submit_time == UNSET ||
        eligible_time >= end_time)
        return false;
    builder->unstarted_count++;
    set_time_cell(builder, COLUMN_SUBMIT, record->submit_time);
    set_time_cell(builder, COLUMN_ELIGIBLE, eligible_time);
    set_time_cell(builder, COLUMN_CANCEL_AFTER, end_time - record->submit_time);
    set_time_cell(
        builder, COLUMN_DURATION,
        MIN(end_time - eligible_time, record->time_limit > 0 ? record->time_limit : NEVER));
    return true;
}

static bool finish_row(const JobBuilder *builder, const char *id)
{
    row_set_cell(&builder->parser->row, COLUMN_ID, id);
    return row_parser_finish_row(builder->parser, builder->error);
}

/* Array tasks that never started share one record, such as 12_[0-3,8-20:4%2]. Emits a row for each
 * task in `task_list`, the text after the bracket. */
static bool finish_array_rows(JobBuilder *builder, const AttemptRecord *record,
                              const char *task_list)
{
    const char *throttle = strchr(task_list, '%');
    if (throttle)
        set_integer_cell(builder, COLUMN_ARRAY_LIMIT, g_ascii_strtoll(throttle + 1, nullptr, 10));
    guint64 min_task_id = 0;
    for (char *cursor = (char *)task_list; g_ascii_isdigit(*cursor); cursor += *cursor == ',') {
        guint64 task_id = g_ascii_strtoull(cursor, &cursor, 10);
        guint64 last_task_id = *cursor == '-' ? g_ascii_strtoull(cursor + 1, &cursor, 10) : task_id;
        guint64 step = *cursor == ':' ? g_ascii_strtoull(cursor + 1, &cursor, 10) : 1;
        if (task_id < min_task_id || task_id > MAX_ARRAY_TASK_ID ||
            last_task_id > MAX_ARRAY_TASK_ID || step == 0 || step > MAX_ARRAY_TASK_ID)
            return set_input_error(builder->error, builder->parser->row.location,
                                   "array task ids must be ascending and at most %d",
                                   MAX_ARRAY_TASK_ID);
        for (; task_id <= last_task_id; task_id += step) {
            g_autofree char *id = g_strdup_printf("%" PRId64 "_%" PRIu64, record->job_id, task_id);
            if (!finish_row(builder, id))
                return false;
            builder->unstarted_count += min_task_id > 0;
            min_task_id = task_id + 1;
        }
    }
    return true;
}

/* `occurrence_number` is 1 for the first job with this id, 2 for the second, and so on. */
static bool build_job(JobBuilder *builder, JobAttempts attempts, int occurrence_number)
{
    const AttemptRecord *last_attempt = attempts.last_attempt;
    TraceRow *row = &builder->parser->row;
    row_begin(row,
              (FileLocation){builder->log->input->lines->location.file, last_attempt->line_number});
    set_request_cells(builder, last_attempt);
    const char *task_suffix = strstr(last_attempt->id, "_[");
    if (last_attempt->has_run)
        set_run_cells(builder, attempts);
    else if (set_unstarted_cells(builder, last_attempt) && task_suffix &&
             g_ascii_isdigit(task_suffix[2]))
        return finish_array_rows(builder, last_attempt, task_suffix + 2);
    /* The job ended when it was preempted, so it was not requeueable. */
    if (last_attempt->was_preempted)
        row_set_cell(row, COLUMN_REQUEUE, "false");
    g_autofree char *unique_id = occurrence_number > 1
                                     ? g_strdup_printf("%s/%d", last_attempt->id, occurrence_number)
                                     : nullptr;
    return finish_row(builder, unique_id ? unique_id : last_attempt->id);
}

/* Whether `next_record` restarts the attempt `record`. The simulation generates its own preemptions
 * and node failures, so interrupted attempts are merged into one job. In Slurm, an attempt that the
 * user requeued is a separate job. */
static bool is_restart(const AttemptRecord *next_record, const AttemptRecord *record)
{
    return compare_ids(record, next_record) == 0 && record->is_restartable && record->has_run &&
           (record->end_time == UNSET ||
            next_record->submit_time <= record->end_time + MAX_REQUEUE_DELAY);
}

static bool build_all_jobs(JobBuilder *builder)
{
    const AttemptRecord *record = builder->log->records.data,
                        *records_end = record + builder->log->records.count;
    for (int occurrence_number = 1; record < records_end;) {
        JobAttempts attempts = {record, record, 0};
        for (record++; record < records_end && is_restart(record, record - 1); record++)
            if (record->has_run) {
                attempts.earlier_runtime += MAX(attempts.last_attempt->elapsed_time, 0);
                attempts.last_attempt = record;
            }
        if (!build_job(builder, attempts, occurrence_number))
            return false;
        occurrence_number = record < records_end && compare_ids(record, attempts.first_attempt) == 0
                                ? occurrence_number + 1
                                : 1;
    }
    return true;
}

/* An export includes the jobs that were running at its start time, regardless of age, but no job
 * that had already ended. The boundary is detected if the earliest jobs all exceed the median
 * duration. */
static void detect_export_boundary(const AccountingLog *log)
{
    Millis first_end_time = NEVER;
    int32_t started_count = 0, shorter_count = 0;
    FOR_EACH (record, log->records)
        if (record->end_time != UNSET)
            first_end_time = MIN(first_end_time, record->end_time);
    Millis min_overlap = NEVER;
    int32_t sampled_count = 0;
    FOR_EACH (record, log->records)
        if (sampled_count < BOUNDARY_SAMPLE_SIZE && record->has_run &&
            record->start_time != UNSET && record->start_time < first_end_time) {
            min_overlap = MIN(min_overlap, first_end_time - record->start_time);
            sampled_count++;
        }
    FOR_EACH (record, log->records) {
        started_count += record->has_run;
        shorter_count += record->has_run && record->elapsed_time < min_overlap;
    }
    if (sampled_count == BOUNDARY_SAMPLE_SIZE && first_end_time != NEVER &&
        2 * shorter_count > started_count)
        trace_input_add_assumption(log->input,
                                   "The export appears to start at %s, with jobs already running; "
                                   "use `from` and `warmup: recorded` to start a run at that time.",
                                   format_date(first_end_time).text);
}

static void add_assumptions(const JobBuilder *builder)
{
    const TraceInput *input = builder->log->input;
    if (builder->running_count)
        trace_input_add_assumption(
            input,
            "Jobs that were still running (%s) use their elapsed time at export as their duration.",
            format_count(builder->running_count).text);
    if (builder->requeued_count)
        trace_input_add_assumption(input,
                                   "Requeued jobs (%s) use the duration of their last attempt; "
                                   "earlier attempts used %.4g GPU-hours.",
                                   format_count(builder->requeued_count).text,
                                   builder->earlier_gpu_hours);
    if (builder->unstarted_count)
        trace_input_add_assumption(input,
                                   "Jobs that never ran (%s) are pending or running until their "
                                   "cancellation or the end of the export.",
                                   format_count(builder->unstarted_count).text);
    if (builder->nonuniform_job_count)
        trace_input_add_assumption(
            input, "Jobs with unequal GPU counts per node (%s) use the minimum number of nodes.",
            format_count(builder->nonuniform_job_count).text);
    detect_export_boundary(builder->log);
}

bool build_accounting_jobs(AccountingLog *log, Error *error)
{
    if (log->records.count == 0)
        return true;
    qsort(log->records.data, log->records.count, sizeof(AttemptRecord), compare_records);
    remove_duplicates(log);
    RowParser *parser = log->input->parser;
    /* The builder formats the cells itself, independently of the date and decimal style of the
     * file. */
    parser->row.date_style = DATES_UNIX;
    parser->row.has_decimal_comma = false;
    JobBuilder builder = {.log = log, .parser = parser, .error = error};
    if (!build_all_jobs(&builder))
        return false;
    add_assumptions(&builder);
    return true;
}
