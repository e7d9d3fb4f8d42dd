/* The column layout of sacct's text output, and the tokenizer for its lines. */
#pragma once

#include "sim/trace/formats/sacct/fields.h"
#include "sim/util/array.h"

constexpr int MAX_SACCT_COLUMNS = 256;

typedef struct {
    char delimiter[8]; /* empty if the columns have fixed widths */
    int32_t count;
    SacctField fields[MAX_SACCT_COLUMNS];
    int32_t end_offsets[MAX_SACCT_COLUMNS]; /* in bytes; only for fixed-width columns */
} SacctColumns;

typedef ARRAY(char *) SacctTokens;

/* Splits `text` in place at each `delimiter`. A cell that a spreadsheet has quoted is one token. */
void sacct_split_line(char *text, const char *delimiter, SacctTokens *tokens);

/* Returns false if `line` is not an sacct header. */
bool sacct_parse_header(const char *line, SacctColumns *columns);
/* Reads the column widths from the line of dashes under a fixed-width header. Returns false if
 * `line` does not have one run of dashes for each column. */
bool sacct_parse_column_widths(const char *line, SacctColumns *columns);

static inline bool sacct_has_field(const SacctColumns *columns, SacctField field)
{
    for (int32_t i = 0; i < columns->count; i++)
        if (columns->fields[i] == field)
            return true;
    return false;
}
