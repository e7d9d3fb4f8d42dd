/* Reads a text file line by line, in constant memory. */
#pragma once

#include "sim/util/input_stream.h"

/* The maximum line length, including the line terminator. */
constexpr int MAX_LINE_BYTES = 256 << 10;

typedef struct {
    char *text; /* the current line without its terminator; the caller may modify it */
    size_t length;
    FileLocation location;
    uint32_t crc32; /* see input_stream_get_crc32 */
    bool has_failed;

    /* Private. */
    InputStream *stream;
    char *buffer;
    char *cursor, *end; /* the unread part of `buffer` */
    char terminator;    /* LF or CR; 0 before the first read */
    bool is_at_eof;
} LineReader;

/* A failure to open `path` is reported at `referenced_at`. The caller must close `reader` even if
 * this fails. */
[[nodiscard]] bool line_reader_open(LineReader *reader, const char *path,
                                    FileLocation referenced_at, Error *error);
void line_reader_close(LineReader *reader);

/* Advances to the next line. Returns false at the end of the file and on error; an error also sets
 * `reader->failed`. */
[[nodiscard]] bool line_reader_read_line(LineReader *reader, Error *error);
/* Like line_reader_read_line, but `text` is all the buffered input, without a NUL terminator, and
 * the line number is not updated. */
[[nodiscard]] bool line_reader_read_block(LineReader *reader, Error *error);

/* Returns up to MAX_LINE_BYTES from the start of the file without consuming them, or nullptr on
 * error. Call it before the first read; the result is valid until that read. */
[[nodiscard]] const char *line_reader_peek_prefix(LineReader *reader, Error *error);
