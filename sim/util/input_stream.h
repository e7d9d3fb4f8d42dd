/* Sequential reading of a text file that may be compressed, or may start with a byte order mark.
 * decompressor.h lists the compression formats. UTF-16 with a byte order mark is converted
 * to UTF-8, and a leading UTF-8 byte order mark is removed. Other bytes are not validated. */
#pragma once

#include "sim/util/error.h"

#include <stdint.h>

#define UTF8_BOM "\xef\xbb\xbf"

typedef struct InputStream InputStream;

/* Returns nullptr on error. A failure to open `path` is reported at `referenced_at`, the location
 * where the user specified the file. */
[[nodiscard]] InputStream *input_stream_open(const char *path, FileLocation referenced_at,
                                             Error *error);
void input_stream_close(InputStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(InputStream, input_stream_close)

/* Reads up to `size` bytes into `buffer`. Returns the number of bytes read, which is less than
 * `size` only at the end of the file, or -1 on error. */
[[nodiscard]] int input_stream_read(InputStream *stream, char *buffer, int size, Error *error);

/* The CRC-32 and size of the bytes consumed so far: decompressed, but in the original encoding and
 * including any byte order mark. */
uint32_t input_stream_get_crc32(const InputStream *stream);
int64_t input_stream_get_raw_size(const InputStream *stream);
