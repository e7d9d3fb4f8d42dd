/* Accumulates styled terminal output. Appended text is escaped, so names from the input cannot
 * inject control sequences. */
#pragma once

#include "sim/util/array.h"

constexpr int TERMINAL_WIDTH = 100;

typedef enum : uint8_t {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_SUCCESS,
    STYLE_ERROR,
    STYLE_WARNING
} TextStyle;

typedef struct {
    GString *text;
    bool uses_color; /* if false, styles are ignored */
} TextBuffer;

/* Returns `text` with control characters and invalid UTF-8 replaced by \x and \u escapes. Free the
 * result with g_free. */
char *escape_control_characters(const char *text);
/* Returns the number of terminal columns that `text` occupies. `text` must already be escaped. */
int get_display_width(const char *text);

void text_append(TextBuffer *buffer, TextStyle style, const char *text);
void text_append_newline(TextBuffer *buffer);
/* Appends a line, word-wrapped at TERMINAL_WIDTH. Continuation lines are indented by the width of
 * the leading spaces and hyphens, so that list items align. */
void text_append_line(TextBuffer *buffer, TextStyle style, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Appends a blank line, then `title` in bold. */
void text_append_heading(TextBuffer *buffer, const char *title);
