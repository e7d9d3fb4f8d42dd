/* Splits the lines of a table into cells. The table is delimited, as `sacctmgr -P` prints it or a
 * spreadsheet saves it, or has the fixed-width columns that sacctmgr prints by default. */
#pragma once

#include "sim/util/error.h"

#define TABLE_SEPARATORS "|,;\t"

typedef struct {
    char separator;    /* one of TABLE_SEPARATORS; unused if `ruler` is set */
    const char *ruler; /* the line with a run of dashes for each fixed-width column; or nullptr */
} TableLayout;

/* Returns the layout of a table that has `header_line`. `next_line` is the line below the header,
 * or nullptr, and must outlive the result. */
TableLayout table_layout_detect(const char *header_line, const char *next_line);

/* Returns the trimmed, unquoted cells of `line`. Free the result with g_strfreev. */
char **table_layout_split_line(TableLayout layout, const char *line);

/* Returns false if `line` has text outside the fixed-width columns. */
bool table_layout_is_aligned(TableLayout layout, const char *line);

/* Fails if `line` has fixed-width columns and is misaligned or has a truncated cell. */
[[nodiscard]] bool table_layout_validate_line(TableLayout layout, const char *line,
                                              FileLocation location, Error *error);
