/* A terminal table: a left-aligned label column, followed by right-aligned value columns. */
#pragma once

#include "sim/output/text/text_buffer.h"

constexpr int MAX_CELL_WIDTH = 36; /* characters */

typedef struct {
    char *text; /* already escaped */
    TextStyle style;
} TextCell;

typedef struct {
    ARRAY(TextCell) cells;
    const char *comment; /* follows the last column, or the row if too wide; may be nullptr */
} TextRow;

/* A zero-initialised table is empty. */
typedef struct {
    ARRAY(TextRow) rows;
    int min_label_width, min_cell_width; /* for alignment with another table */
} TextTable;

/* Starts a row. The first row determines the column count; later rows may have fewer cells. */
void text_table_add_row(TextTable *table, TextStyle style, const char *label);
/* Adds a bold row with `label` and the nullptr-terminated list of column titles. */
void text_table_add_header(TextTable *table, const char *label, ...) G_GNUC_NULL_TERMINATED;
/* Adds a cell to the last row. Text longer than MAX_CELL_WIDTH is elided in the middle. */
void text_table_add_cell(TextTable *table, TextStyle style, const char *text);
/* Sets the comment of the last row. `comment` must remain valid until text_table_flush. */
void text_table_add_comment(TextTable *table, const char *comment);

/* Appends the table to `buffer` and frees its rows. Columns beyond TERMINAL_WIDTH continue in
 * further blocks, each of which repeats the labels. */
void text_table_flush(TextTable *table, TextBuffer *buffer);
