#include "sim/output/hdf5/file_checksum.h"

#include "sim/util/file.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <unistd.h>

/* The CRC-32 of any data that is followed by its own little-endian CRC-32. */
constexpr uint32_t CRC32_RESIDUE = 0x2144df1c;

/* Reads the whole file, and leaves `descriptor` at its end. Returns false on a read error. */
static bool compute_file_crc32(int descriptor, uint32_t *checksum)
{
    unsigned char buffer[64 << 10];
    ssize_t byte_count = lseek(descriptor, 0, SEEK_SET);
    *checksum = 0;
    while (byte_count >= 0 && (byte_count = read(descriptor, buffer, sizeof buffer)) > 0)
        *checksum = libdeflate_crc32(*checksum, buffer, byte_count);
    return byte_count == 0;
}

bool file_checksum_append(int descriptor)
{
    uint32_t checksum;
    return compute_file_crc32(descriptor, &checksum) &&
           file_write_bytes(descriptor, &(uint32_t){GUINT32_TO_LE(checksum)}, sizeof checksum);
}

bool file_checksum_verify(const char *path, uint64_t hdf5_size)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    uint32_t checksum;
    bool is_valid = (uint64_t)lseek(descriptor, 0, SEEK_END) == hdf5_size ||
                    (compute_file_crc32(descriptor, &checksum) && checksum == CRC32_RESIDUE);
    close(descriptor);
    return is_valid;
}
