#include "sim/trace/reader/csv_reader.h"

#include "sim/util/pattern.h"

constexpr int MAX_TITLE_LINES = 1000;

static const char SEPARATORS[] = {',', ';', '\t', '|', WHITESPACE_SEPARATOR};

bool csv_reader_open(CsvReader *reader, const char *path, FileLocation referenced_at, Error *error)
{
    *reader = (CsvReader){.unquoted_cells = g_string_new(nullptr)};
    csv_init(&reader->parser, CSV_STRICT | CSV_STRICT_FINI);
    return line_reader_open(&reader->lines, path, referenced_at, error);
}

void csv_reader_close(CsvReader *reader)
{
    line_reader_close(&reader->lines);
    csv_free(&reader->parser);
    g_string_free(reader->unquoted_cells, true);
    g_strfreev(reader->header);
    ARRAY_FREE(reader->cells);
}

/* Called twice per cell. The first comparison is false for every printable character. */
static bool is_blank(char character)
{
    return G_UNLIKELY((unsigned char)character <= ' ') && (character == ' ' || character == '\t');
}

static inline char *trim_cell(char *start, char *end)
{
    while (start < end && is_blank(*start))
        start++;
    while (end > start && is_blank(end[-1]))
        end--;
    *end = '\0';
    return start;
}

/* Control characters count as whitespace. `text` must be NUL-terminated. */
static void split_at_whitespace(CsvReader *reader, char *text, size_t length)
{
    ARRAY_RESERVE(reader->cells, (int32_t)length / 2 + 1);
    char **cell = reader->cells.data;
    unsigned char *cursor = (unsigned char *)text, *end = cursor + length;
    for (; cursor < end; cursor++) {
        if (*cursor <= ' ')
            continue;
        *cell++ = (char *)cursor;
        do
            cursor++;
        while (*cursor > ' ');
        *cursor = '\0';
    }
    reader->cells.count = (int32_t)(cell - reader->cells.data);
}

static void split_at_separator(CsvReader *reader, char *text, size_t length, char separator)
{
    ARRAY_RESERVE(reader->cells, (int32_t)length + 1);
    char **cell = reader->cells.data, *start = text, *end = text + length;
    for (char *cell_end; (cell_end = memchr(start, separator, end - start)); start = cell_end + 1)
        *cell++ = trim_cell(start, cell_end);
    *cell++ = trim_cell(start, end);
    reader->cells.count = (int32_t)(cell - reader->cells.data);
}

static void append_unquoted_cell(void *text, size_t length, void *context)
{
    CsvReader *reader = context;
    g_string_append_len(reader->unquoted_cells, text, (gssize)length);
    g_string_append_c(reader->unquoted_cells, '\0');
}

static void mark_row_complete(int, void *context)
{
    ((CsvReader *)context)->is_row_complete = true;
}

static int is_line_feed(unsigned char character)
{
    return character == '\n';
}

static bool feed_csv_parser(CsvReader *reader, const char *text, size_t length)
{
    return csv_parse(&reader->parser, text, length, append_unquoted_cell, mark_row_complete,
                     reader) == length;
}

/* Parses a row with libcsv. A quoted cell may contain line breaks, so the row may span up to
 * `max_line_count` lines. Returns false if the quotes are unbalanced. */
static bool split_quoted_row(CsvReader *reader, int max_line_count, Error *error)
{
    LineReader *lines = &reader->lines;
    g_string_truncate(reader->unquoted_cells, 0);
    csv_set_delim(&reader->parser, reader->separator);
    csv_set_term_func(&reader->parser, is_line_feed);
    reader->is_row_complete = false;
    size_t row_length = 0;
    while (feed_csv_parser(reader, lines->text, lines->length) &&
           feed_csv_parser(reader, "\n", 1) && !reader->is_row_complete) {
        row_length += lines->length;
        if (--max_line_count == 0 || row_length > MAX_LINE_BYTES ||
            !line_reader_read_line(lines, error))
            break;
    }
    if (!reader->is_row_complete) {
        csv_free(&reader->parser);
        csv_init(&reader->parser, csv_get_opts(&reader->parser));
        return false;
    }
    split_at_separator(reader, reader->unquoted_cells->str, reader->unquoted_cells->len - 1, '\0');
    return true;
}

/* A quote in the middle of an unquoted cell, as in `5" disk`, is an ordinary character. */
static bool has_quoted_cell(const char *text, size_t length, char separator)
{
    for (const char *quote = memchr(text, '"', length); quote; quote = strchr(quote + 1, '"')) {
        const char *cell = quote;
        while (cell > text && cell[-1] != separator && is_blank(cell[-1]))
            cell--;
        if (cell == text || cell[-1] == separator)
            return true;
    }
    return false;
}

