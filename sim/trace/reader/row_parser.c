#include "sim/trace/reader/row_parser.h"

#include "sim/model/dependency.h"

#include <math.h>

constexpr int MAX_PRIORITY = INT32_MAX;
/* The upper bound of the CPU, memory and checkpoint size columns. */
constexpr double MAX_RESOURCE_AMOUNT = 1e9;
constexpr ColumnSet ATTRIBUTE_COLUMNS =
    COLUMN_BIT(NATIVE_COLUMN_COUNT) - COLUMN_BIT(FIRST_ATTRIBUTE_COLUMN);
constexpr ColumnSet OPTION_COLUMNS =
    COLUMN_BIT(NATIVE_COLUMN_COUNT) - COLUMN_BIT(FIRST_OPTION_COLUMN);

/* Each parse_ function leaves an output unchanged if the row does not specify its column. */

static bool parse_id(TraceRow *row, Trace *trace, int64_t *id)
{
    if (!row_has_cell(row, COLUMN_ID))
        return true;
    if (!trace_make_id(trace, row_get_text(row, COLUMN_ID), id))
        return set_out_of_memory_error(row->error);
    return *id >= 0 || row_validate_text(row, COLUMN_ID, row->cells[COLUMN_ID]);
}

static bool parse_gpus(TraceRow *row, int32_t *gpus, bool *is_rounded_up)
{
    double gpus_per_pod = 0, pod_count = 1;
    if (!row_parse_number(row, COLUMN_GPUS, 0, MAX_GPUS, &gpus_per_pod) ||
        (gpus_per_pod == 0 &&
         !row_parse_number(row, COLUMN_REQUESTED_GPUS, 0, MAX_GPUS, &gpus_per_pod)))
        return false;
    if (gpus_per_pod == 0 &&
        (!row_parse_number(row, COLUMN_GPUS_PER_POD, 0, MAX_GPUS, &gpus_per_pod) ||
         !row_parse_number(row, COLUMN_PODS, 0, MAX_GPUS, &pod_count)))
        return false;
    double rounded_per_pod = ceil(gpus_per_pod), total_gpus = rounded_per_pod * MAX(pod_count, 1);
    if (total_gpus > MAX_GPUS)
        return row_reject_cell(
            row, COLUMN_PODS, "makes the job exceed the maximum of " G_STRINGIFY(MAX_GPUS) " GPUs");
    *gpus = (int32_t)total_gpus;
    *is_rounded_up = rounded_per_pod != gpus_per_pod;
    return true;
}

static bool parse_start_and_duration(TraceRow *row, Job *job)
{
    if (!row_parse_timestamp(row, COLUMN_START, &job->recorded_start))
        return false;
    if (row_has_cell(row, COLUMN_DURATION) || !row_has_cell(row, COLUMN_START))
        return row_parse_duration(row, COLUMN_DURATION, &job->duration);
    Millis end_time = job->recorded_start;
    if (!row_parse_timestamp(row, COLUMN_END, &end_time))
        return false;
    job->duration = end_time - job->recorded_start;
    return (job->duration >= 0 && job->duration <= MAX_SIM_TIME) ||
           row_reject_cell(row, COLUMN_END, "is before `start`, or more than 100 years after it");
}

static bool parse_arrival(TraceRow *row, Job *job)
{
    if (!row_has_cell(row, COLUMN_SUBMIT)) {
        row->skip_kind = SKIP_BAD_CELL + COLUMN_SUBMIT;
        return set_input_error(row->error, row->location, "the job has no submit time");
    }
    if (!row_parse_timestamp(row, COLUMN_SUBMIT, &job->submit_time))
        return false;
    Millis wait_time = UNSET;
    job->eligible_time = job->submit_time;
    if (!row_parse_timestamp(row, COLUMN_ELIGIBLE, &job->eligible_time) ||
        !row_parse_duration(row, COLUMN_WAIT, &wait_time))
        return false;
    if (wait_time != UNSET && job->recorded_start == UNSET)
        job->recorded_start = job->submit_time + wait_time;
    return job->eligible_time >= job->submit_time ||
           row_reject_cell(row, COLUMN_ELIGIBLE, "is before the submit time");
}

