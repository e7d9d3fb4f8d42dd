#include "sim/trace/formats/sacct/json_export.h"

#include "sim/trace/reader/json_reader.h"

typedef struct {
    SacctExport *export;
    GString *buffers[SACCT_FIELD_COUNT];
} SacctJsonConverter;

/* Since Slurm 23.02, `value` may be an object {set, infinite, number}. Returns NONE if `value` is
 * absent or unset. */
static json_int_t get_integer(const json_t *value)
{
    if (json_is_true(json_object_get(value, "set")))
        value = json_object_get(value, "number");
    return json_is_integer(value) ? json_integer_value(value) : NONE;
}

static void append_integer(GString *text, const char *prefix, json_int_t value)
{
    if (value >= 0)
        g_string_append_printf(text, "%s%" JSON_INTEGER_FORMAT, prefix, value);
}

static void format_job_id(GString *text, const json_t *job)
{
    json_int_t array_job_id = get_integer(json_get_nested(job, "array", "job_id")),
               het_job_id = get_integer(json_get_nested(job, "het", "job_id"));
    const char *task_list = json_get_text(json_object_get(job, "array"), "task");
    append_integer(text, "",
                   array_job_id > 0 ? array_job_id
                   : het_job_id > 0 ? het_job_id
                                    : get_integer(json_object_get(job, "job_id")));
    if (array_job_id > 0 && *task_list)
        g_string_append_printf(text, "_[%s]", task_list);
    else if (array_job_id > 0)
        append_integer(text, "_", get_integer(json_get_nested(job, "array", "task_id")));
    else if (het_job_id > 0)
        append_integer(text, "+", get_integer(json_get_nested(job, "het", "job_offset")));
}

static void format_timestamp(GString *text, const json_t *value)
{
    json_int_t timestamp = get_integer(value);
    /* The two largest 32-bit values are Slurm's NO_VAL and INFINITE. */
    if (timestamp > 0 && timestamp < UINT32_MAX - 1)
        append_integer(text, "", timestamp);
    else if (value)
        g_string_assign(text, "Unknown");
}

static void format_tres(GString *text, const json_t *tres_list)
{
    for (size_t i = 0; i < json_array_size(tres_list); i++) {
        const json_t *entry = json_array_get(tres_list, i);
        json_int_t tres_count = get_integer(json_object_get(entry, "count"));
        const char *name = json_get_text(entry, "name");
        if (tres_count >= 0)
            g_string_append_printf(text, "%s%s%s=%" JSON_INTEGER_FORMAT ",",
                                   json_get_text(entry, "type"), *name ? "/" : "", name,
                                   tres_count);
    }
}

static void format_times(GString *const *buffers, const json_t *time_object)
{
    format_timestamp(buffers[SACCT_SUBMIT], json_object_get(time_object, "submission"));
    format_timestamp(buffers[SACCT_ELIGIBLE], json_object_get(time_object, "eligible"));
    format_timestamp(buffers[SACCT_START], json_object_get(time_object, "start"));
    format_timestamp(buffers[SACCT_END], json_object_get(time_object, "end"));
    append_integer(buffers[SACCT_RAW_ELAPSED], "",
                   get_integer(json_object_get(time_object, "elapsed")));
    json_int_t time_limit = get_integer(json_object_get(time_object, "limit"));
    if (json_is_true(json_get_nested(time_object, "limit", "infinite")) || time_limit >= UINT32_MAX)
        g_string_assign(buffers[SACCT_RAW_TIME_LIMIT], "UNLIMITED");
    else
        append_integer(buffers[SACCT_RAW_TIME_LIMIT], "", time_limit);
}

static bool read_job(const json_t *job, FileLocation location, void *context, Error *error)
{
    const SacctJsonConverter *converter = context;
    if (!json_object_get(job, "job_id") || !json_get_nested(job, "time", "submission"))
        return set_input_error(error, location,
                               "not a sacct job record: job_id or time.submission is missing; "
                               "export with: " SACCT_COMMAND);
    GString *const *buffers = converter->buffers;
    for (SacctField field = 0; field < SACCT_FIELD_COUNT; field++)
        g_string_truncate(buffers[field], 0);
    format_job_id(buffers[SACCT_ID], job);
    format_times(buffers, json_object_get(job, "time"));
    format_tres(buffers[SACCT_REQUESTED_TRES], json_get_nested(job, "tres", "requested"));
    format_tres(buffers[SACCT_ALLOCATED_TRES], json_get_nested(job, "tres", "allocated"));

    SacctCells cells;
    for (SacctField field = 0; field < SACCT_FIELD_COUNT; field++)
        cells[field] = buffers[field]->str;
    const json_t *state = json_get_nested(job, "state", "current");
    cells[SACCT_STATE] = json_string_value(json_is_array(state) ? json_array_get(state, 0) : state);
    cells[SACCT_USER] = json_get_text(job, "user");
    cells[SACCT_ACCOUNT] = json_get_text(job, "account");
    cells[SACCT_PARTITION] = json_get_text(job, "partition");
    cells[SACCT_QOS] = json_get_text(job, "qos");
    cells[SACCT_CLUSTER] = json_get_text(job, "cluster");
    cells[SACCT_RESERVATION] = json_get_text(json_object_get(job, "reservation"), "name");
    cells[SACCT_CONSTRAINTS] = json_get_text(job, "constraints");
    cells[SACCT_SUBMIT_LINE] = json_get_text(job, "submit_line");
    return sacct_export_add_row(converter->export, cells, location, error) ||
           row_parser_skip_bad_row(converter->export->log.input->parser, error);
}

bool sacct_detect_json(const char *prefix)
{
    return json_prefix_has_key(prefix, "tres") && json_prefix_has_key(prefix, "submission");
}

bool sacct_read_json(SacctExport *export, Error *error)
{
    SacctJsonConverter converter = {.export = export};
    for (SacctField field = 0; field < SACCT_FIELD_COUNT; field++)
        converter.buffers[field] = g_string_new(nullptr);
    bool ok = json_read_items(export->log.input->lines, "jobs", read_job, &converter, error);
    for (SacctField field = 0; field < SACCT_FIELD_COUNT; field++)
        g_string_free(converter.buffers[field], TRUE);
    return ok;
}
