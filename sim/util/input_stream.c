#include "sim/util/input_stream.h"

#include "sim/util/binary_format.h"
#include "sim/util/decompressor.h"

#include <errno.h>
#include <libdeflate.h>
#include <string.h>

constexpr int CHUNK_SIZE = 32 << 10;

struct InputStream {
    Decompressor *decompressor;
    FileLocation location;
    uint32_t crc32;
    int64_t raw_size;

    GIConv converter; /* from UTF-16; nullptr for any other input */
    char raw_buffer[CHUNK_SIZE];
    size_t unconverted_size; /* bytes at the start of `raw_buffer` that await conversion */
    char decoded_buffer[CHUNK_SIZE / 2 * 3]; /* a UTF-16 code unit needs at most 3 bytes of UTF-8 */

    const char *output_cursor, *output_end; /* output not yet returned, in either buffer */
};

/* Reads decompressed bytes. The return value is that of input_stream_read. */
static int read_raw_bytes(InputStream *stream, char *buffer, int size, Error *error)
{
    int read_size = decompressor_read(stream->decompressor, buffer, size, error);
    if (read_size < 0)
        return -1;
    stream->crc32 = libdeflate_crc32(stream->crc32, buffer, read_size);
    stream->raw_size += read_size;
    return read_size;
}

/* Windows tools save "Unicode" files as UTF-16 with a byte order mark. Every ASCII character then
 * contains a zero byte, which excludes 8-bit text that starts with the same two bytes. */
static bool is_utf16(const char *prefix, int prefix_size)
{
    return prefix_size >= 2 && (!memcmp(prefix, "\xff\xfe", 2) || !memcmp(prefix, "\xfe\xff", 2)) &&
           (prefix_size == 2 || memchr(prefix, '\0', prefix_size));
}

static bool detect_encoding(InputStream *stream, Error *error)
{
    constexpr int BOM_SIZE = sizeof UTF8_BOM - 1;
    int size = read_raw_bytes(stream, stream->raw_buffer, CHUNK_SIZE, error);
    if (size < 0 ||
        !reject_binary_signature(stream->location.file, stream->raw_buffer, size, error))
        return false;
    if (!is_utf16(stream->raw_buffer, size)) {
        bool has_bom = size >= BOM_SIZE && !memcmp(stream->raw_buffer, UTF8_BOM, BOM_SIZE);
        stream->output_cursor = stream->raw_buffer + (has_bom ? BOM_SIZE : 0);
        stream->output_end = stream->raw_buffer + size;
        return true;
    }
    /* iconv takes the byte order from the mark, and removes the mark. */
    GIConv converter = g_iconv_open("UTF-8", "UTF-16");
    if (converter == (GIConv)-1)
        return set_system_error(error, "%s: cannot convert from UTF-16: %s", stream->location.file,
                                strerror(errno));
    stream->converter = converter;
    stream->unconverted_size = size;
    return true;
}

InputStream *input_stream_open(const char *path, FileLocation referenced_at, Error *error)
{
    Decompressor *decompressor = decompressor_open(path, referenced_at, error);
    if (!decompressor)
        return nullptr;
    InputStream *stream = g_new0(InputStream, 1);
    stream->decompressor = decompressor;
    stream->location.file = g_intern_string(path);
    if (!reject_workbook_archive(path, decompressor_get_member_path(decompressor), error) ||
        !detect_encoding(stream, error))
        g_clear_pointer(&stream, input_stream_close);
    return stream;
}

void input_stream_close(InputStream *stream)
{
    decompressor_close(stream->decompressor);
    g_clear_pointer(&stream->converter, g_iconv_close);
    g_free(stream);
}

/* Converts the next chunk of UTF-16 into `decoded_buffer`, which is empty only at the end of
 * the file. A surrogate pair that crosses the end of the chunk is left for the next call. */
static bool convert_chunk(InputStream *stream, Error *error)
{
    int capacity = CHUNK_SIZE - (int)stream->unconverted_size;
    int read_size =
        read_raw_bytes(stream, stream->raw_buffer + stream->unconverted_size, capacity, error);
    if (read_size < 0)
        return false;
    char *input = stream->raw_buffer, *output = stream->decoded_buffer;
    gsize input_size = stream->unconverted_size + read_size,
          output_size = sizeof stream->decoded_buffer;
    bool is_at_eof = read_size < capacity;
    if (g_iconv(stream->converter, &input, &input_size, &output, &output_size) == (gsize)-1 &&
        (errno != EINVAL || is_at_eof))
        return set_input_error(error, stream->location, "the UTF-16 text is invalid or truncated");
    memmove(stream->raw_buffer, input, input_size);
    stream->unconverted_size = input_size;
    stream->output_cursor = stream->decoded_buffer;
    stream->output_end = output;
    return true;
}

int input_stream_read(InputStream *stream, char *buffer, int size, Error *error)
{
    int total_size = 0;
    while (total_size < size) {
        if (stream->output_cursor == stream->output_end && !stream->converter) {
            int read_size = read_raw_bytes(stream, buffer + total_size, size - total_size, error);
            return read_size < 0 ? -1 : total_size + read_size;
        }
        if (stream->output_cursor == stream->output_end && !convert_chunk(stream, error))
            return -1;
        int read_size = MIN(size - total_size, (int)(stream->output_end - stream->output_cursor));
        if (read_size == 0)
            break;
        memcpy(buffer + total_size, stream->output_cursor, read_size);
        stream->output_cursor += read_size;
        total_size += read_size;
    }
    return total_size;
}

uint32_t input_stream_get_crc32(const InputStream *stream)
{
    return stream->crc32;
}

int64_t input_stream_get_raw_size(const InputStream *stream)
{
    return stream->raw_size;
}