/* As in Slurm, a limit of 0 means no limit. */
static bool parse_time_limit(TraceRow *row, Millis *time_limit)
{
    if (!row_cell_equals(row, COLUMN_TIME_LIMIT, "unlimited") &&
        !row_parse_duration(row, COLUMN_TIME_LIMIT, time_limit))
        return false;
    *time_limit = *time_limit ? *time_limit : NEVER;
    return true;
}

/* Parses the number of nodes or pods, which must divide `gpus`. */
static bool parse_chunk_count(TraceRow *row, TraceColumn column, int32_t gpus, int32_t *chunk_count)
{
    if (!row_parse_integer(row, column, 0, MAX_GPUS, chunk_count))
        return false;
    return *chunk_count == 0 || gpus % *chunk_count == 0 ||
           set_input_error(row->error, row->location, "gpus (%d) is not divisible by %s (%d)", gpus,
                           COLUMN_NAMES[column], *chunk_count);
}

static bool parse_resources(TraceRow *row, int32_t gpus, JobAttributes *attributes)
{
    double cpus = 0, memory_gib = 0;
    if (!parse_chunk_count(row, COLUMN_NODES, gpus, &attributes->node_count) ||
        !parse_chunk_count(row, COLUMN_PODS, gpus, &attributes->pod_count) ||
        !row_parse_integer(row, COLUMN_MIN_GPUS, 0, gpus, &attributes->min_gpus) ||
        !row_parse_number(row, COLUMN_CPUS, 0, MAX_RESOURCE_AMOUNT, &cpus) ||
        !row_parse_number(row, COLUMN_MEMORY_GIB, 0, MAX_RESOURCE_AMOUNT, &memory_gib))
        return false;
    int32_t chunk_count = attributes->pod_count ? attributes->pod_count : attributes->node_count;
    if (chunk_count > 0 && attributes->min_gpus > 0 &&
        attributes->min_gpus % (gpus / chunk_count) != 0)
        return set_input_error(
            row->error, row->location, "min_gpus (%d) is not a multiple of the GPUs per %s (%d)",
            attributes->min_gpus, attributes->pod_count ? "pod" : "node", gpus / chunk_count);
    attributes->min_gpus = attributes->min_gpus < gpus ? attributes->min_gpus : 0;
    attributes->millicpus = llround(cpus * 1000);
    attributes->memory_mib = llround(memory_gib * 1024);
    return !attributes->node_count || !attributes->pod_count ||
           set_input_error(row->error, row->location, "a job cannot specify both nodes and pods");
}

/* Like row_parse_name, but parses `text` instead of the cell of `column`. */
static bool parse_normalized_label(TraceRow *row, TraceColumn column, const char *text,
                                   StringTable *labels, int32_t *label_index)
{
    const char *original_text = row->cells[column];
    row->cells[column] = text;
    bool ok = row_parse_name(row, column, labels, label_index);
    row->cells[column] = original_text;
    return ok;
}

static bool parse_labels(TraceRow *row, StringTable *labels, JobAttributes *attributes)
{
    if (row_has_cell(row, COLUMN_GPU_TYPE)) {
        g_autofree char *lowercase_type = g_ascii_strdown(row->cells[COLUMN_GPU_TYPE], -1);
        if (!parse_normalized_label(row, COLUMN_GPU_TYPE, lowercase_type, labels,
                                    &attributes->gpu_type))
            return false;
    }
    return row_parse_name(row, COLUMN_QUEUE, labels, &attributes->queue) &&
           row_parse_name(row, COLUMN_ACCOUNT, labels, &attributes->account) &&
           row_parse_name(row, COLUMN_PARTITION, labels, &attributes->partition) &&
           row_parse_name(row, COLUMN_QOS, labels, &attributes->qos);
}

