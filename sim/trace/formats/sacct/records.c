#include "sim/trace/formats/sacct/records.h"

#include "sim/trace/formats/job_builder.h"

#include <stdlib.h>

/* The time limit that Slurm's backfill scheduler assumes for UNLIMITED. If the job had no limit,
 * the simulated backfill would use its true duration. */
constexpr Millis UNLIMITED_TIME_LIMIT = 365 * DAY;

typedef struct {
    SacctExport *export;
    const char *const *cells;
    FileLocation location;
    Error *error;
} SacctRow;

static const char *get_cell(const SacctRow *row, SacctField field)
{
    return row->cells[field] ? row->cells[field] : "";
}

/* Returns `preferred_field` if its cell is not empty, and otherwise `fallback_field`. */
static SacctField select_field(const SacctRow *row, SacctField preferred_field,
                               SacctField fallback_field)
{
    return *get_cell(row, preferred_field) ? preferred_field : fallback_field;
}

static bool is_in_state(const SacctRow *row, const char *state)
{
    return g_ascii_strncasecmp(get_cell(row, SACCT_STATE), state, strlen(state)) == 0;
}

static bool reject_field(const SacctRow *row, SacctField field, const char *cause)
{
    g_autofree char *excerpt =
        g_utf8_make_valid(get_cell(row, field), (gssize)strnlen(get_cell(row, field), 60));
    return set_input_error(row->error, row->location, "%s '%s' %s%s", sacct_get_field_name(field),
                           excerpt, cause, row->export->error_hint);
}

/* Without a job id column, a step is recognised by lacking every field that only jobs have. */
static bool is_step(const SacctRow *row)
{
    static const SacctField JOB_ONLY_FIELDS[] = {SACCT_USER, SACCT_PARTITION, SACCT_TIME_LIMIT,
                                                 SACCT_REQUESTED_TRES};
    const char *id = get_cell(row, select_field(row, SACCT_ID, SACCT_RAW_ID));
    if (row->cells[SACCT_ID] || row->cells[SACCT_RAW_ID])
        return id[strcspn(id, ".[")] == '.';
    for (size_t i = 0; i < G_N_ELEMENTS(JOB_ONLY_FIELDS); i++)
        if (*get_cell(row, JOB_ONLY_FIELDS[i]))
            return false;
    return true;
}

static bool parse_timestamp(const SacctRow *row, SacctField field, Millis *timestamp)
{
    TraceRow *trace_row = &row->export->log.input->parser->row;
    if (!sacct_parse_timestamp(get_cell(row, field), trace_row->timezone, &trace_row->date_style,
                               timestamp))
        return reject_field(row, field,
                            cell_date_is_ambiguous(get_cell(row, field), trace_row->timezone)
                                ? "is ambiguous without `dates: day-first` or `dates: month-first`"
                                : "is not a date from 1970 to 2069");
    /* Eligible may be a --begin time that is still in the future. */
    if (field != SACCT_ELIGIBLE)
        row->export->log.latest_time = MAX(row->export->log.latest_time, *timestamp);
    return true;
}

static bool parse_duration(const SacctRow *row, SacctField field, Millis unit, Millis *duration)
{
    return sacct_parse_duration(get_cell(row, field), unit, duration) ||
           reject_field(row, field, "is not a duration such as 1-02:03:04");
}

