#include "sim/trace/reader/line_reader.h"

#include <string.h>

bool line_reader_open(LineReader *reader, const char *path, FileLocation referenced_at,
                      Error *error)
{
    *reader = (LineReader){.location = {g_intern_string(path), 0},
                           .stream = input_stream_open(path, referenced_at, error)};
    if (!reader->stream)
        return false;
    reader->buffer = reader->cursor = reader->end = g_malloc(MAX_LINE_BYTES + 1);
    return true;
}

void line_reader_close(LineReader *reader)
{
    g_clear_pointer(&reader->stream, input_stream_close);
    g_clear_pointer(&reader->buffer, g_free);
}

static bool refill_buffer(LineReader *reader, Error *error)
{
    int unread_size = (int)(reader->end - reader->cursor);
    if (unread_size == MAX_LINE_BYTES)
        return set_input_error(error,
                               (FileLocation){reader->location.file, reader->location.line + 1},
                               "line length exceeds the maximum of %d KiB", MAX_LINE_BYTES >> 10);
    memmove(reader->buffer, reader->cursor, unread_size);
    char *chunk = reader->buffer + unread_size;
    int chunk_size = input_stream_read(reader->stream, chunk, MAX_LINE_BYTES - unread_size, error);
    if (chunk_size < 0)
        return false;
    if (memchr(chunk, '\0', chunk_size))
        return set_input_error(error, (FileLocation){reader->location.file, 0},
                               "the file contains NUL bytes, so it is binary, or UTF-16 without a "
                               "byte order mark; save it as UTF-8 CSV");
    reader->crc32 = input_stream_get_crc32(reader->stream);
    reader->cursor = reader->buffer;
    reader->end = chunk + chunk_size;
    reader->is_at_eof = chunk_size == 0;
    if (!reader->terminator)
        reader->terminator = memchr(chunk, '\n', chunk_size) ? '\n' : '\r';
    return true;
}

const char *line_reader_peek_prefix(LineReader *reader, Error *error)
{
    reader->has_failed = !refill_buffer(reader, error);
    if (reader->has_failed)
        return nullptr;
    *reader->end = '\0';
    return reader->cursor;
}

bool line_reader_read_block(LineReader *reader, Error *error)
{
    if (reader->cursor == reader->end && !reader->is_at_eof)
        reader->has_failed = !refill_buffer(reader, error);
    reader->text = reader->cursor;
    reader->length = reader->end - reader->cursor;
    reader->cursor = reader->end;
    return reader->length > 0;
}

bool line_reader_read_line(LineReader *reader, Error *error)
{
    char *end;
    while (!(end = memchr(reader->cursor, reader->terminator, reader->end - reader->cursor)) &&
           !reader->is_at_eof) {
        reader->has_failed = !refill_buffer(reader, error);
        if (reader->has_failed)
            return false;
    }
    if (reader->cursor == reader->end)
        return false;

    char *text = reader->cursor;
    reader->cursor = end ? end + 1 : reader->end;
    end = end ? end : reader->end;
    while (end > text && end[-1] == '\r')
        end--;
    *end = '\0';
    /* In concatenated files, a byte order mark can start any line. */
    if (text[0] == UTF8_BOM[0] && g_str_has_prefix(text, UTF8_BOM))
        text += strlen(UTF8_BOM);
    reader->text = text;
    reader->length = end - text;
    reader->location.line++;
    return true;
}
