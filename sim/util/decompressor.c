#include "sim/util/decompressor.h"

#include "sim/util/gzip_reader.h"
#include "sim/util/pattern.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <string.h>

/* The members that macOS and Windows add to an archive, and other hidden files. */
static const char METADATA_PATH_PATTERN[] =
    "(^|/)(__MACOSX/|\\.[^/]*$|Thumbs\\.db$|desktop\\.ini$)";

/* Exceeds the size of a zip file's end records, whose comment has at most 65,535 bytes. */
constexpr guint ZIP_TAIL_SIZE = 128 << 10;

struct Decompressor {
    GzipReader *gzip_reader;
    int64_t input_size;   /* the bytes passed from `gzip_reader` to `archive` */
    Error input_error;    /* from `gzip_reader` */
    GByteArray *zip_tail; /* the last bytes of the input; nullptr once it is known not to be zip */
    struct archive *archive;
    FileLocation location;
    char *member_path;
    bool is_at_eof;
};

static la_ssize_t read_input_block(struct archive *, void *context, const void **block)
{
    Decompressor *decompressor = context;
    int size = gzip_reader_read_block(decompressor->gzip_reader, block, &decompressor->input_error);
    decompressor->input_size += MAX(size, 0);
    GByteArray *tail = decompressor->zip_tail;
    if (tail && size > 0) {
        if (tail->len > 2 * ZIP_TAIL_SIZE)
            g_byte_array_remove_range(tail, 0, tail->len - ZIP_TAIL_SIZE);
        g_byte_array_append(tail, *block, size);
    }
    return size;
}

static bool set_archive_error(const Decompressor *decompressor, Error *error)
{
    if (decompressor->input_error.kind != ERROR_NONE) {
        *error = decompressor->input_error;
        return false;
    }
    if (archive_errno(decompressor->archive) == ENOMEM)
        return set_out_of_memory_error(error);
    const char *message = archive_error_string(decompressor->archive);
    g_autofree char *cause = g_utf8_make_valid(message ? message : "unexpected end of file", -1);
    return set_input_error(error, decompressor->location,
                           "the compressed data is truncated, corrupt or unsupported: %s",
                           g_strstrip(cause));
}

/* Returns a libarchive status. libarchive converts member paths to the encoding of the thread's
 * locale, and omits a path that it cannot convert. */
static int read_header(struct archive *archive, struct archive_entry **entry)
{
    locale_t utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    locale_t previous_locale = uselocale(utf8_locale);
    int status = archive_read_next_header(archive, entry);
    uselocale(previous_locale);
    g_clear_pointer(&utf8_locale, freelocale);
    return status;
}

/* Advances to the next regular file that is not metadata, and sets `*path` to a copy of its path.
 * Leaves `*path` unchanged if there is no further file. */
static bool find_next_member(Decompressor *decompressor, char **path, Error *error)
{
    struct archive_entry *entry;
    for (int status; (status = read_header(decompressor->archive, &entry)) != ARCHIVE_EOF;) {
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return set_archive_error(decompressor, error);
        const char *entry_path = archive_entry_pathname(entry) ? archive_entry_pathname(entry) : "";
        if (archive_entry_filetype(entry) == AE_IFREG &&
            !pattern_matches(METADATA_PATH_PATTERN, entry_path, 0)) {
            *path = g_utf8_make_valid(entry_path, -1);
            break;
        }
    }
    return true;
}

