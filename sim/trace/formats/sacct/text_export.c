#include "sim/trace/formats/sacct/text_export.h"

#include "sim/trace/formats/sacct/field_aligner.h"
#include "sim/trace/formats/sacct/infer_columns.h"
#include "sim/util/pattern.h"

constexpr int MAX_TITLE_LINES = 50;

typedef struct {
    SacctExport *export;
    LineReader *lines;
    SacctColumns columns;
    char *header; /* nullptr if the file has no header */
    GString *row;
    FileLocation location; /* where `row` starts */
    SacctTokens tokens;
} SacctTextReader;

static bool has_header(const char *prefix, SacctColumns *columns)
{
    bool is_found = false;
    for (int i = 0; *prefix && i < MAX_TITLE_LINES && !is_found; i++) {
        g_autofree char *line = g_strndup(prefix, strcspn(prefix, "\r\n"));
        is_found = sacct_parse_header(line, columns);
        prefix += strlen(line);
        prefix += strspn(prefix, "\r\n");
    }
    return is_found;
}

bool sacct_detect_text(const char *prefix)
{
    SacctColumns columns;
    /* A first row with a job id and a TRES list is detected even if its columns cannot be inferred,
     * so that the error message suggests `fields`. */
    return has_header(prefix, &columns) || sacct_infer_columns(prefix, &columns) ||
           pattern_matches("\\A\\d[\\w.+]*\\|[^\r\n]*\\bcpu=\\d", prefix, 0);
}

static bool read_header(SacctTextReader *reader, Error *error)
{
    LineReader *lines = reader->lines;
    while (!reader->header && line_reader_read_line(lines, error))
        if (sacct_parse_header(lines->text, &reader->columns))
            reader->header = g_strdup(lines->text);
    if (*reader->columns.delimiter || (line_reader_read_line(lines, error) &&
                                       sacct_parse_column_widths(lines->text, &reader->columns)))
        return !lines->has_failed;
    return !lines->has_failed &&
           set_input_error(error, lines->location,
                           "the fixed-width header is not followed by the line of dashes that "
                           "specifies the column widths; export with: " SACCT_COMMAND);
}

/* Parses the columns from the `fields` setting, which has the syntax of sacct -o, and the delimiter
 * from the first line of the file. */
static bool parse_specified_fields(SacctTextReader *reader, const char *prefix, Error *error)
{
    const TraceInput *input = reader->export->log.input;
    if (!sacct_parse_header(input->sacct_fields, &reader->columns))
        return set_input_error(
            error, input->referenced_at,
            "fields must be the field list of sacct -o, such as JobID,User,Submit,...");
    g_autofree char *line = g_strndup(prefix, strcspn(prefix, "\r\n"));
    const char *delimiter = strpbrk(line, "|;\t");
    if (!delimiter)
        return set_input_error(
            error, input->referenced_at,
            "with `fields`, the first line of the file must be a row of sacct -n -P output");
    memset(reader->columns.delimiter, 0, sizeof reader->columns.delimiter);
    memcpy(reader->columns.delimiter, delimiter,
           delimiter[0] == '|' && delimiter[1] == '#' ? 2 : 1);
    return true;
}

static void add_inferred_columns_assumption(const SacctTextReader *reader)
{
    g_autoptr(GString) column_list = g_string_new(nullptr);
    for (int32_t i = 0; i < reader->columns.count; i++)
        if (sacct_get_field_name(reader->columns.fields[i]))
            g_string_append_printf(column_list, "%s%d is %s", column_list->len ? ", " : "", i + 1,
                                   sacct_get_field_name(reader->columns.fields[i]));
    trace_input_add_assumption(reader->export->log.input,
                               "The export has no header, so columns were inferred: %s. To read "
                               "other fields, such as Account, set `fields` to the sacct -o list.",
                               column_list->str);
}

