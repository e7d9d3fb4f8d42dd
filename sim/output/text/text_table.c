#include "sim/output/text/text_table.h"

#include <stdarg.h>

constexpr int COLUMN_GAP = 2;

static char *escape_and_elide_text(const char *text)
{
    g_autofree char *escaped_text = escape_control_characters(text);
    glong length = g_utf8_strlen(escaped_text, -1);
    if (length <= MAX_CELL_WIDTH)
        return g_steal_pointer(&escaped_text);
    glong side_length = (MAX_CELL_WIDTH - 3) / 2;
    g_autofree char *prefix = g_utf8_substring(escaped_text, 0, side_length);
    return g_strconcat(prefix, "...", g_utf8_offset_to_pointer(escaped_text, length - side_length),
                       nullptr);
}

static TextRow *get_last_row(TextTable *table)
{
    return &table->rows.data[table->rows.count - 1];
}

void text_table_add_row(TextTable *table, TextStyle style, const char *label)
{
    ARRAY_PUSH(table->rows, (TextRow){});
    text_table_add_cell(table, style, label);
}

void text_table_add_header(TextTable *table, const char *label, ...)
{
    text_table_add_row(table, STYLE_BOLD, label);
    va_list titles;
    va_start(titles, label);
    for (const char *title; (title = va_arg(titles, const char *));)
        text_table_add_cell(table, STYLE_BOLD, title);
    va_end(titles);
}

void text_table_add_cell(TextTable *table, TextStyle style, const char *text)
{
    TextRow *row = get_last_row(table);
    ARRAY_PUSH(row->cells, ((TextCell){escape_and_elide_text(text), style}));
}

void text_table_add_comment(TextTable *table, const char *comment)
{
    get_last_row(table)->comment = comment;
}

static int get_column_width(const TextTable *table, int column_index)
{
    int width = column_index == 0 ? table->min_label_width : table->min_cell_width;
    FOR_EACH (row, table->rows)
        if (column_index < row->cells.count)
            width = MAX(width, get_display_width(row->cells.data[column_index].text));
    return width;
}

/* Renders the label and the columns in [`first_column_index`, `end_column_index`). Padding is
 * emitted only before text, so that lines have no trailing spaces. */
static void render_row(TextBuffer *buffer, const TextRow *row, const int *column_widths,
                       int first_column_index, int end_column_index)
{
    text_append(buffer, row->cells.data[0].style, row->cells.data[0].text);
    int padding_width = column_widths[0] - get_display_width(row->cells.data[0].text);
    for (int column_index = first_column_index;
         column_index < MIN(end_column_index, row->cells.count); column_index++) {
        const TextCell *cell = &row->cells.data[column_index];
        padding_width += COLUMN_GAP + column_widths[column_index] - get_display_width(cell->text);
        if (!*cell->text)
            continue;
        g_string_append_printf(buffer->text, "%*s", padding_width, "");
        text_append(buffer, cell->style, cell->text);
        padding_width = 0;
    }
    int comment_offset = column_widths[0] + COLUMN_GAP;
    for (int i = first_column_index; i < MIN(end_column_index, row->cells.count); i++)
        comment_offset += column_widths[i] + COLUMN_GAP;
    bool is_comment_inline =
        row->comment && comment_offset + get_display_width(row->comment) <= TERMINAL_WIDTH;
    if (is_comment_inline) {
        g_string_append_printf(buffer->text, "%*s", padding_width + COLUMN_GAP, "");
        text_append(buffer, STYLE_DIM, row->comment);
    }
    text_append_newline(buffer);
    if (row->comment && !is_comment_inline)
        text_append_line(buffer, STYLE_DIM, "  %s", row->comment);
}

static void clear_table(TextTable *table)
{
    FOR_EACH (row, table->rows) {
        FOR_EACH (cell, row->cells)
            g_free(cell->text);
        ARRAY_FREE(row->cells);
    }
    ARRAY_FREE(table->rows);
}

void text_table_flush(TextTable *table, TextBuffer *buffer)
{
    int column_count = table->rows.count ? table->rows.data[0].cells.count : 0;
    g_autofree int *column_widths = NEW(int, column_count);
    for (int column_index = 0; column_index < column_count; column_index++)
        column_widths[column_index] = get_column_width(table, column_index);

    for (int first_column_index = 1, end_column_index; first_column_index < column_count;
         first_column_index = end_column_index) {
        int block_width = column_widths[0] + COLUMN_GAP + column_widths[first_column_index];
        for (end_column_index = first_column_index + 1;
             end_column_index < column_count &&
             block_width + COLUMN_GAP + column_widths[end_column_index] <= TERMINAL_WIDTH;
             end_column_index++)
            block_width += COLUMN_GAP + column_widths[end_column_index];
        text_append_newline(buffer);
        FOR_EACH (row, table->rows)
            render_row(buffer, row, column_widths, first_column_index, end_column_index);
    }
    clear_table(table);
}