static bool parse_checkpoint_settings(TraceRow *row, JobAttributes *attributes)
{
    if (row_cell_equals(row, COLUMN_CHECKPOINT_INTERVAL, "optimal"))
        attributes->checkpoint_interval = OPTIMAL_INTERVAL;
    else if (!row_parse_duration(row, COLUMN_CHECKPOINT_INTERVAL, &attributes->checkpoint_interval))
        return false;
    return row_parse_duration(row, COLUMN_CHECKPOINT_WRITE, &attributes->checkpoint_write) &&
           row_parse_duration(row, COLUMN_CHECKPOINT_RESTORE, &attributes->checkpoint_restore) &&
           row_parse_number(row, COLUMN_CHECKPOINT_GB_PER_GPU, 0, MAX_RESOURCE_AMOUNT,
                            &attributes->checkpoint_gb_per_gpu) &&
           row_parse_duration(row, COLUMN_GRACE, &attributes->grace) &&
           row_parse_duration(row, COLUMN_PROTECTED, &attributes->protected_runtime);
}

static bool parse_network_settings(TraceRow *row, JobAttributes *attributes)
{
    for (int locality = 0; LOCALITY_NAMES[locality]; locality++)
        if (row_cell_equals(row, COLUMN_LOCALITY, LOCALITY_NAMES[locality]))
            attributes->locality = locality;
    if (row_has_cell(row, COLUMN_LOCALITY) && attributes->locality == LOCALITY_UNSET)
        return row_reject_cell(row, COLUMN_LOCALITY, "is not any, leaf or spine");
    return row_parse_duration(row, COLUMN_LOCALITY_WAIT, &attributes->locality_wait) &&
           row_parse_number(row, COLUMN_COMMUNICATION, 0, 1, &attributes->communication);
}

/* Parses the columns that are hidden from the policy: `true_team` and `idle`. */
static bool parse_ground_truth(TraceRow *row, StringTable *labels, Millis duration,
                               JobAttributes *attributes)
{
    int32_t true_team = NONE;
    if (!row_parse_name(row, COLUMN_TRUE_TEAM, labels, &true_team) ||
        !row_parse_duration(row, COLUMN_IDLE, &attributes->idle_duration))
        return false;
    attributes->true_team = true_team;
    return attributes->idle_duration <= duration ||
           row_reject_cell(row, COLUMN_IDLE, "exceeds the job's duration");
}

static bool parse_interruptions(TraceRow *row, JobAttributes *attributes)
{
    return row_parse_duration(row, COLUMN_CANCEL_AFTER, &attributes->cancel_after) &&
           row_parse_duration(row, COLUMN_RESTART_AFTER, &attributes->restart_delay) &&
           row_parse_duration(row, COLUMN_EARLIER_RUN, &attributes->earlier_run_time) &&
           (attributes->earlier_run_time <= attributes->restart_delay ||
            row_reject_cell(row, COLUMN_EARLIER_RUN, "exceeds restart_after"));
}

static bool parse_boolean(TraceRow *row, TraceColumn column, int8_t *value)
{
    /* Even indices are false, and odd indices are true. */
    static const char *const BOOLEAN_LITERALS[] = {"false", "true", "no", "yes", "0", "1"};
    for (size_t i = 0; row_has_cell(row, column) && i < G_N_ELEMENTS(BOOLEAN_LITERALS); i++)
        if (g_ascii_strcasecmp(row->cells[column], BOOLEAN_LITERALS[i]) == 0) {
            *value = (int8_t)(i % 2);
            return true;
        }
    return !row_has_cell(row, column) || row_reject_cell(row, column, "is neither true nor false");
}

static bool parse_topology(TraceRow *row, StringTable *labels, JobOptions *options)
{
    if (!row_has_cell(row, COLUMN_TOPOLOGY))
        return true;
    g_auto(GStrv) parts = g_strsplit(row->cells[COLUMN_TOPOLOGY], ":", 2);
    options->topology_is_required = g_ascii_strcasecmp(g_strstrip(parts[0]), "required") == 0;
    if ((!options->topology_is_required && g_ascii_strcasecmp(parts[0], "preferred") != 0) ||
        !parts[1] || !*g_strstrip(parts[1]))
        return row_reject_cell(row, COLUMN_TOPOLOGY, "is not required:LABEL or preferred:LABEL");
    return parse_normalized_label(row, COLUMN_TOPOLOGY, parts[1], labels, &options->topology);
}

