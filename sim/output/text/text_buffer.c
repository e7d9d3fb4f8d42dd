#include "sim/output/text/text_buffer.h"

#include "sim/util/unicode.h"

#include <stdarg.h>

/* ANSI SGR parameters. */
static const char *const STYLE_CODES[] = {
    [STYLE_BOLD] = "1",   [STYLE_DIM] = "2",      [STYLE_SUCCESS] = "32",
    [STYLE_ERROR] = "31", [STYLE_WARNING] = "33",
};

char *escape_control_characters(const char *text)
{
    GString *escaped_text = g_string_new(nullptr);
    while (*text) {
        gunichar character = g_utf8_get_char_validated(text, -1);
        if (!g_unichar_validate(character)) {
            g_string_append_printf(escaped_text, "\\x%02x", (unsigned char)*text++);
            continue;
        }
        if (is_control_character(character))
            g_string_append_printf(escaped_text, character < 0x80 ? "\\x%02x" : "\\u%04x",
                                   character);
        else
            g_string_append_unichar(escaped_text, character);
        text = g_utf8_next_char(text);
    }
    return g_string_free(escaped_text, FALSE);
}

int get_display_width(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        width += g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
    }
    return width;
}

static void append_escaped_text(TextBuffer *buffer, TextStyle style, const char *escaped_text)
{
    if (buffer->uses_color && style != STYLE_PLAIN)
        g_string_append_printf(buffer->text, "\033[%sm%s\033[0m", STYLE_CODES[style], escaped_text);
    else
        g_string_append(buffer->text, escaped_text);
}

void text_append(TextBuffer *buffer, TextStyle style, const char *text)
{
    g_autofree char *escaped_text = escape_control_characters(text);
    append_escaped_text(buffer, style, escaped_text);
}

void text_append_newline(TextBuffer *buffer)
{
    g_string_append_c(buffer->text, '\n');
}

void text_append_line(TextBuffer *buffer, TextStyle style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *escaped_text = escape_control_characters(text);
    int indent_width = (int)strspn(escaped_text, " -");
    g_auto(GStrv) words = g_strsplit(escaped_text + indent_width, " ", -1);
    g_autoptr(GString) lines = g_string_new_len(escaped_text, indent_width);
    int line_width = indent_width;
    for (char **word = words; *word; word++) {
        int word_width = get_display_width(*word);
        if (word > words && line_width + 1 + word_width > TERMINAL_WIDTH) {
            g_string_append_printf(lines, "\n%*s", indent_width, "");
            line_width = indent_width;
        } else if (word > words) {
            g_string_append_c(lines, ' ');
            line_width++;
        }
        g_string_append(lines, *word);
        line_width += word_width;
    }
    append_escaped_text(buffer, style, lines->str);
    text_append_newline(buffer);
}

void text_append_heading(TextBuffer *buffer, const char *title)
{
    text_append_newline(buffer);
    text_append_line(buffer, STYLE_BOLD, "%s", title);
}
