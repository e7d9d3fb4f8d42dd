#include "policies/slurm/parser/sacctmgr_table.h"

#include "policies/slurm/parser/record.h"
#include "policies/slurm/parser/record_map.h"
#include "policies/slurm/parser/token_list.h"
#include "sim/util/pattern.h"

constexpr char RULER_CHARACTERS[] = "-=+:\" \r" TABLE_SEPARATORS;
constexpr char SUMMARY_LABELS[] = "total totals subtotal grand sum average mean count";

typedef struct {
    const SacctmgrTableFormat *format;
    const SlurmFileReader *reader;
    FileLocation location; /* of the current line */
    RecordMap records;
    StringTable parsed_rows;      /* the joined cells of each row, to detect duplicates */
    StringTable reported_columns; /* the unknown columns */

    /* Set by the last header. */
    TableLayout layout;
    char **header;                 /* nullptr before the first header */
    int32_t name_index;            /* the index of the Name column */
    int32_t always_printed_index;  /* the index of the `always_printed_key` column, or NONE */
    bool has_always_printed_value; /* a row has had a value in that column */
} TableParser;

/* Headers */

/* Removes the spaces and underscores of a header such as "Grace Time". */
static void normalize_column_name(char *name)
{
    char *output = name;
    for (; *name; name++)
        if (*name != ' ' && *name != '_')
            *output++ = *name;
    *output = '\0';
}

/* An unknown column is not an error, because each Slurm release adds columns. */
static void report_unknown_column(TableParser *parser, const char *name)
{
    if (string_table_find(&parser->reported_columns, name) != NONE)
        return;
    string_table_intern(&parser->reported_columns, name);
    scenario_add_unmodelled_setting(parser->reader->diagnostics, parser->location,
                                    "Unknown %s table column '%.60s' is ignored.",
                                    parser->format->schema->name, name);
}

/* Returns whether `line` is a header: it has a Name column and a column of the schema. If so, sets
 * the header fields of `parser`. */
static bool parse_header(TableParser *parser, const char *line, const char *next_line)
{
    const SlurmSchema *schema = parser->format->schema;
    TableLayout layout = table_layout_detect(line, next_line);
    g_auto(GStrv) header = table_layout_split_line(layout, line);
    int32_t name_index = NONE;
    for (int32_t i = 0; header[i] && name_index == NONE; i++)
        if (token_list_contains("Name", header[i]))
            name_index = i;
    if (name_index == NONE)
        return false;

    int32_t always_printed_index = NONE;
    bool has_schema_key = false;
    for (int32_t i = 0; header[i]; i++) {
        normalize_column_name(header[i]);
        const SlurmKey *key = slurm_schema_find_key(schema, header[i]);
        has_schema_key |= key != nullptr;
        if (key && token_list_contains(key->names, parser->format->always_printed_key))
            always_printed_index = i;
    }
    if (!has_schema_key)
        return false;

    for (int32_t i = 0; header[i]; i++)
        if (i != name_index && *header[i] && !slurm_schema_has_key(schema, header[i]))
            report_unknown_column(parser, header[i]);
    g_strfreev(parser->header);
    parser->header = g_steal_pointer(&header);
    parser->layout = layout;
    parser->name_index = name_index;
    parser->always_printed_index = always_printed_index;
    parser->has_always_printed_value = false;
    return true;
}

/* Lines that are not records */

/* Returns "" if `index` is NONE or beyond the last cell. */
static const char *get_cell(char **cells, int32_t index)
{
    return index != NONE && index < (int32_t)g_strv_length(cells) ? cells[index] : "";
}

/* Returns the number of cells, excluding trailing empty cells. */
static guint count_used_cells(char **cells)
{
    guint cell_count = g_strv_length(cells);
    while (cell_count > 0 && !*cells[cell_count - 1])
        cell_count--;
    return cell_count;
}

/* A title, footer or shell prompt has a single cell that is not a valid name. In a fixed-width
 * table, any line without padding is a title unless it has several aligned cells. */
static bool is_title(const TableParser *parser, const char *line, char **cells)
{
    bool has_single_cell = count_used_cells(cells) == 1;
    if (parser->layout.ruler && !strstr(line, "  "))
        return has_single_cell || !table_layout_is_aligned(parser->layout, line);
    return has_single_cell && !pattern_matches("^[\\w.-]+$", cells[0], 0);
}

/* A record may also be named "total". It differs from a summary row in having the
 * `always_printed_key`; or, if no row has that key, in being lower case, as Slurm stores names. */