static bool parse_times(const SacctRow *row, AttemptRecord *record)
{
    if (!parse_timestamp(row, SACCT_SUBMIT, &record->submit_time) ||
        !parse_timestamp(row, SACCT_ELIGIBLE, &record->eligible_time) ||
        !parse_timestamp(row, SACCT_START, &record->start_time) ||
        !parse_timestamp(row, SACCT_END, &record->end_time) ||
        !parse_duration(row, select_field(row, SACCT_RAW_ELAPSED, SACCT_ELAPSED), SECOND,
                        &record->elapsed_time) ||
        !parse_duration(row, select_field(row, SACCT_TIME_LIMIT, SACCT_RAW_TIME_LIMIT), MINUTE,
                        &record->time_limit))
        return false;
    if (record->elapsed_time == NEVER)
        return reject_field(row, select_field(row, SACCT_RAW_ELAPSED, SACCT_ELAPSED),
                            "is not a finite duration");
    if (record->time_limit == NEVER)
        record->time_limit = UNLIMITED_TIME_LIMIT;
    if (record->eligible_time == UNSET && *get_cell(row, SACCT_ELIGIBLE))
        record->eligible_time = NEVER;
    if (record->elapsed_time == UNSET && record->start_time != UNSET && record->end_time != UNSET)
        record->elapsed_time = MAX(record->end_time - record->start_time, 0);
    if (record->elapsed_time != UNSET && record->start_time != UNSET)
        row->export->log.latest_time =
            MAX(row->export->log.latest_time, record->start_time + record->elapsed_time);
    /* With sacct -T, even a job that never ran has a Start. */
    bool has_empty_allocation =
        row->cells[SACCT_ALLOCATED_TRES] && !*row->cells[SACCT_ALLOCATED_TRES];
    record->has_run =
        record->elapsed_time > 0 || (record->start_time != UNSET && !has_empty_allocation);
    record->is_running =
        record->end_time == UNSET && (*get_cell(row, SACCT_END) || is_in_state(row, "RUNNING"));
    return true;
}

static bool parse_tres(const SacctRow *row, SacctField field, SacctResources *resources)
{
    return sacct_parse_tres(get_cell(row, field), resources) ||
           reject_field(row, field, "is not a TRES list such as cpu=8,gres/gpu=1");
}

/* Does nothing if `*count` is already positive. */
static bool parse_count(const SacctRow *row, SacctField field, double *count)
{
    return *count > 0 || !*get_cell(row, field) ||
           sacct_parse_amount(get_cell(row, field), 0, count) ||
           reject_field(row, field, "is not a number");
}

/* Older releases add a suffix to ReqMem: n for memory per node, c for memory per CPU. */
static double get_requested_memory_mib(const SacctRow *row, const SacctResources *allocation)
{
    double memory_mib = 0;
    const char *suffix = sacct_parse_amount(get_cell(row, SACCT_MEMORY), 2, &memory_mib);
    return memory_mib * (suffix && *suffix == 'n'   ? allocation->node_count
                         : suffix && *suffix == 'c' ? allocation->cpus
                                                    : 1);
}

static const char *intern_string(const SacctRow *row, const char *text)
{
    return accounting_log_intern_string(&row->export->log, text);
}

static bool parse_resources(const SacctRow *row, AttemptRecord *record)
{
    SacctResources request, allocation, per_node_gres = {}, total_gres = {};
    if (!parse_tres(row, SACCT_REQUESTED_TRES, &request) ||
        !parse_tres(row, select_field(row, SACCT_ALLOCATED_TRES, SACCT_REQUESTED_TRES),
                    &allocation) ||
        !parse_count(row, select_field(row, SACCT_NODES, SACCT_ALLOCATED_NODES),
                     &allocation.node_count) ||
        !parse_count(row, select_field(row, SACCT_CPUS, SACCT_ALLOCATED_CPUS), &allocation.cpus))
        return false;
    if (allocation.gpus == 0) {
        sacct_parse_gres(get_cell(row, SACCT_REQUESTED_GRES), &per_node_gres);
        sacct_parse_gres(get_cell(row, SACCT_ALLOCATED_GRES), &total_gres);
        allocation.gpus = total_gres.gpus > 0 ? total_gres.gpus
                                              : per_node_gres.gpus * MAX(allocation.node_count, 1);
    }
    record->gpus = allocation.gpus;
    record->node_count = allocation.node_count;
    record->cpus = allocation.cpus;
    record->memory_mib = allocation.memory_mib > 0 ? allocation.memory_mib
                                                   : get_requested_memory_mib(row, &allocation);
    /* Only the requested GPU type constrains the job; the allocated type does not. */
    record->gpu_type =
        intern_string(row, *request.gpu_type ? request.gpu_type : per_node_gres.gpu_type);
    return true;
}