static bool open_archive(Decompressor *decompressor, Error *error)
{
    struct archive *archive = decompressor->archive = archive_read_new();
    if (!archive)
        return set_out_of_memory_error(error);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_format_empty(archive);
    archive_read_support_format_raw(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip_streamable(archive);
    /* Reading past tar's end marker also verifies the checksum at the end of the compressed data.
     */
    archive_read_set_format_option(archive, "tar", "read_concatenated_archives", "1");
    if (archive_read_open(archive, decompressor, nullptr, read_input_block, nullptr) != ARCHIVE_OK)
        return set_archive_error(decompressor, error);
    if (!find_next_member(decompressor, &decompressor->member_path, error))
        return false;
    decompressor->is_at_eof = !decompressor->member_path;
    if ((archive_format(archive) & ARCHIVE_FORMAT_BASE_MASK) != ARCHIVE_FORMAT_ZIP ||
        archive_filter_code(archive, 0) != ARCHIVE_FILTER_NONE)
        g_clear_pointer(&decompressor->zip_tail, g_byte_array_unref);
    return true;
}

Decompressor *decompressor_open(const char *path, FileLocation referenced_at, Error *error)
{
    GzipReader *gzip_reader = gzip_reader_open(path, referenced_at, error);
    if (!gzip_reader)
        return nullptr;
    Decompressor *decompressor = g_new0(Decompressor, 1);
    decompressor->gzip_reader = gzip_reader;
    decompressor->zip_tail = g_byte_array_new();
    decompressor->location.file = g_intern_string(path);
    if (!open_archive(decompressor, error))
        g_clear_pointer(&decompressor, decompressor_close);
    return decompressor;
}

void decompressor_close(Decompressor *decompressor)
{
    archive_read_free(decompressor->archive);
    gzip_reader_close(decompressor->gzip_reader);
    g_clear_pointer(&decompressor->zip_tail, g_byte_array_unref);
    g_free(decompressor->member_path);
    g_free(decompressor);
}

static uint32_t read_little_endian(const uint8_t *bytes, int size)
{
    uint32_t value = 0;
    while (size-- > 0)
        value = value << 8 | bytes[size];
    return value;
}

/* Returns whether the input ends with the end record of a zip file that starts at offset 0, and
 * optional zero padding. libarchive's streaming reader stops before that record. The layout is in
 * sections 4.3.14 to 4.3.16 of PKWARE's APPNOTE.TXT. Offsets are compared modulo 2^32. */
static bool has_final_zip_end_record(const Decompressor *decompressor)
{
    constexpr int END_RECORD_SIZE = 22;
    constexpr int ZIP64_END_RECORD_SIZE = 56;
    constexpr int ZIP64_LOCATOR_SIZE = 20;
    const GByteArray *tail = decompressor->zip_tail;
    int64_t unpadded_size = tail->len;
    while (unpadded_size > 0 && tail->data[unpadded_size - 1] == 0)
        unpadded_size--;
    for (int64_t index = (int64_t)tail->len - END_RECORD_SIZE; index >= ZIP64_LOCATOR_SIZE;
         index--) {
        const uint8_t *record = tail->data + index, *locator = record - ZIP64_LOCATOR_SIZE;
        if (memcmp(record, "PK\5\6", 4) != 0)
            continue;
        uint32_t comment_size = read_little_endian(record + 20, 2);
        uint32_t expected_offset =
            memcmp(locator, "PK\6\7", 4) == 0
                ? read_little_endian(locator + 8, 4) + ZIP64_END_RECORD_SIZE + ZIP64_LOCATOR_SIZE
                : read_little_endian(record + 16, 4) + read_little_endian(record + 12, 4);
        if (expected_offset == (uint32_t)(decompressor->input_size - tail->len + index))
            return index + END_RECORD_SIZE + comment_size >= unpadded_size;
    }
    return false;
}

/* Fails if the input has content after the first member. */
static bool validate_remainder(Decompressor *decompressor, Error *error)
{
    g_autofree char *second_path = nullptr;
    if (!find_next_member(decompressor, &second_path, error))
        return false;
    if (second_path)
        return set_input_error(error, decompressor->location,
                               "the archive has more than one file ('%.200s', '%.200s'); extract "
                               "it, and specify the files to read",
                               decompressor->member_path, second_path);
    const void *block;
    while (read_input_block(nullptr, decompressor, &block) > 0)
        continue;
    if (decompressor->input_error.kind != ERROR_NONE)
        return set_archive_error(decompressor, error);
    if (decompressor->zip_tail && !has_final_zip_end_record(decompressor))
        return set_input_error(error, decompressor->location,
                               "the zip data is truncated or followed by other data; to read "
                               "several files, list them under `trace`");
    /* libarchive's bzip2 filter stops, without an error, at data that is not bzip2. */
    return decompressor_get_member_path(decompressor) ||
           archive_filter_bytes(decompressor->archive, -1) == decompressor->input_size ||
           set_input_error(error, decompressor->location, "the %s data is followed by other data",
                           archive_filter_name(decompressor->archive, 0));
}

int decompressor_read(Decompressor *decompressor, char *buffer, int size, Error *error)
{
    int total_size = 0;
    while (total_size < size && !decompressor->is_at_eof) {
        la_ssize_t read_size =
            archive_read_data(decompressor->archive, buffer + total_size, size - total_size);
        decompressor->is_at_eof = read_size <= 0;
        if (read_size < 0) {
            set_archive_error(decompressor, error);
            return -1;
        }
        if (read_size == 0 && !validate_remainder(decompressor, error))
            return -1;
        total_size += (int)read_size;
    }
    return total_size;
}

const char *decompressor_get_member_path(const Decompressor *decompressor)
{
    bool is_archive = archive_format(decompressor->archive) != ARCHIVE_FORMAT_RAW;
    return is_archive ? decompressor->member_path : nullptr;
}