/* Splits `text`, which is the current line or a copy of it, into `reader->cells`. libcsv copies
 * every byte, so it is used only for lines that have a quoted cell. */
static bool split_row(CsvReader *reader, char *text, int max_line_count, Error *error)
{
    size_t length = reader->lines.length;
    reader->location = reader->lines.location;
    reader->cells.count = 0;
    if (reader->separator == WHITESPACE_SEPARATOR)
        split_at_whitespace(reader, text, length);
    else if (has_quoted_cell(text, length, reader->separator))
        return split_quoted_row(reader, max_line_count, error);
    else
        split_at_separator(reader, text, length, reader->separator);
    return true;
}

/* Returns the number of cells, excluding trailing empty ones. */
static int32_t count_used_cells(const CsvReader *reader)
{
    int32_t cell_count = reader->cells.count;
    while (cell_count > 0 && !*reader->cells.data[cell_count - 1])
        cell_count--;
    return cell_count;
}

static void store_header(CsvReader *reader, bool uses_column_numbers)
{
    g_strfreev(reader->header);
    reader->column_count = count_used_cells(reader);
    reader->header = g_new0(char *, reader->column_count + 1);
    for (int32_t i = 0; i < reader->column_count; i++)
        reader->header[i] =
            uses_column_numbers ? g_strdup_printf("%d", i + 1) : g_strdup(reader->cells.data[i]);
}

static LineRole classify_line(CsvReader *reader, HeaderDetector detect_header, void *context,
                              Error *error)
{
    for (size_t i = 0; i < sizeof SEPARATORS; i++) {
        g_autofree char *line_copy = g_strdup(reader->lines.text);
        reader->separator = SEPARATORS[i];
        if (!split_row(reader, line_copy, 1, error))
            continue;
        store_header(reader, false);
        LineRole role = detect_header(reader, context);
        if (role == LINE_IS_ROW)
            store_header(reader, true);
        if (role != LINE_IS_TITLE)
            return role;
    }
    return LINE_IS_TITLE;
}

bool csv_reader_find_header(CsvReader *reader, HeaderDetector detect_header, void *context,
                            Error *error)
{
    LineRole role = LINE_IS_TITLE;
    for (size_t title_size = 0; role == LINE_IS_TITLE; title_size += reader->lines.length) {
        if (reader->lines.location.line > MAX_TITLE_LINES || title_size > MAX_LINE_BYTES ||
            !line_reader_read_line(&reader->lines, error))
            break;
        role = classify_line(reader, detect_header, context, error);
    }
    reader->cells.count = 0;
    reader->has_pending_row = role == LINE_IS_ROW;
    return role != LINE_IS_TITLE;
}

int32_t csv_reader_find_column(const CsvReader *reader, const char *name, int32_t start_index)
{
    for (int32_t column = start_index; column < reader->column_count; column++)
        if (is_same_column_name(reader->header[column], name))
            return column;
    return NONE;
}

/* A line that starts with '#' and a blank is always a comment, even if it has the cell count of a
 * row or an unbalanced quote. */
static bool is_explicit_comment(const char *line)
{
    return line[0] == '#' && is_blank(line[1]);
}

/* A job id may start with '#', so any other '#' line is a comment only if its cell count is
 * invalid. SWF comments start with ';'. */
static bool is_comment(const CsvReader *reader, bool has_valid_cell_count)
{
    char first_character = reader->cells.data[0][0];
    return (first_character == '#' && !has_valid_cell_count) ||
           (first_character == ';' && reader->separator == WHITESPACE_SEPARATOR);
}

/* Concatenated files repeat the header. */
static bool is_repeated_header(const CsvReader *reader)
{
    for (int32_t i = 0; i < reader->column_count; i++)
        if (!is_same_column_name(reader->cells.data[i], reader->header[i]))
            return false;
    return !g_ascii_isdigit(*reader->header[0]);
}

bool csv_reader_is_header_row(const CsvReader *reader)
{
    constexpr int MIN_MATCH_COUNT = 3;
    int match_count = 0;
    FOR_EACH (cell, reader->cells)
        match_count += g_ascii_isalpha(**cell) && csv_reader_find_column(reader, *cell, 0) != NONE;
    return match_count >= MIN_MATCH_COUNT;
}

/* Returns the lines of the current row without its quotes. Separators in single-line cells are
 * replaced, so that each of those cells remains one cell. */
