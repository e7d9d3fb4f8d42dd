#include "sim/trace/formats/sacct/columns.h"

#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

/* If the whole cell is quoted, replaces its quotes with spaces and returns the text after it.
 * Otherwise returns nullptr. */
static char *unquote_cell(char *cell, const char *delimiter)
{
    char *closing_quote = cell;
    while ((closing_quote = strchr(closing_quote + 1, '"')) && closing_quote[1] == '"')
        closing_quote++;
    if (!closing_quote || (closing_quote[1] && !g_str_has_prefix(closing_quote + 1, delimiter)))
        return nullptr;
    *cell = *closing_quote = ' ';
    return closing_quote + 1;
}

void sacct_split_line(char *text, const char *delimiter, SacctTokens *tokens)
{
    size_t delimiter_length = strlen(delimiter);
    tokens->count = 0;
    for (char *end = text; end; text = end ? end + delimiter_length : nullptr) {
        char *after_quote = *text == '"' ? unquote_cell(text, delimiter) : nullptr;
        end = strstr(after_quote ? after_quote : text, delimiter);
        if (end)
            *end = '\0';
        ARRAY_PUSH(*tokens, *text ? g_strstrip(text) : text);
    }
}

/* The delimiter is the text between the first two names, excluding quotes and spaces. */
static bool find_delimiter(const char *line, SacctColumns *columns)
{
    line += strspn(line, " \"");
    line += strspn(line, NAME_CHARACTERS);
    size_t length = 0;
    for (; *line && !strchr(NAME_CHARACTERS, *line); line++) {
        if (length + 1 == sizeof columns->delimiter)
            return false;
        if (!strchr(" \"", *line))
            columns->delimiter[length++] = *line;
    }
    return true;
}

static bool map_header_names(const SacctTokens *names, SacctColumns *columns)
{
    int known_field_count = 0;
    FOR_EACH (name, *names) {
        if (!**name && !*columns->delimiter)
            continue;
        /* `duration` and `gpus` identify the native format, which shares other column names with
         * sacct. */
        if ((*name)[strspn(*name, NAME_CHARACTERS)] || columns->count == MAX_SACCT_COLUMNS ||
            g_ascii_strcasecmp(*name, "duration") == 0 || g_ascii_strcasecmp(*name, "gpus") == 0)
            return false;
        SacctField field = sacct_find_field(*name);
        known_field_count += field != SACCT_IGNORED;
        bool is_repeated = field < SACCT_OTHER_TEXT && sacct_has_field(columns, field);
        columns->fields[columns->count++] = is_repeated ? SACCT_IGNORED : field;
    }
    return known_field_count >= 3 &&
           (sacct_has_field(columns, SACCT_ID) || sacct_has_field(columns, SACCT_RAW_ID) ||
            sacct_has_field(columns, SACCT_ALLOCATED_TRES) ||
            sacct_has_field(columns, SACCT_REQUESTED_TRES));
}

bool sacct_parse_header(const char *line, SacctColumns *columns)
{
    *columns = (SacctColumns){};
    if (!find_delimiter(line, columns))
        return false;
    g_autofree char *line_copy = g_strdup(line);
    SacctTokens names = {};
    sacct_split_line(line_copy, *columns->delimiter ? columns->delimiter : " ", &names);
    bool is_header = map_header_names(&names, columns);
    ARRAY_FREE(names);
    return is_header;
}

bool sacct_parse_column_widths(const char *line, SacctColumns *columns)
{
    const char *cursor = line;
    for (int32_t i = 0; i < columns->count; i++) {
        cursor += strspn(cursor, " ");
        if (*cursor != '-')
            return false;
        cursor += strspn(cursor, "-");
        columns->end_offsets[i] = (int32_t)(cursor - line);
    }
    return cursor[strspn(cursor, " ")] == '\0';
}
