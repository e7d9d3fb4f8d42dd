/* Reads a file or pipe, and decompresses it if it starts with the gzip signature.
 *
 * This layer uses zlib because the gzip filter of libarchive (up to 3.8) does not verify the
 * CRC-32, and so returns corrupt data without an error. gzread discards data after the last gzip
 * member, also without an error. */
#pragma once

#include "sim/util/error.h"

typedef struct GzipReader GzipReader;

/* Returns nullptr on error. A failure to open `path` is reported at `referenced_at`. */
[[nodiscard]] GzipReader *gzip_reader_open(const char *path, FileLocation referenced_at,
                                           Error *error);
void gzip_reader_close(GzipReader *reader);

/* Sets `*block` to the next bytes, which are valid until the next call. Returns their size, 0 at
 * the end of the file, or -1 on error. */
[[nodiscard]] int gzip_reader_read_block(GzipReader *reader, const void **block, Error *error);
