#include "sim/trace/formats/native_writer.h"

#include "sim/trace/reader/cells.h"
#include "sim/trace/reader/unit_detector.h"
#include "sim/trace/trace_column.h"
#include "sim/util/pattern.h"
#include "sim/util/units.h"

#include <csv.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

constexpr int FLUSH_THRESHOLD_BYTES = 64 << 10;
/* The extensions of compressed files and archives, other than ".gz" in lowercase. */
static const char UNSUPPORTED_EXTENSION_PATTERN[] =
    "\\.(?!gz$)(?i:gz|gzip|zst|zstd|xz|lzma|lz4|bz2|zip|7z|tar|tgz|tar\\.gz)$";

/* Each append_ function appends nothing if the value is unspecified. */

static void append_integer(GString *line, int64_t value, int64_t default_value)
{
    char digits[24];
    if (value != default_value)
        g_string_append_len(line, digits, snprintf(digits, sizeof digits, "%" PRId64, value));
}

static void append_double(GString *line, double value, double default_value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (value != default_value)
        g_string_append(line, g_ascii_formatd(digits, sizeof digits, "%.15g", value));
}

static void append_duration(GString *line, Millis duration)
{
    if (duration == UNSET || duration == NEVER)
        return;
    append_integer(line, duration / SECOND, UNSET);
    if (duration % SECOND)
        g_string_append_printf(line, ".%03d", (int)(duration % SECOND));
}

static void append_timestamp(GString *line, const Trace *trace, Millis timestamp)
{
    if (trace->epoch == UNSET || timestamp == UNSET)
        append_duration(line, timestamp);
    else
        g_string_append(line, format_date(trace->epoch + timestamp).text);
}

static void append_text(GString *line, const char *text)
{
    g_autofree char *escaped_text =
        cell_is_formula(text) ? g_strconcat("'", text, nullptr) : nullptr;
    text = escaped_text ? escaped_text : text;
    if (!strpbrk(text, ",\"\r\n") && !g_str_has_prefix(text, "# ")) {
        g_string_append(line, text);
        return;
    }
    size_t start_offset = line->len, length = csv_write(nullptr, 0, text, strlen(text));
    g_string_set_size(line, start_offset + length);
    csv_write(line->str + start_offset, length, text, strlen(text));
}

static void append_name(GString *line, const StringTable *table, int32_t index,
                        const char *default_name)
{
    if (index != NONE && !g_str_equal(table->strings.data[index], default_name))
        append_text(line, table->strings.data[index]);
}

static void append_boolean(GString *line, int value, int default_value)
{
    if (value != default_value)
        g_string_append(line, value ? "true" : "false");
}

static void append_topology(GString *line, const StringTable *labels, const JobOptions *options)
{
    if (options->topology == NONE)
        return;
    g_autofree char *text = g_strconcat(options->topology_is_required ? "required:" : "preferred:",
                                        labels->strings.data[options->topology], nullptr);
    append_text(line, text);
}

static void append_option(GString *line, const StringTable *labels, const JobOptions *options,
                          TraceColumn column)
{
    switch (column) {
    case COLUMN_TOPOLOGY:
        append_topology(line, labels, options);
        break;
    case COLUMN_ARRAY:
        append_integer(line, options->array_id, 0);
        break;
    case COLUMN_ARRAY_LIMIT:
        append_integer(line, options->array_limit, 0);
        break;
    case COLUMN_DEPENDENCY:
        append_name(line, labels, options->dependency, "");
        break;
    case COLUMN_RESERVATION:
        append_name(line, labels, options->reservation, "");
        break;
    case COLUMN_CONSTRAINT:
        append_name(line, labels, options->constraint, "");
        break;
    case COLUMN_NICE:
        append_integer(line, options->nice, 0);
        break;
    case COLUMN_SWITCHES:
        append_integer(line, options->max_switches, 0);
        break;
    case COLUMN_EXCLUSIVE:
        append_boolean(line, options->exclusive, DEFAULT_JOB_ATTRIBUTES.options.exclusive);
        break;
    case COLUMN_REQUEUE:
        append_boolean(line, options->requeue, DEFAULT_JOB_ATTRIBUTES.options.requeue);
        break;
    case COLUMN_FAILS:
        append_boolean(line, options->fails, DEFAULT_JOB_ATTRIBUTES.options.fails);
        break;
    case COLUMN_EXITS_ON_NOTICE:
        append_boolean(line, options->exits_on_notice,
                       DEFAULT_JOB_ATTRIBUTES.options.exits_on_notice);
        break;
    default:
        g_assert_not_reached();
    }
}