static bool is_summary_row(const TableParser *parser, char **cells)
{
    const char *label = get_cell(cells, parser->name_index);
    for (char **cell = cells; !*label && *cell; cell++)
        label = *cell;
    g_autofree char *first_word = g_strndup(label, strcspn(label, " :"));
    if (!token_list_contains(SUMMARY_LABELS, first_word) ||
        *get_cell(cells, parser->always_printed_index))
        return false;
    return parser->has_always_printed_value || !pattern_matches("^[a-z]+$", label, 0);
}

static bool is_duplicate_row(TableParser *parser, char **cells)
{
    g_autoptr(GString) row_key = g_string_new(nullptr);
    for (int32_t i = 0; parser->header[i] && cells[i]; i++)
        if (*cells[i])
            g_string_append_printf(row_key, "%s=%s\n", parser->header[i], cells[i]);
    int32_t old_count = parser->parsed_rows.strings.count;
    return string_table_intern(&parser->parsed_rows, row_key->str) < old_count;
}

/* Records */

/* Reverts a spreadsheet's number formats: "4.0" for an integer, and a decimal comma in UsageFactor,
 * which is the only fractional key. */
static void normalize_number(const char *column_name, char *cell)
{
    if (token_list_contains("UsageFactor", column_name))
        g_strdelimit(cell, ",", '.');
    char *fraction = cell + strspn(cell, "0123456789");
    if (fraction > cell && g_str_equal(fraction, ".0"))
        *fraction = '\0';
}

static bool add_record(TableParser *parser, char **cells)
{
    const SlurmSchema *schema = parser->format->schema;
    Error *error = parser->reader->error;
    const char *name = cells[parser->name_index];
    if (!*name)
        return set_input_error(error, parser->location, "the row has no Name");
    const ConfigNode *existing_record = record_map_find(&parser->records, name);
    if (existing_record && !parser->format->allows_repeated_names)
        return set_input_error(error, parser->location,
                               "%s '%s' was already defined at line %ld, with different values",
                               schema->name, name, existing_record->location.line);

    ConfigNode *record = record_map_add_unique(&parser->records, name, parser->location);
    for (int32_t i = 0; cells[i]; i++) {
        const char *column_name = parser->header[i];
        if (i == parser->name_index || !*cells[i] || !slurm_schema_has_key(schema, column_name))
            continue;
        normalize_number(column_name, cells[i]);
        if (!slurm_record_set(record, schema, column_name, cells[i], parser->location, error))
            return false;
    }
    parser->has_always_printed_value |= *get_cell(cells, parser->always_printed_index) != '\0';
    return true;
}

static bool parse_row(TableParser *parser, const char *line)
{
    Error *error = parser->reader->error;
    g_auto(GStrv) cells = table_layout_split_line(parser->layout, line);
    if (is_title(parser, line, cells) || is_summary_row(parser, cells))
        return true;
    if (!table_layout_validate_line(parser->layout, line, parser->location, error))
        return false;
    /* `sacctmgr -p` ends each line with a separator, which a row may omit. */
    guint cell_count = g_strv_length(cells), column_count = g_strv_length(parser->header);
    if (cell_count < count_used_cells(parser->header) || cell_count > column_count)
        return set_input_error(error, parser->location,
                               "the row has %u fields, but the header has %u", cell_count,
                               column_count);
    return is_duplicate_row(parser, cells) || add_record(parser, cells);
}

bool sacctmgr_table_parse(const SlurmFileReader *reader, const char *text, FileLocation location,
                          const SacctmgrTableFormat *format, ConfigNode *records)
{
    TableParser parser = {format, reader, location, .records = record_map_make(records)};
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    bool ok = true;
    for (char **line = lines; ok && *line; line++) {
        parser.location.line++;
        bool is_comment = (*line)[strspn(*line, " \t")] == '#';
        bool is_blank_or_ruler = !(*line)[strspn(*line, RULER_CHARACTERS)];
        if (!is_comment && !is_blank_or_ruler && !parse_header(&parser, line[0], line[1]) &&
            parser.header)
            ok = parse_row(&parser, *line);
    }
    if (ok && !parser.header)
        ok = set_input_error(reader->error, location,
                             "the table has no header with Name and another %s key, such as %s",
                             format->schema->name, format->always_printed_key);
    record_map_clear(&parser.records);
    string_table_clear(&parser.parsed_rows);
    string_table_clear(&parser.reported_columns);
    g_strfreev(parser.header);
    return ok;
}