static bool determine_columns(SacctTextReader *reader, const char *prefix, Error *error)
{
    if (has_header(prefix, &reader->columns))
        return read_header(reader, error);
    if (reader->export->log.input->sacct_fields)
        return parse_specified_fields(reader, prefix, error);
    if (!sacct_infer_columns(prefix, &reader->columns))
        return set_input_error(error, reader->lines->location,
                               "no sacct header found; set `fields` to the sacct -o list, or "
                               "export with: " SACCT_COMMAND);
    add_inferred_columns_assumption(reader);
    return true;
}

static bool check_required_fields(const SacctTextReader *reader, Error *error)
{
    bool has_field[SACCT_FIELD_COUNT] = {};
    for (int32_t i = 0; i < reader->columns.count; i++)
        has_field[reader->columns.fields[i]] = true;
    const struct {
        bool is_present;
        const char *name;
    } requirements[] = {
        {has_field[SACCT_ID] || has_field[SACCT_RAW_ID] || has_field[SACCT_USER] ||
             has_field[SACCT_PARTITION] || has_field[SACCT_TIME_LIMIT] ||
             has_field[SACCT_REQUESTED_TRES],
         "JobID"},
        {has_field[SACCT_SUBMIT] || has_field[SACCT_START], "Submit"},
        {has_field[SACCT_ELAPSED] || has_field[SACCT_RAW_ELAPSED] ||
             (has_field[SACCT_START] && has_field[SACCT_END]),
         "Elapsed"},
        {has_field[SACCT_ALLOCATED_TRES] || has_field[SACCT_REQUESTED_TRES] ||
             has_field[SACCT_ALLOCATED_GRES] || has_field[SACCT_REQUESTED_GRES],
         "AllocTRES"},
    };
    g_autoptr(GString) missing_fields = g_string_new(nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(requirements); i++)
        if (!requirements[i].is_present)
            g_string_append_printf(missing_fields, "%s%s", missing_fields->len ? ", " : "",
                                   requirements[i].name);
    if (missing_fields->len)
        return set_input_error(error, reader->lines->location,
                               "the sacct output is missing %s; export with: " SACCT_COMMAND,
                               missing_fields->str);
    if (!has_field[SACCT_SUBMIT])
        trace_input_add_assumption(reader->export->log.input,
                                   "The export has no Submit field, so jobs are submitted at their "
                                   "recorded start; add Submit to the sacct -o list.");
    return true;
}

static void split_fixed_width_row(SacctTextReader *reader)
{
    /* Pad the row to its full width. Each column is followed by one space. */
    g_string_append_printf(reader->row, "%*s",
                           reader->columns.end_offsets[reader->columns.count - 1] + 1, "");
    reader->tokens.count = 0;
    for (int32_t i = 0, offset = 0; i < reader->columns.count;
         offset = reader->columns.end_offsets[i++] + 1) {
        reader->row->str[reader->columns.end_offsets[i]] = '\0';
        ARRAY_PUSH(reader->tokens, g_strstrip(reader->row->str + offset));
    }
}

/* sacct marks a truncated value with a trailing '+'. A truncated State is still identifiable, and
 * truncated free text is dropped; any other truncation is an error. */
static bool check_truncation(const SacctTextReader *reader, SacctCells cells, Error *error)
{
    const char *id = cells[SACCT_ID] ? cells[SACCT_ID] : cells[SACCT_RAW_ID];
    if (id && strchr(id, '.'))
        return true;
    for (SacctField field = 0; field < SACCT_FIELD_COUNT; field++) {
        if (!cells[field] || !g_str_has_suffix(cells[field], "+") || field == SACCT_STATE)
            continue;
        if (field < SACCT_CONSTRAINTS)
            return set_input_error(
                error, reader->location,
                "%s is truncated to its column width; export with: " SACCT_COMMAND,
                sacct_get_field_name(field));
        cells[field] = nullptr;
    }
    return true;
}

static int32_t count_tokens(const char *line, const char *delimiter)
{
    int32_t token_count = 1;
    for (; (line = strstr(line, delimiter)); line += strlen(delimiter))
        token_count++;
    return token_count;
}

