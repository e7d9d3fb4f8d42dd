#include "sim/trace/formats/json_trace.h"

#include "sim/trace/formats/column_mapping.h"
#include "sim/trace/reader/column_name.h"
#include "sim/trace/reader/json_reader.h"
#include "sim/util/pattern.h"

typedef struct {
    const TraceInput *input;
    /* The distinct key paths so far, such as "gpus" or "resources.gpus". */
    StringTable key_paths;
    ARRAY(ColumnSet) columns_by_key; /* indexed like `key_paths` */
    ColumnSet present_columns;       /* the union of `columns_by_key` */
    GString *key_path;               /* of the current value */
    GString *cells[COLUMN_COUNT];
} JsonTraceReader;

/* Returns the columns that are read from the current key path. */
static ColumnSet find_key_columns(JsonTraceReader *reader, const json_t *value)
{
    /* Bounds the memory for objects whose keys are data, such as host names. */
    constexpr int MAX_CACHED_KEY_COUNT = 10000;
    const char *key_path = reader->key_path->str;
    int32_t key_index = string_table_find(&reader->key_paths, key_path);
    if (key_index != NONE)
        return reader->columns_by_key.data[key_index];

    ColumnSet columns = 0;
    for (TraceColumn column = 0; column < COLUMN_COUNT; column++) {
        const char *header = get_column_header(reader->input->overrides, NATIVE_FORMAT, column);
        if (header && is_same_column_name(header, key_path))
            columns |= COLUMN_BIT(column);
    }
    reader->present_columns |= columns;
    if (!columns && !json_is_object(value))
        append_ignored_header(reader->input->ignored_columns, key_path);
    if (reader->key_paths.strings.count < MAX_CACHED_KEY_COUNT) {
        string_table_intern(&reader->key_paths, key_path);
        ARRAY_PUSH(reader->columns_by_key, columns);
    }
    return columns;
}

/* Sets `cell` to the text that `value`, a scalar, would have in a CSV file. */
static void format_scalar(GString *cell, const json_t *value, bool uses_decimal_comma)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE] = "";
    if (json_is_integer(value))
        g_snprintf(digits, sizeof digits, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        g_strdelimit(g_ascii_formatd(digits, sizeof digits, "%.15g", json_real_value(value)), ".",
                     uses_decimal_comma ? ',' : '.');
    g_string_assign(cell, json_is_string(value)  ? json_string_value(value)
                          : json_is_true(value)  ? "true"
                          : json_is_false(value) ? "false"
                                                 : digits);
    g_string_truncate(cell, strlen(g_strstrip(cell->str)));
}

static bool set_cell(JsonTraceReader *reader, TraceColumn column, const json_t *value, Error *error)
{
    TraceRow *row = &reader->input->parser->row;
    if (json_is_object(value) || json_is_array(value))
        return set_input_error(error, row->location,
                               "'%s' must be a single value; each JSON object must be one job",
                               reader->key_path->str);
    if (row_has_cell(row, column))
        return set_input_error(error, row->location, "duplicate key '%s'", reader->key_path->str);
    format_scalar(reader->cells[column], value, row->has_decimal_comma);
    row_set_cell(row, column, reader->cells[column]->str);
    return true;
}

/* `reader->key_path` is the path of `object`, with a trailing dot, or empty for the job itself. */
static bool set_cells(JsonTraceReader *reader, const json_t *object, Error *error)
{
    size_t parent_path_length = reader->key_path->len;
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)object, key, value)
    {
        g_string_append(g_string_truncate(reader->key_path, parent_path_length), key);
        ColumnSet columns = find_key_columns(reader, value);
        for (; columns; columns &= columns - 1)
            if (!set_cell(reader, __builtin_ctzll(columns), value, error))
                return false;
        g_string_append_c(reader->key_path, '.');
        if (json_is_object(value) && !set_cells(reader, value, error))
            return false;
    }
    return true;
}

/* Fails if `column` is required, but no object so far has its key. */
static bool require_key(const JsonTraceReader *reader, TraceColumn column, Error *error)
{
    const TraceInput *input = reader->input;
    const char *header = get_column_header(input->overrides, NATIVE_FORMAT, column);
    return !header || reader->present_columns & COLUMN_BIT(column) ||
           !is_column_required(input->overrides, NATIVE_FORMAT, column) ||
           set_missing_column_error(error, (FileLocation){input->lines->location.file, 0},
                                    "no JSON object has the key", header, column);
}

static bool read_job(const json_t *job, FileLocation location, void *context, Error *error)
{
    JsonTraceReader *reader = context;
    RowParser *parser = reader->input->parser;
    row_begin(&parser->row, location);
    g_string_truncate(reader->key_path, 0);
    if (!set_cells(reader, job, error))
        return row_parser_skip_bad_row(parser, error);
    if (row_parser_finish_row(parser, error))
        return true;
    /* If the key is absent, its error replaces "the job has no submit time". */
    require_key(reader, COLUMN_SUBMIT, error);
    return false;
}

bool json_trace_detect(const char *prefix)
{
    /* Leading comment lines are matched so that they are reported as invalid JSON. */
    return pattern_matches(
        "\\A\\s*((//|#|```).*\\s++){0,20}(\\[\\s*)?\\{\\s*\"|\\A\\s*\\[\\s*]\\s*\\z", prefix, 0);
}

bool json_trace_read(const TraceInput *input, Error *error)
{
    JsonTraceReader reader = {.input = input, .key_path = g_string_new(nullptr)};
    for (TraceColumn column = 0; column < COLUMN_COUNT; column++)
        reader.cells[column] = g_string_new(nullptr);
    bool ok = json_read_items(input->lines, "jobs", read_job, &reader, error);
    for (TraceColumn column = 0; column < COLUMN_COUNT; column++) {
        ok = ok && (reader.key_paths.strings.count == 0 || require_key(&reader, column, error));
        g_string_free(reader.cells[column], true);
    }
    g_string_free(reader.key_path, true);
    string_table_clear(&reader.key_paths);
    ARRAY_FREE(reader.columns_by_key);
    return ok;
}