static void parse_names(const SacctRow *row, AttemptRecord *record)
{
    record->id = get_cell(row, select_field(row, SACCT_ID, SACCT_RAW_ID));
    record->is_array_task = strchr(record->id, '_');
    char *id_suffix;
    record->job_id = g_ascii_strtoll(record->id, &id_suffix, 10);
    record->task_id =
        *id_suffix ? g_ascii_strtoll(id_suffix + 1 + (id_suffix[1] == '['), nullptr, 10) : 0;
    record->user = intern_string(row, get_cell(row, SACCT_USER));
    record->account = intern_string(row, get_cell(row, SACCT_ACCOUNT));
    record->partition = intern_string(row, get_cell(row, SACCT_PARTITION));
    record->qos = intern_string(row, get_cell(row, SACCT_QOS));
    record->reservation = intern_string(row, get_cell(row, SACCT_RESERVATION));
    const char *constraint = get_cell(row, SACCT_CONSTRAINTS);
    record->constraint = intern_string(row, g_str_is_ascii(constraint) ? constraint : "");
    if (*get_cell(row, SACCT_CLUSTER) && row->export->clusters.strings.count < 2)
        string_table_intern(&row->export->clusters, get_cell(row, SACCT_CLUSTER));
}

/* The sbatch options --nice and --no-requeue appear only in SubmitLine. */
static void parse_submit_options(const SacctRow *row, AttemptRecord *record)
{
    const char *command = get_cell(row, SACCT_SUBMIT_LINE),
               *nice_option = strstr(command, " --nice=");
    gint64 nice = nice_option ? g_ascii_strtoll(strchr(nice_option, '=') + 1, nullptr, 10) : 0;
    record->nice = (int32_t)CLAMP(nice, -INT32_MAX, INT32_MAX);
    record->is_requeue_disabled = strstr(command, " --no-requeue");
}

void sacct_export_init(SacctExport *export, const TraceInput *input)
{
    *export = (SacctExport){.error_hint = "; export with: " SACCT_COMMAND};
    accounting_log_init(&export->log, input);
}

void sacct_export_clear(SacctExport *export)
{
    accounting_log_clear(&export->log);
    string_table_clear(&export->clusters);
}

bool sacct_export_add_row(SacctExport *export, SacctCells cells, FileLocation location,
                          Error *error)
{

    SacctRow row = {export, cells, location, error};
    if (is_step(&row)) {
        export->step_count++;
        return true;
    }
    export->allocation_count++;
    AttemptRecord record = {.line_number = location.line,
                            .was_preempted = is_in_state(&row, "PREEMPTED")};
    record.is_restartable = record.was_preempted || is_in_state(&row, "NODE_FAIL");
    if (!parse_times(&row, &record) || !parse_resources(&row, &record))
        return false;
    export->has_gpu_jobs |= record.gpus > 0;
    if (accounting_log_accepts_record(&export->log, &record)) {
        parse_names(&row, &record);
        parse_submit_options(&row, &record);
    }
    return accounting_log_add_record(&export->log, record, error);
}

/* Reports the cause if `export` has only job steps, or no job with GPUs. */
static bool validate_export(const SacctExport *export, Error *error)
{
    static const char NO_GPUS_HINT[] =
        "sacct shows GPUs only if AccountingStorageTRES lists gres/gpu";
    const TraceInput *input = export->log.input;
    FileLocation location = {input->lines->location.file, 0};
    if (export->allocation_count == 0 && export->step_count > 0)
        return set_input_error(
            error, location, "the trace has no jobs, only job steps; export with: " SACCT_COMMAND);
    if (export->allocation_count == 0 || export->has_gpu_jobs)
        return true;
    if (!input->parser->trace->keeps_cpu_jobs)
        return set_input_error(error, location, "the trace has no jobs with GPUs; %s",
                               NO_GPUS_HINT);
    trace_input_add_assumption(input, "No job requests a GPU; %s.", NO_GPUS_HINT);
    return true;
}

bool sacct_export_build_jobs(SacctExport *export, Error *error)
{
    if (!validate_export(export, error) || !build_accounting_jobs(&export->log, error))
        return false;
    if (export->clusters.strings.count > 1)
        trace_input_add_assumption(export->log.input,
                                   "Jobs of several clusters are merged into one trace; "
                                   "use sacct -M to export one cluster.");
    return true;
}
