/* Reads the content of a file or pipe that may be compressed with gzip, zstd, xz or bzip2, and may
 * be a zip or tar archive of one file. The format is detected from the content. */
#pragma once

#include "sim/util/error.h"

typedef struct Decompressor Decompressor;

/* Returns nullptr on error. A failure to open `path` is reported at `referenced_at`. */
[[nodiscard]] Decompressor *decompressor_open(const char *path, FileLocation referenced_at,
                                              Error *error);
void decompressor_close(Decompressor *decompressor);

/* Reads up to `size` bytes into `buffer`. Returns the number of bytes read, which is less than
 * `size` only at the end of the content, or -1 on error. A second file in an archive, and data
 * after a compressed stream, are errors that are detected at the end of the content. */
[[nodiscard]] int decompressor_read(Decompressor *decompressor, char *buffer, int size,
                                    Error *error);

/* Returns the path of the current file within the archive, or nullptr if there is no archive. */
const char *decompressor_get_member_path(const Decompressor *decompressor);
