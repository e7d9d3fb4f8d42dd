#include "sim/trace/formats/sacct/job_table.h"

#include "sim/trace/formats/sacct/records.h"

#include <inttypes.h>

/* From slurmdb_defs.h. Each site assigns the ids from TRES_OFFSET + 1 to its GRES, licenses and
 * burst buffers. */
enum { TRES_CPU = 1, TRES_MEM = 2, TRES_NODE = 4, TRES_OFFSET = 1000 };
/* From slurm.h. */
enum { JOB_SUSPENDED = 2, JOB_NODE_FAIL = 7, JOB_PREEMPTED = 8, JOB_STATE_BASE = 0xff };
constexpr int64_t NO_VAL = UINT32_MAX - 1;

/* The columns of the table that have no TraceColumn. */
typedef enum {
    TABLE_STATE,
    TABLE_DELETED,
    TABLE_SUSPENDED_TIME,
    TABLE_ARRAY_JOB_ID,
    TABLE_ARRAY_TASK_ID,
    TABLE_CONSTRAINTS,
    TABLE_COLUMN_COUNT
} JobTableColumn;

static const char *const TABLE_HEADERS[TABLE_COLUMN_COUNT] = {
    "state", "deleted", "time_suspended", "id_array_job", "id_array_task", "constraints"};

static const struct {
    TraceColumn column;
    SacctField field;
} FIELD_MAPPINGS[] = {
    {COLUMN_ID, SACCT_ID},
    {COLUMN_USER, SACCT_USER},
    {COLUMN_ACCOUNT, SACCT_ACCOUNT},
    {COLUMN_TEAM, SACCT_ACCOUNT},
    {COLUMN_PARTITION, SACCT_PARTITION},
    {COLUMN_QOS, SACCT_QOS},
    {COLUMN_SUBMIT, SACCT_SUBMIT},
    {COLUMN_ELIGIBLE, SACCT_ELIGIBLE},
    {COLUMN_START, SACCT_START},
    {COLUMN_END, SACCT_END},
    {COLUMN_TIME_LIMIT, SACCT_RAW_TIME_LIMIT},
    {COLUMN_GPUS, SACCT_ALLOCATED_TRES},
    {COLUMN_REQUESTED_GPUS, SACCT_REQUESTED_TRES},
};

typedef struct {
    SacctExport export;
    const CsvReader *csv_reader;
    int32_t field_indices[SACCT_FIELD_COUNT];   /* the cell index of each field, or NONE */
    int32_t column_indices[TABLE_COLUMN_COUNT]; /* the cell index of each column, or NONE */
    IndexArray gpu_tres_ids;                    /* the specified ids, or the inferred id */
    bool has_ambiguous_tres_ids;
    GString *buffers[SACCT_FIELD_COUNT];
} JobTableReader;

bool is_tres_column(const char *header)
{
    return header &&
           (is_same_column_name(header, "tres_alloc") || is_same_column_name(header, "tres_req"));
}

/* Returns "" if `index` is NONE or the cell is SQL's NULL. Removes the suffix ".0", which pandas
 * adds to the integers of a column that has a NULL. */
static const char *get_cell(const JobTableReader *reader, int32_t index)
{
    if (index == NONE)
        return "";
    char *text = reader->csv_reader->cells.data[index],
         *suffix = text + strspn(text, G_CSET_DIGITS);
    if (g_str_equal(suffix, ".0"))
        *suffix = '\0';
    return g_str_equal(text, "NULL") || g_str_equal(text, "\\N") ? "" : text;
}

static int64_t parse_integer(const char *text)
{
    return (int64_t)MIN(g_ascii_strtoull(text, nullptr, 10), UINT32_MAX);
}

static int64_t get_integer(const JobTableReader *reader, JobTableColumn column)
{
    return parse_integer(get_cell(reader, reader->column_indices[column]));
}

