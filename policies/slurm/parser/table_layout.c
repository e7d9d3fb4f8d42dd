#include "policies/slurm/parser/table_layout.h"

#include "sim/util/pattern.h"

#include <csv.h>
#include <string.h>

TableLayout table_layout_detect(const char *header_line, const char *next_line)
{
    const char *separator = strpbrk(header_line, TABLE_SEPARATORS);
    if (!separator && next_line && *next_line == '-' &&
        pattern_matches("^-+( +-+)+\\s*$", next_line, 0))
        return (TableLayout){.ruler = next_line};
    return (TableLayout){.separator = separator ? *separator : '|'};
}

static void append_cell(void *text, size_t length, void *cells)
{
    g_autofree char *cell = g_strndup(length ? text : "", length);
    g_strv_builder_add(cells, g_strstrip(cell));
}

static void split_fixed_width_line(const char *ruler, const char *line, GStrvBuilder *cells)
{
    size_t line_length = strlen(line);
    for (size_t offset = 0; ruler[offset]; offset += strcspn(ruler + offset, "-")) {
        size_t width = strspn(ruler + offset, "-");
        append_cell((char *)line + MIN(offset, line_length), width, cells);
        offset += width;
    }
}

/* libcsv is not in strict mode, because sacctmgr does not escape the quotes in a description. */
static void split_delimited_line(char separator, const char *line, GStrvBuilder *cells)
{
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, separator);
    csv_set_realloc_func(&parser, g_realloc);
    csv_parse(&parser, line, strlen(line), append_cell, nullptr, cells);
    csv_fini(&parser, append_cell, nullptr, cells);
    csv_free(&parser);
}

char **table_layout_split_line(TableLayout layout, const char *line)
{
    g_autoptr(GStrvBuilder) cells = g_strv_builder_new();
    if (layout.ruler)
        split_fixed_width_line(layout.ruler, line, cells);
    else
        split_delimited_line(layout.separator, line, cells);
    return g_strv_builder_end(cells);
}

bool table_layout_is_aligned(TableLayout layout, const char *line)
{
    for (const char *ruler = layout.ruler; ruler && *line; line++, ruler += *ruler != '\0')
        if (*ruler != '-' && !g_ascii_isspace(*line))
            return false;
    return true;
}

/* sacctmgr replaces the last character of a truncated cell with '+'. */
static bool has_truncated_cell(TableLayout layout, const char *line)
{
    for (const char *ruler = layout.ruler; ruler && *ruler && *line; line++, ruler++)
        if (*line == '+' && ruler[1] != '-')
            return true;
    return false;
}

bool table_layout_validate_line(TableLayout layout, const char *line, FileLocation location,
                                Error *error)
{
    bool is_aligned = table_layout_is_aligned(layout, line);
    return (is_aligned && !has_truncated_cell(layout, line)) ||
           set_input_error(error, location, "the row %s; export the table with `sacctmgr -P`",
                           is_aligned ? "has a truncated cell, which ends in '+'"
                                      : "is not aligned with the fixed-width header");
}