void native_append_attribute(GString *line, const StringTable *labels,
                             const JobAttributes *attributes, TraceColumn column)
{
    switch (column) {
    case COLUMN_NODES:
        append_integer(line, attributes->node_count, 0);
        break;
    case COLUMN_PODS:
        append_integer(line, attributes->pod_count, 0);
        break;
    case COLUMN_MIN_GPUS:
        append_integer(line, attributes->min_gpus, 0);
        break;
    case COLUMN_CPUS:
        append_double(line, (double)attributes->millicpus / 1000, 0);
        break;
    case COLUMN_MEMORY_GIB:
        append_double(line, (double)attributes->memory_mib / 1024, 0);
        break;
    case COLUMN_GPU_TYPE:
        append_name(line, labels, attributes->gpu_type, "");
        break;
    case COLUMN_QUEUE:
        append_name(line, labels, attributes->queue, "");
        break;
    case COLUMN_ACCOUNT:
        append_name(line, labels, attributes->account, "");
        break;
    case COLUMN_PARTITION:
        append_name(line, labels, attributes->partition, "");
        break;
    case COLUMN_QOS:
        append_name(line, labels, attributes->qos, "");
        break;
    case COLUMN_CHECKPOINT_INTERVAL:
        if (attributes->checkpoint_interval == OPTIMAL_INTERVAL)
            append_text(line, "optimal");
        else
            append_duration(line, attributes->checkpoint_interval);
        break;
    case COLUMN_CHECKPOINT_WRITE:
        append_duration(line, attributes->checkpoint_write);
        break;
    case COLUMN_CHECKPOINT_RESTORE:
        append_duration(line, attributes->checkpoint_restore);
        break;
    case COLUMN_CHECKPOINT_GB_PER_GPU:
        append_double(line, attributes->checkpoint_gb_per_gpu,
                      DEFAULT_JOB_ATTRIBUTES.checkpoint_gb_per_gpu);
        break;
    case COLUMN_GRACE:
        append_duration(line, attributes->grace);
        break;
    case COLUMN_COMMUNICATION:
        append_double(line, attributes->communication, DEFAULT_JOB_ATTRIBUTES.communication);
        break;
    case COLUMN_LOCALITY:
        append_text(line, attributes->locality == LOCALITY_UNSET
                              ? ""
                              : LOCALITY_NAMES[attributes->locality]);
        break;
    case COLUMN_LOCALITY_WAIT:
        append_duration(line, attributes->locality_wait);
        break;
    case COLUMN_PROTECTED:
        append_duration(line, attributes->protected_runtime);
        break;
    case COLUMN_IDLE:
        append_duration(line, attributes->idle_duration);
        break;
    case COLUMN_TRUE_TEAM:
        append_name(line, labels, (int32_t)attributes->true_team, "");
        break;
    case COLUMN_RESTART_AFTER:
        append_duration(line, attributes->restart_delay ? attributes->restart_delay : UNSET);
        break;
    case COLUMN_EARLIER_RUN:
        append_duration(line, attributes->earlier_run_time ? attributes->earlier_run_time : UNSET);
        break;
    case COLUMN_CANCEL_AFTER:
        append_duration(line, attributes->cancel_after);
        break;
    default:
        append_option(line, labels, &attributes->options, column);
        break;
    }
}

bool native_format_attribute(const Trace *trace, JobId job, const char *name, GString *text)
{
    TraceColumn column = FIRST_ATTRIBUTE_COLUMN;
    while (column < NATIVE_COLUMN_COUNT && !g_str_equal(COLUMN_NAMES[column], name))
        column++;
    if (column == NATIVE_COLUMN_COUNT)
        return false;
    native_append_attribute(g_string_truncate(text, 0), &trace->labels,
                            trace_get_attributes(trace, &trace->jobs.data[job]), column);
    if (text->str[0] == '"')
        g_string_replace(g_string_erase(g_string_truncate(text, text->len - 1), 0, 1), "\"\"", "\"",
                         0);
    if (text->str[0] == '\'' && cell_is_formula(text->str))
        g_string_erase(text, 0, 1);
    return true;
}

static void append_cell(GString *line, const Trace *trace, JobId job_index, TraceColumn column)
{
    const Job *job = &trace->jobs.data[job_index];
    IdBuffer buffer;
    switch (column) {
    case COLUMN_ID:
        append_text(line, trace_format_job_id(trace, job_index, &buffer));
        break;
    case COLUMN_SUBMIT:
        append_timestamp(line, trace, job->submit_time);
        break;
    case COLUMN_DURATION:
        append_duration(line, job->duration);
        break;
    case COLUMN_GPUS:
        append_integer(line, job->gpus, 0);
        break;
    case COLUMN_TEAM:
        /* A queue or account, both of which are labels, would replace an empty team on input. */
        append_name(line, &trace->teams, job->team,
                    trace->labels.strings.count ? "" : DEFAULT_TEAM_NAME);
        break;
    case COLUMN_USER:
        append_name(line, &trace->users, job->user, DEFAULT_USER_NAME);
        break;
    case COLUMN_CLASS:
        append_name(line, &trace->classes, job->job_class,
                    trace->classes.strings.count > 1 ? "" : DEFAULT_CLASS_NAME);
        break;
    case COLUMN_PRIORITY:
        append_integer(line, job->priority, NO_PRIORITY);
        break;
    case COLUMN_TIME_LIMIT:
        append_duration(line, job->time_limit);
        break;
    case COLUMN_ELIGIBLE:
        append_timestamp(line, trace,
                         job->eligible_time > job->submit_time ? job->eligible_time : UNSET);
        break;
    case COLUMN_START:
        append_timestamp(line, trace, job->recorded_start);
        break;
    default:
        native_append_attribute(line, &trace->labels, trace_get_attributes(trace, job), column);
        break;
    }
}