static bool parse_gpu_tres_ids(JobTableReader *reader, Error *error)
{
    const TraceInput *input = reader->export.log.input;
    g_auto(GStrv) id_texts = g_strsplit(input->gpu_tres_ids ? input->gpu_tres_ids : "", ",", 0);
    for (char **id_text = id_texts; *id_text; id_text++) {
        gint64 id;
        if (!g_ascii_string_to_signed(g_strstrip(*id_text), 10, 1, INT32_MAX, &id, nullptr))
            return set_input_error(error, input->referenced_at,
                                   "gpu_tres must be TRES ids, such as 1001 or \"1001,1002\"");
        ARRAY_PUSH(reader->gpu_tres_ids, (int32_t)id);
    }
    return true;
}

static bool is_gpu_tres(const JobTableReader *reader, int64_t id)
{
    FOR_EACH (gpu_tres_id, reader->gpu_tres_ids)
        if (*gpu_tres_id == id)
            return true;
    return false;
}

/* Without the `gpu_tres` setting, the table must have only one site-specific id. */
static bool infer_gpu_tres(JobTableReader *reader, int64_t id, Error *error)
{
    const TraceInput *input = reader->export.log.input;
    if (input->gpu_tres_ids || id <= TRES_OFFSET || id > INT32_MAX || is_gpu_tres(reader, id))
        return true;
    reader->has_ambiguous_tres_ids = reader->gpu_tres_ids.count > 0;
    if (reader->has_ambiguous_tres_ids)
        return set_input_error(error, reader->csv_reader->location,
                               "TRES ids %d and %" PRId64 " may both be GPUs; set `gpu_tres` to "
                               "the id of gres/gpu in `sacctmgr show tres`",
                               reader->gpu_tres_ids.data[0], id);
    ARRAY_PUSH(reader->gpu_tres_ids, (int32_t)id);
    trace_input_add_assumption(
        input, "TRES id %" PRId64 ", the only site-specific id in the table, counts GPUs.", id);
    return true;
}

/* Rewrites a list such as "1=8,4=1,1001=2" as "cpu=8,node=1,gres/gpu=2". */
static bool convert_tres(JobTableReader *reader, SacctCells cells, SacctField field, Error *error)
{
    static const char *const TRES_NAMES[] = {
        [TRES_CPU] = "cpu", [TRES_MEM] = "mem", [TRES_NODE] = "node"};
    if (!cells[field] || !*cells[field])
        return true;
    GString *tres_list = g_string_truncate(reader->buffers[field], 0);
    int64_t gpus = 0;
    for (char *cursor = (char *)cells[field]; *(cursor += strspn(cursor, ","));) {
        int64_t id = parse_integer(cursor);
        cursor += strspn(cursor, G_CSET_DIGITS);
        if (id == 0 || *cursor++ != '=')
            return set_input_error(error, reader->csv_reader->location,
                                   "%s is not a list of ids and counts, such as 1=8,1001=2",
                                   field == SACCT_ALLOCATED_TRES ? "tres_alloc" : "tres_req");
        int64_t tres_count = parse_integer(cursor);
        cursor += strcspn(cursor, ",");
        if (!infer_gpu_tres(reader, id, error))
            return false;
        if (is_gpu_tres(reader, id))
            gpus += tres_count;
        else if (id <= TRES_NODE && TRES_NAMES[id])
            g_string_append_printf(tres_list, "%s=%" PRId64 ",", TRES_NAMES[id], tres_count);
    }
    g_string_append_printf(tres_list, "gres/gpu=%" PRId64, gpus);
    cells[field] = tres_list->str;
    return true;
}

/* A timestamp is 0, NO_VAL or INFINITE if the event has not occurred. */
static void convert_times(const JobTableReader *reader, SacctCells cells, int64_t state)
{
    for (SacctField field = SACCT_SUBMIT; field <= SACCT_END; field++)
        if (cells[field] &&
            (g_str_equal(cells[field], "0") || g_str_equal(cells[field], "4294967294") ||
             g_str_equal(cells[field], "4294967295")))
            cells[field] = "Unknown";
    int64_t time_limit =
        parse_integer(get_cell(reader, reader->field_indices[SACCT_RAW_TIME_LIMIT]));
    if (time_limit >= NO_VAL)
        cells[SACCT_RAW_TIME_LIMIT] = time_limit == NO_VAL ? "Partition_Limit" : "UNLIMITED";

    /* While a job is suspended, time_suspended is a timestamp instead of a duration. */
    int64_t suspended_seconds =
        state == JOB_SUSPENDED ? 0 : get_integer(reader, TABLE_SUSPENDED_TIME);
    int64_t start_seconds = parse_integer(get_cell(reader, reader->field_indices[SACCT_START])),
            end_seconds = parse_integer(get_cell(reader, reader->field_indices[SACCT_END]));
    if (suspended_seconds > 0 && start_seconds > 0 && end_seconds > start_seconds) {
        g_string_printf(reader->buffers[SACCT_RAW_ELAPSED], "%" PRId64,
                        MAX(end_seconds - start_seconds - suspended_seconds, 0));
        cells[SACCT_RAW_ELAPSED] = reader->buffers[SACCT_RAW_ELAPSED]->str;
    }
}