static GStrv get_unquoted_lines(const CsvReader *reader)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    FOR_EACH (cell, reader->cells) {
        size_t start_offset = text->len;
        g_string_append(text, *cell);
        if (!strchr(*cell, '\n'))
            g_strdelimit(text->str + start_offset, (char[]){reader->separator, '\0'}, '.');
        g_string_append_c(text, reader->separator);
    }
    return g_strsplit(g_string_truncate(text, text->len - 1)->str, "\n", -1);
}

/* Returns the trimmed cells of `line`, or nullptr if it has fewer cells than the header. */
static GStrv split_unquoted_line(const CsvReader *reader, const char *line)
{
    g_auto(GStrv) cells = g_strsplit(line, (char[]){reader->separator, '\0'}, -1);
    for (char **cell = cells; *cell; cell++)
        g_strstrip(*cell);
    return (int32_t)g_strv_length(cells) >= reader->column_count ? g_steal_pointer(&cells)
                                                                 : nullptr;
}

/* Returns whether `cells` is a row with the column types of `reference_cells`: several columns are
 * numeric in both, and no number corresponds to free text. A number may correspond to a single
 * word, such as an id or a null marker. */
static bool matches_column_types(const CsvReader *reader, GStrv cells, GStrv reference_cells)
{
    for (char **extra_cell = cells + reader->column_count; *extra_cell; extra_cell++)
        if (**extra_cell)
            return false;
    int numeric_count = 0;
    for (int32_t column = 0; column < reader->column_count; column++) {
        const char *cell = cells[column], *reference_cell = reference_cells[column];
        if (!g_ascii_isdigit(*reference_cell))
            continue;
        if (g_ascii_isdigit(*cell))
            numeric_count++;
        else if (!strchr(reader->cells.data[column], '\n') &&
                 pattern_matches("^\\d[-+\\d.:/ TZ]*$", reference_cell, 0) &&
                 pattern_matches("[ =:[({]", cell, 0))
            return false;
    }
    return numeric_count >= MIN(reader->column_count - 1, 2);
}

/* Two stray quotes in one column are valid CSV: one cell that contains the rows between them.
 * Returns whether, without the quotes, the first line and a later line are both rows. */
static bool has_rows_in_cell(const CsvReader *reader)
{
    g_auto(GStrv) lines = get_unquoted_lines(reader);
    g_auto(GStrv) first_cells = split_unquoted_line(reader, lines[0]);
    for (char **line = lines + 1; first_cells && *line; line++) {
        g_auto(GStrv) cells = split_unquoted_line(reader, *line);
        if (cells && matches_column_types(reader, cells, first_cells))
            return true;
    }
    return false;
}

/* Skipping a multi-line row could discard valid rows, so the error is not recoverable. */
static bool reject_multiline_row(CsvReader *reader, Error *error)
{
    reader->lines.has_failed = true;
    reader->is_error_recoverable = false;
    return set_input_error(error, reader->location,
                           "a quote (\") opens a cell that includes the rows up to line %ld; "
                           "remove the quote, or close it",
                           reader->lines.location.line);
}

bool csv_reader_read_row(CsvReader *reader, Error *error)
{
    LineReader *lines = &reader->lines;
    reader->follows_header = false;
    while (reader->has_pending_row || line_reader_read_line(lines, error)) {
        reader->has_pending_row = false;
        if (is_explicit_comment(lines->text))
            continue;
        if (!split_row(reader, lines->text, MAX_LINE_BYTES, error)) {
            reader->is_error_recoverable =
                !lines->has_failed && lines->location.line == reader->location.line;
            if (!lines->has_failed)
                set_input_error(error, reader->location,
                                "a quote (\") is unterminated or inside an unquoted cell");
            lines->has_failed = true;
            return false;
        }
        int32_t used_cell_count = count_used_cells(reader);
        bool has_valid_cell_count =
            used_cell_count <= reader->column_count && reader->cells.count >= reader->column_count;
        if (lines->location.line > reader->location.line &&
            (!has_valid_cell_count || has_rows_in_cell(reader)))
            return reject_multiline_row(reader, error);
        if (used_cell_count == 0 || is_comment(reader, has_valid_cell_count))
            continue;
        if (has_valid_cell_count && is_repeated_header(reader)) {
            reader->follows_header = true;
            continue;
        }
        lines->has_failed = reader->is_error_recoverable = !has_valid_cell_count;
        return has_valid_cell_count ||
               set_input_error(error, reader->location, "expected %d cells in the row, found %d",
                               reader->column_count, reader->cells.count);
    }
    return false;
}
