/* Jansson parses only complete values, so this scanner finds the end of each item and passes the
 * item's text to Jansson. */
#include "sim/trace/reader/json_reader.h"

#include <stdio.h>
#include <string.h>

/* The size limit of one object, excluding indentation. */
constexpr int MAX_JSON_ITEM_MIB = 2;

typedef struct {
    LineReader *lines;
    const char *cursor, *end; /* the unread part of the current block */
    FileLocation location;
    const char *list_key;
    JsonItemHandler handle_item;
    void *context;
    Error *error;
} JsonScanner;

/* The text of the object being scanned, and the lexer state at its end. */
typedef struct {
    GString *text;
    FileLocation location;
    int depth;
    bool is_in_string, is_escaped;
    size_t last_string_offset; /* offset in `text` of the last string, after its opening quote */
} JsonObjectBuffer;

/* Returns the next byte without consuming it, or EOF. */
static inline int peek_byte(JsonScanner *scanner)
{
    if (scanner->cursor == scanner->end) {
        if (!line_reader_read_block(scanner->lines, scanner->error))
            return EOF;
        scanner->cursor = scanner->lines->text;
        scanner->end = scanner->cursor + scanner->lines->length;
    }
    return (unsigned char)*scanner->cursor;
}

static int skip_whitespace(JsonScanner *scanner)
{
    int byte;
    for (; (byte = peek_byte(scanner)) != EOF && g_ascii_isspace(byte); scanner->cursor++)
        scanner->location.line += byte == '\n';
    return byte;
}

static bool set_syntax_error(JsonScanner *scanner, const char *expected_token)
{
    bool is_at_eof = peek_byte(scanner) == EOF;
    if (scanner->lines->has_failed)
        return false;
    return is_at_eof ? set_input_error(scanner->error, scanner->location, "the JSON is truncated")
                     : set_input_error(scanner->error, scanner->location,
                                       "invalid JSON: expected %s", expected_token);
}

/* Indentation is dropped, but a blank after an alphanumeric character is preserved as a token
 * separator. */
static inline void append_byte(JsonObjectBuffer *buffer, char byte)
{
    GString *text = buffer->text;
    if (buffer->is_in_string) {
        buffer->is_in_string = buffer->is_escaped || byte != '"';
        buffer->is_escaped = !buffer->is_escaped && byte == '\\';
    } else if (byte == ' ' || byte == '\t') {
        if (!g_ascii_isalnum(text->str[text->len - 1]))
            return;
    } else if (byte == '"') {
        buffer->is_in_string = true;
        buffer->last_string_offset = text->len + 1;
    } else if (byte == 'N' && text->len > 2 && g_str_equal(text->str + text->len - 2, "Na")) {
        /* Python's json module writes a missing number as NaN, which Jansson rejects. */
        g_string_append(g_string_truncate(text, text->len - 2), "null");
        return;
    } else {
        buffer->depth += (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
    }
    g_string_append_c(text, byte);
}

static bool is_after_key(const JsonObjectBuffer *buffer, const char *key)
{
    const char *last_string = buffer->text->str + buffer->last_string_offset;
    return key && buffer->depth == 1 && !buffer->is_in_string &&
           g_str_has_prefix(last_string, key) && last_string[strlen(key)] == '"';
}

/* Scans to the end of the object. Stops early, before the '[', at an array under `list_key`. */
static bool scan_object(JsonScanner *scanner, JsonObjectBuffer *buffer, const char *list_key)
{
    do {
        int byte = peek_byte(scanner);
        if (byte == EOF)
            return set_syntax_error(scanner, "the end of the object");
        if (byte == '[' && is_after_key(buffer, list_key))
            return true;
        if (buffer->text->len > MAX_JSON_ITEM_MIB << 20)
            return set_input_error(scanner->error, buffer->location,
                                   "JSON object size exceeds the maximum of %d MiB",
                                   MAX_JSON_ITEM_MIB);
        append_byte(buffer, (char)byte);
        scanner->location.line += byte == '\n';
        scanner->cursor++;
    } while (buffer->depth > 0);
    return true;
}

static bool parse_object(const JsonScanner *scanner, const JsonObjectBuffer *buffer, bool is_item)
{
    json_error_t parse_error;
    json_t *object =
        json_loadb(buffer->text->str, buffer->text->len, JSON_REJECT_DUPLICATES, &parse_error);
    FileLocation location = buffer->location;
    if (!object) {
        g_autofree char *cause = g_utf8_make_valid(parse_error.text, -1);
        location.line += MAX(parse_error.line - 1, 0);
        return json_error_code(&parse_error) == json_error_out_of_memory
                   ? set_out_of_memory_error(scanner->error)
                   : set_input_error(scanner->error, location, "invalid JSON: %s", cause);
    }
    bool ok = !is_item || scanner->handle_item(object, location, scanner->context, scanner->error);
    json_decref(object);
    return ok;
}

static bool read_item_array(JsonScanner *scanner)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    scanner->cursor++;
    for (bool is_first = true; skip_whitespace(scanner) != ']'; is_first = false) {
        if (!is_first && peek_byte(scanner) != ',')
            return set_syntax_error(scanner, "a comma or the end of the array");
        scanner->cursor += !is_first;
        if (skip_whitespace(scanner) != '{')
            return set_syntax_error(scanner, "an object");
        JsonObjectBuffer item = {.text = g_string_truncate(text, 0), .location = scanner->location};
        if (!scan_object(scanner, &item, nullptr) || !parse_object(scanner, &item, true))
            return false;
    }
    scanner->cursor++;
    return true;
}

static bool read_top_level_object(JsonScanner *scanner)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    JsonObjectBuffer outer_object = {.text = text, .location = scanner->location};
    if (!scan_object(scanner, &outer_object, scanner->list_key))
        return false;
    if (outer_object.depth == 0)
        return parse_object(scanner, &outer_object, true);

    long array_start_line = scanner->location.line;
    if (!read_item_array(scanner))
        return false;
    /* Validate the rest of the object with an empty array in place of the items. The start line is
     * adjusted so that errors after the array have the correct line number. */
    outer_object.location.line += scanner->location.line - array_start_line;
    g_string_append(text, "[]");
    return scan_object(scanner, &outer_object, nullptr) &&
           parse_object(scanner, &outer_object, false);
}

bool json_read_items(LineReader *lines, const char *list_key, JsonItemHandler handle_item,
                     void *context, Error *error)
{
    JsonScanner scanner = {.lines = lines,
                           .location = {lines->location.file, lines->location.line + 1},
                           .list_key = list_key,
                           .handle_item = handle_item,
                           .context = context,
                           .error = error};
    for (int byte; (byte = skip_whitespace(&scanner)) != EOF;) {
        if (byte != '[' && byte != '{')
            return set_syntax_error(&scanner, "an array or an object");
        if (byte == '[' ? !read_item_array(&scanner) : !read_top_level_object(&scanner))
            return false;
    }
    return !lines->has_failed;
}

bool json_prefix_has_key(const char *prefix, const char *key)
{
    g_autofree char *quoted_key = g_strdup_printf("\"%s\"", key);
    prefix += strspn(prefix, " \t\r\n[");
    return *prefix == '{' && strstr(prefix, quoted_key);
}