static bool read_row(JobTableReader *reader, Error *error)
{
    if (get_integer(reader, TABLE_DELETED))
        return true;
    SacctCells cells = {[SACCT_ID] = ""};
    for (SacctField field = 0; field < SACCT_FIELD_COUNT; field++)
        if (reader->field_indices[field] != NONE)
            cells[field] = get_cell(reader, reader->field_indices[field]);
    int64_t state = get_integer(reader, TABLE_STATE) & JOB_STATE_BASE;
    cells[SACCT_STATE] = state == JOB_NODE_FAIL   ? "NODE_FAIL"
                         : state == JOB_PREEMPTED ? "PREEMPTED"
                                                  : "";
    cells[SACCT_CONSTRAINTS] = get_cell(reader, reader->column_indices[TABLE_CONSTRAINTS]);
    int64_t array_job_id = get_integer(reader, TABLE_ARRAY_JOB_ID),
            task_id = get_integer(reader, TABLE_ARRAY_TASK_ID);
    if (array_job_id > 0 && task_id < NO_VAL &&
        reader->column_indices[TABLE_ARRAY_TASK_ID] != NONE) {
        g_string_printf(reader->buffers[SACCT_ID], "%" PRId64 "_%" PRId64, array_job_id, task_id);
        cells[SACCT_ID] = reader->buffers[SACCT_ID]->str;
    }
    convert_times(reader, cells, state);
    return convert_tres(reader, cells, SACCT_ALLOCATED_TRES, error) &&
           convert_tres(reader, cells, SACCT_REQUESTED_TRES, error) &&
           sacct_export_add_row(&reader->export, cells, reader->csv_reader->location, error);
}

static void find_cell_indices(JobTableReader *reader, const ColumnBindings *bindings)
{
    for (SacctField field = 0; field < SACCT_FIELD_COUNT; field++)
        reader->field_indices[field] = NONE;
    for (size_t i = 0; i < G_N_ELEMENTS(FIELD_MAPPINGS); i++)
        FOR_EACH (binding, *bindings)
            if (binding->column == FIELD_MAPPINGS[i].column)
                reader->field_indices[FIELD_MAPPINGS[i].field] = binding->cell_index;
    for (JobTableColumn column = 0; column < TABLE_COLUMN_COUNT; column++)
        reader->column_indices[column] =
            csv_reader_find_column(reader->csv_reader, TABLE_HEADERS[column], 0);
}

bool job_table_read_rows(const TraceInput *input, const ColumnBindings *bindings, Error *error)
{
    JobTableReader reader = {.csv_reader = input->csv_reader};
    sacct_export_init(&reader.export, input);
    reader.export.error_hint = "";
    find_cell_indices(&reader, bindings);
    for (SacctField field = 0; field < SACCT_FIELD_COUNT; field++)
        reader.buffers[field] = g_string_new(nullptr);

    bool ok = parse_gpu_tres_ids(&reader, error);
    while (ok && csv_trace_read_row(input, error))
        ok = read_row(&reader, error) ||
             (!reader.has_ambiguous_tres_ids && row_parser_skip_bad_row(input->parser, error));
    ok = ok && !input->lines->has_failed && sacct_export_build_jobs(&reader.export, error);

    for (SacctField field = 0; field < SACCT_FIELD_COUNT; field++)
        g_string_free(reader.buffers[field], true);
    ARRAY_FREE(reader.gpu_tres_ids);
    sacct_export_clear(&reader.export);
    return ok;
}
