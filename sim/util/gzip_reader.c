#include "sim/util/gzip_reader.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

constexpr int BLOCK_SIZE = 64 << 10;
constexpr unsigned char GZIP_SIGNATURE[] = {0x1f, 0x8b};
/* The windowBits value that selects the gzip container. */
constexpr int GZIP_WINDOW_BITS = MAX_WBITS + 16;

struct GzipReader {
    FILE *file;
    FileLocation location;
    bool is_gzip;
    bool is_in_member;
    z_stream inflater; /* `next_in` and `avail_in` delimit the unread part of `input_buffer` */
    unsigned char input_buffer[BLOCK_SIZE], output_buffer[BLOCK_SIZE];
};

/* Reads from the file if no input is buffered. `avail_in` is then 0 only at the end of the file. */
static bool refill_input(GzipReader *reader, Error *error)
{
    if (reader->inflater.avail_in > 0)
        return true;
    reader->inflater.next_in = reader->input_buffer;
    reader->inflater.avail_in = fread(reader->input_buffer, 1, BLOCK_SIZE, reader->file);
    return !ferror(reader->file) ||
           set_input_error(error, reader->location, "cannot read: %s", strerror(errno));
}

static bool detect_gzip(GzipReader *reader, Error *error)
{
    if (!refill_input(reader, error))
        return false;
    reader->is_gzip = reader->inflater.avail_in >= sizeof GZIP_SIGNATURE &&
                      memcmp(reader->input_buffer, GZIP_SIGNATURE, sizeof GZIP_SIGNATURE) == 0;
    return !reader->is_gzip || inflateInit2(&reader->inflater, GZIP_WINDOW_BITS) == Z_OK ||
           set_out_of_memory_error(error);
}

GzipReader *gzip_reader_open(const char *path, FileLocation referenced_at, Error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file) {
        set_input_error(error, referenced_at, "cannot open %s: %s", path, strerror(errno));
        return nullptr;
    }
    GzipReader *reader = g_new0(GzipReader, 1);
    reader->file = file;
    reader->location.file = g_intern_string(path);
    if (!detect_gzip(reader, error))
        g_clear_pointer(&reader, gzip_reader_close);
    return reader;
}

void gzip_reader_close(GzipReader *reader)
{
    inflateEnd(&reader->inflater);
    fclose(reader->file);
    g_free(reader);
}

/* Decompresses buffered input, of which there must be at least one byte. */
static bool inflate_input(GzipReader *reader, Error *error)
{
    z_stream *inflater = &reader->inflater;
    /* tar pads its compressed output with zero bytes. */
    if (!reader->is_in_member && *inflater->next_in == 0) {
        inflater->next_in++;
        inflater->avail_in--;
        return true;
    }
    if (!reader->is_in_member && *inflater->next_in != GZIP_SIGNATURE[0])
        return set_input_error(error, reader->location,
                               "the gzip data is followed by other data; to read both, "
                               "decompress the file with `zcat -f`");
    int status = inflate(inflater, Z_NO_FLUSH);
    reader->is_in_member = status != Z_STREAM_END;
    if (status == Z_STREAM_END)
        status = inflateReset(inflater);
    if (status == Z_MEM_ERROR)
        return set_out_of_memory_error(error);
    return status == Z_OK ||
           set_input_error(error, reader->location,
                           "the gzip data is corrupt; copy or download the file again");
}

static bool fill_output(GzipReader *reader, Error *error)
{
    z_stream *inflater = &reader->inflater;
    inflater->next_out = reader->output_buffer;
    inflater->avail_out = BLOCK_SIZE;
    while (inflater->avail_out > 0) {
        if (!refill_input(reader, error))
            return false;
        if (inflater->avail_in == 0)
            return !reader->is_in_member ||
                   set_input_error(error, reader->location,
                                   "the gzip data is truncated; copy or download the file again");
        if (!inflate_input(reader, error))
            return false;
    }
    return true;
}

int gzip_reader_read_block(GzipReader *reader, const void **block, Error *error)
{
    if (reader->is_gzip) {
        *block = reader->output_buffer;
        return fill_output(reader, error) ? BLOCK_SIZE - (int)reader->inflater.avail_out : -1;
    }
    if (!refill_input(reader, error))
        return -1;
    int size = (int)reader->inflater.avail_in;
    reader->inflater.avail_in = 0;
    *block = reader->input_buffer;
    return size;
}