static bool parse_dependency(TraceRow *row, StringTable *labels, JobOptions *options)
{
    g_auto(Dependency) dependency = {};
    if (row_has_cell(row, COLUMN_DEPENDENCY) &&
        !dependency_parse(row->cells[COLUMN_DEPENDENCY], &dependency))
        return row_reject_cell(
            row, COLUMN_DEPENDENCY,
            "is not a dependency such as afterok:7:8; the types are after, afterany, afterok, "
            "afternotok, aftercorr and singleton, joined by `,` or `?`");
    return row_parse_name(row, COLUMN_DEPENDENCY, labels, &options->dependency);
}

static bool parse_options(TraceRow *row, StringTable *labels, JobOptions *options)
{
    return !(row->specified_columns & OPTION_COLUMNS) ||
           (parse_topology(row, labels, options) &&
            row_parse_integer(row, COLUMN_ARRAY, 0, INT32_MAX, &options->array_id) &&
            row_parse_integer(row, COLUMN_ARRAY_LIMIT, 0, MAX_JOBS, &options->array_limit) &&
            parse_dependency(row, labels, options) &&
            row_parse_name(row, COLUMN_RESERVATION, labels, &options->reservation) &&
            row_parse_name(row, COLUMN_CONSTRAINT, labels, &options->constraint) &&
            row_parse_integer(row, COLUMN_NICE, -MAX_PRIORITY, MAX_PRIORITY, &options->nice) &&
            row_parse_integer(row, COLUMN_SWITCHES, 0, MAX_GPUS, &options->max_switches) &&
            parse_boolean(row, COLUMN_EXCLUSIVE, &options->exclusive) &&
            parse_boolean(row, COLUMN_REQUEUE, &options->requeue) &&
            parse_boolean(row, COLUMN_FAILS, &options->fails) &&
            parse_boolean(row, COLUMN_EXITS_ON_NOTICE, &options->exits_on_notice));
}

static bool parse_attributes(TraceRow *row, Trace *trace, Job *job)
{
    if (!(row->specified_columns & ATTRIBUTE_COLUMNS))
        return true;
    StringTable *labels = &trace->labels;
    JobAttributes attributes = DEFAULT_JOB_ATTRIBUTES;
    if (!parse_resources(row, job->gpus, &attributes) || !parse_labels(row, labels, &attributes) ||
        !parse_checkpoint_settings(row, &attributes) || !parse_network_settings(row, &attributes) ||
        !parse_ground_truth(row, labels, job->duration, &attributes) ||
        !parse_interruptions(row, &attributes) || !parse_options(row, labels, &attributes.options))
        return false;
    job->attributes = trace_intern_attributes(trace, &attributes);
    return job->attributes != NONE || set_out_of_memory_error(row->error);
}

/* If the row specifies no team, its queue or else its account is used as the team. */
static bool parse_team_user_and_class(TraceRow *row, Trace *trace, Job *job)
{
    TraceColumn team_column = row_has_cell(row, COLUMN_TEAM)    ? COLUMN_TEAM
                              : row_has_cell(row, COLUMN_QUEUE) ? COLUMN_QUEUE
                                                                : COLUMN_ACCOUNT;
    return row_parse_name(row, team_column, &trace->teams, &job->team) &&
           row_parse_name(row, COLUMN_USER, &trace->users, &job->user) &&
           row_parse_name(row, COLUMN_CLASS, &trace->classes, &job->job_class);
}