/* Joins the current line with its continuation lines, which arise when free text contains line
 * breaks. Returns true if it has read a further line that is not part of the row. */
static bool join_row_lines(SacctTextReader *reader, Error *error)
{
    const SacctColumns *columns = &reader->columns;
    LineReader *lines = reader->lines;
    g_string_assign(reader->row, lines->text);
    reader->location = lines->location;
    int32_t token_count =
        *columns->delimiter ? count_tokens(lines->text, columns->delimiter) : columns->count;
    while (line_reader_read_line(lines, error)) {
        int32_t line_token_count = token_count < columns->count
                                       ? count_tokens(lines->text, columns->delimiter)
                                       : columns->count;
        if (line_token_count >= columns->count || reader->row->len > MAX_LINE_BYTES)
            return true;
        g_string_append_c(reader->row, ' ');
        g_string_append(reader->row, lines->text);
        token_count += line_token_count - 1;
    }
    return false;
}

/* Whether `line` is blank, a line of dashes, a comment, a header repeated by concatenation, or the
 * continuation of a complete row. */
static bool is_ignorable_line(const SacctTextReader *reader, const char *line)
{
    const SacctColumns *columns = &reader->columns;
    const char *cursor = line;
    while (*cursor && (strchr(" \t-\"", *cursor) || strchr(columns->delimiter, *cursor)))
        cursor++;
    if (!*cursor || *line == '#' || (reader->header && g_str_equal(line, reader->header)))
        return true;
    /* After a line break in the last column, the row is already complete and the next line belongs
     * to no job. */
    size_t id_length = strspn(line, G_CSET_DIGITS);
    bool starts_with_id =
        id_length > 0 && line[id_length] &&
        (strchr("._+", line[id_length]) || line[id_length] == *columns->delimiter);
    return *columns->delimiter && sacct_is_free_text(columns->fields[columns->count - 1]) &&
           reader->location.line > 0 && count_tokens(line, columns->delimiter) < columns->count &&
           (columns->fields[0] <= SACCT_RAW_ID ? !starts_with_id
                                               : !strstr(line, columns->delimiter));
}

static bool read_row(SacctTextReader *reader, Error *error)
{
    bool is_delimited = *reader->columns.delimiter;
    if (is_delimited)
        sacct_split_line(reader->row->str, reader->columns.delimiter, &reader->tokens);
    else
        split_fixed_width_row(reader);
    /* sacct -p ends each row with a delimiter. Without a header, no column accounts for the
     * resulting empty token. */
    if (!reader->header && reader->tokens.count == reader->columns.count + 1 &&
        !*reader->tokens.data[reader->columns.count] && reader->export->log.input->sacct_fields)
        reader->tokens.count--;
    SacctCells cells = {};
    return sacct_align_fields(&reader->columns, &reader->tokens, cells, reader->location, error) &&
           (is_delimited || check_truncation(reader, cells, error)) &&
           sacct_export_add_row(reader->export, cells, reader->location, error);
}

static bool read_rows(SacctTextReader *reader, Error *error)
{
    for (bool has_line = line_reader_read_line(reader->lines, error); has_line;) {
        if (is_ignorable_line(reader, reader->lines->text)) {
            has_line = line_reader_read_line(reader->lines, error);
            continue;
        }
        has_line = join_row_lines(reader, error);
        if (reader->lines->has_failed ||
            (!read_row(reader, error) &&
             !row_parser_skip_bad_row(reader->export->log.input->parser, error)))
            return false;
    }
    return !reader->lines->has_failed;
}

bool sacct_read_text(SacctExport *export, Error *error)
{
    SacctTextReader reader = {
        .export = export, .lines = export->log.input->lines, .row = g_string_new(nullptr)};
    bool ok = determine_columns(&reader, export->log.input->prefix, error) &&
              check_required_fields(&reader, error) && read_rows(&reader, error);
    g_free(reader.header);
    g_string_free(reader.row, TRUE);
    ARRAY_FREE(reader.tokens);
    return ok;
}
