/* The CRC-32 that follows the HDF5 data of a result file. HDF5 ignores bytes after its end-of-file
 * address. Its own checksums do not cover the global heap, which holds every string. */
#pragma once

#include <stdint.h>

/* Appends the little-endian CRC-32 of the file's content. Returns false with errno set on error. */
[[nodiscard]] bool file_checksum_append(int descriptor);

/* Returns whether the CRC-32 of `path` is valid or absent. It is absent if the file ends at
 * `hdf5_size`, as does a file that another program or an earlier version wrote. */
[[nodiscard]] bool file_checksum_verify(const char *path, uint64_t hdf5_size);