/* Returns true both if a job was appended and if the row has no GPUs or no duration. */
static inline bool parse_job(RowParser *parser)
{
    TraceRow *row = &parser->row;
    Trace *trace = parser->trace;
    Job *job = &parser->job;
    *job = DEFAULT_JOB;
    bool is_rounded_up = false;
    if (!parse_gpus(row, &job->gpus, &is_rounded_up) || !parse_start_and_duration(row, job))
        return false;
    bool lacks_gpus = job->gpus == 0 && !trace->keeps_cpu_jobs;
    if (lacks_gpus || job->duration == 0) {
        parser->counts->skipped_counts[lacks_gpus ? SKIP_NO_GPUS : SKIP_NO_DURATION]++;
        return true;
    }
    job->id = parser->counts->row_count; /* the default id is the row number */
    if (!parse_arrival(row, job) || !parse_time_limit(row, &job->time_limit) ||
        !row_parse_integer(row, COLUMN_PRIORITY, -MAX_PRIORITY, MAX_PRIORITY, &job->priority) ||
        !parse_id(row, trace, &job->id) || !parse_team_user_and_class(row, trace, job) ||
        !parse_attributes(row, trace, job))
        return false;
    row->skip_kind = NONE;
    bool has_capacity = trace->jobs.count < MIN(trace->jobs.capacity, MAX_JOBS);
    if (!has_capacity && !jobs_reserve(trace, 1, row->location, row->error))
        return false;
    parser->counts->rounded_up_count += is_rounded_up;
    if (!parser->unit_detector.is_complete)
        unit_detector_add_row(&parser->unit_detector, row);
    trace->jobs.data[trace->jobs.count++] = *job;
    return true;
}

static bool try_skip_row(RowParser *parser, int skip_kind, Error *error)
{
    if (!parser->skips_invalid_rows || skip_kind == NONE || error->kind != ERROR_INPUT)
        return false;
    if (!parser->counts->first_error.kind)
        parser->counts->first_error = *error;
    parser->counts->skipped_counts[skip_kind]++;
    *error = (Error){};
    return true;
}

bool row_parser_skip_bad_row(RowParser *parser, Error *error)
{
    parser->counts->row_count++;
    return try_skip_row(parser, SKIP_BAD_SHAPE, error);
}

bool row_parser_finish_row(RowParser *parser, Error *error)
{
    TraceRow *row = &parser->row;
    TimeStyle previous_time_style = row->time_style;
    DateStyle previous_date_style = row->date_style;
    row->error = error;
    row->skip_kind = SKIP_BAD_SHAPE;
    row->specified_columns &= ~parser->excluded_columns;
    parser->counts->row_count++;
    while (!parse_job(parser)) {
        /* An invalid row must not determine the file's time format. */
        row->time_style = previous_time_style;
        row->date_style = previous_date_style;
        /* Null markers are searched for only after a failure, so that valid rows incur no cost. */
        if (error->kind != ERROR_INPUT || !row_drop_null_cells(row))
            return try_skip_row(parser, row->skip_kind, error);
        *error = (Error){};
        row->skip_kind = SKIP_BAD_SHAPE;
    }
    return true;
}

void row_parser_begin_export(RowParser *parser)
{
    ARRAY_PUSH(parser->export_start_indices, parser->trace->jobs.count);
}

static bool remove_duplicates(RowParser *parser, JobId first_job, Error *error)
{
    TraceExports exports = {};
    ARRAY_PUSH(parser->export_start_indices, parser->trace->jobs.count);
    FOR_EACH (end_job, parser->export_start_indices) {
        ARRAY_PUSH(exports, ((TraceExport){.first_job = first_job, .end_job = *end_job}));
        first_job = *end_job;
    }
    bool ok = jobs_remove_duplicates(parser->trace, &exports, true,
                                     &parser->counts->skipped_counts[SKIP_DUPLICATE]);
    ARRAY_FREE(exports);
    return ok || set_out_of_memory_error(error);
}

bool row_parser_finish_file(RowParser *parser, JobId first_job, bool read_succeeded, Error *error)
{
    bool ok = read_succeeded &&
              unit_detector_check_file(&parser->unit_detector, &parser->row, error) &&
              remove_duplicates(parser, first_job, error);
    ARRAY_FREE(parser->export_start_indices);
    return ok;
}