static bool is_column_used(const Trace *trace, TraceColumn column)
{
    g_autoptr(GString) cell = g_string_new(nullptr);
    for (JobId job = 0; job < trace->jobs.count && cell->len == 0; job++)
        if (column < FIRST_ATTRIBUTE_COLUMN || trace->jobs.data[job].attributes != 0)
            append_cell(cell, trace, job, column);
    return cell->len > 0;
}

/* Returns whether the reader would reject unitless submit times and durations, or parse the times
 * as dates. Jobs without GPUs are read only under some policies, as `includes_cpu_jobs` selects. */
static bool has_ambiguous_units(const Trace *trace, bool includes_cpu_jobs)
{
    g_autoptr(GString) submit_cell = g_string_new(nullptr), duration_cell = g_string_new(nullptr);
    TraceRow row = {.time_style = trace->epoch == UNSET ? TIMES_IN_SECONDS : TIMES_AS_DATES};
    UnitDetector detector = {};
    for (JobId job_index = 0; job_index < trace->jobs.count && !detector.is_complete; job_index++) {
        const Job *job = &trace->jobs.data[job_index];
        if (job->duration == 0 || (job->gpus == 0 && !includes_cpu_jobs))
            continue;
        if (detector.row_count == 0 && row.time_style == TIMES_IN_SECONDS &&
            infer_numeric_date_style(to_seconds(job->submit_time)) != DATES_UNDETERMINED)
            return true;
        append_cell(g_string_truncate(submit_cell, 0), trace, job_index, COLUMN_SUBMIT);
        append_cell(g_string_truncate(duration_cell, 0), trace, job_index, COLUMN_DURATION);
        row_begin(&row, (FileLocation){"", job_index + 1});
        row_set_cell(&row, COLUMN_SUBMIT, submit_cell->str);
        row_set_cell(&row, COLUMN_DURATION, duration_cell->str);
        unit_detector_add_row(&detector, &row);
    }
    return !unit_detector_check_file(&detector, &row, &(Error){});
}

/* Returns the columns whose cells need the suffix "s" to be read as seconds. */
static ColumnSet get_suffixed_columns(const Trace *trace)
{
    if (!has_ambiguous_units(trace, false) && !has_ambiguous_units(trace, true))
        return 0;
    return COLUMN_BIT(COLUMN_DURATION) | (trace->epoch == UNSET ? COLUMN_BIT(COLUMN_SUBMIT) : 0);
}

static bool flush_buffer(GString *buffer, gzFile file)
{
    bool ok = gzwrite(file, buffer->str, buffer->len) == (int)buffer->len;
    g_string_truncate(buffer, 0);
    return ok;
}

static bool write_rows(const Trace *trace, GString *buffer, gzFile file,
                       const SignalBlock *signal_block)
{
    TraceColumn columns[NATIVE_COLUMN_COUNT];
    int column_count = 0;
    for (TraceColumn column = 0; column < NATIVE_COLUMN_COUNT; column++)
        if (is_column_used(trace, column)) {
            g_string_append_printf(buffer, "%s%s", column_count ? "," : "", COLUMN_NAMES[column]);
            columns[column_count++] = column;
        }
    g_string_append_c(buffer, '\n');

    ColumnSet suffixed_columns = get_suffixed_columns(trace);
    for (JobId job = 0; job < trace->jobs.count; job++) {
        if (buffer->len >= FLUSH_THRESHOLD_BYTES &&
            (has_pending_termination_signal(signal_block) || !flush_buffer(buffer, file)))
            return false;
        for (int i = 0; i < column_count; i++) {
            append_cell(buffer, trace, job, columns[i]);
            if (suffixed_columns & COLUMN_BIT(columns[i]))
                g_string_append_c(buffer, 's');
            g_string_append_c(buffer, i + 1 < column_count ? ',' : '\n');
        }
    }
    return flush_buffer(buffer, file);
}

bool native_write_trace(const Trace *trace, const char *path, AccessLimit access_limit,
                        Error *error)
{
    if (pattern_matches(UNSUPPORTED_EXTENSION_PATTERN, path, 0))
        return set_input_error(error, (FileLocation){},
                               "cannot write %s: the only compressed output format is .gz; use a "
                               "name that ends in .csv or .csv.gz",
                               path);
    /* Allocated first, because an exit on allocation failure does not delete the temporary file. */
    g_autoptr(GString) buffer = g_string_sized_new((size_t)2 * FLUSH_THRESHOLD_BYTES);
    g_auto(FileReplacement) replacement = {};
    if (!file_replacement_begin(&replacement, path, nullptr, access_limit, error))
        return false;
    gzFile file = gzdopen(dup(replacement.descriptor), g_str_has_suffix(path, ".gz") ? "w" : "wT");
    bool is_written = file && write_rows(trace, buffer, file, &replacement.signal_block);
    return gzclose(file) == Z_OK && is_written ? file_replacement_commit(&replacement, error)
                                               : set_output_error(error, path, errno);
}
