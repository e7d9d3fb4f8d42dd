/* An open HDF5 file and its attributes. The first error sets `failed` and later calls remain safe,
 * so the caller checks `failed` once, after the last call. */
#pragma once

#include "sim/util/file.h"

#include <hdf5.h>

typedef struct {
    hid_t id;
    hid_t text_type; /* variable-length UTF-8 */
    bool has_failed;
    int saved_errno;                            /* errno at the first failure, or 0 */
    hid_t group_properties, dataset_properties; /* creation properties that omit timestamps */
    FileReplacement replacement;                /* unused if the file is opened for reading */
} Hdf5File;

/* Creates a temporary file; the parameters are those of file_replacement_begin. On success the
 * caller must call hdf5_commit; `path` is not modified before then. */
[[nodiscard]] bool hdf5_create(Hdf5File *file, const char *path, const char *temporary_path,
                               AccessLimit limit, Error *error);
/* Closes the temporary file, appends its checksum, syncs it and renames it. If `file->failed`,
 * deletes the temporary file instead. */
[[nodiscard]] bool hdf5_commit(Hdf5File *file, Error *error);

bool is_hdf5_file(const char *path);
/* Opens `path` read-only, and verifies the checksum of the whole file. Call hdf5_close even if this
 * fails. */
bool hdf5_open(Hdf5File *file, const char *path);
/* Like hdf5_open, without reading the whole file. The caller must not read strings, because HDF5
 * does not detect their corruption. */
bool hdf5_open_unverified(Hdf5File *file, const char *path);
void hdf5_close(Hdf5File *file);

/* Records a failure if `status`, the result of an HDF5 call, is negative. Returns `status`. */
hid_t hdf5_check_status(Hdf5File *file, hid_t status);

/* Close the result with H5Gclose. */
hid_t hdf5_create_group(Hdf5File *file, const char *name);

/* Each setter creates the attribute `name` on `object`. */
void hdf5_set_scalar(Hdf5File *file, hid_t object, const char *name, hid_t type, const void *value);
void hdf5_set_text(Hdf5File *file, hid_t object, const char *name, const char *text);
void hdf5_set_int(Hdf5File *file, hid_t object, const char *name, int64_t value);
void hdf5_set_double(Hdf5File *file, hid_t object, const char *name, double value);
/* Creates the CF attributes flag_values and flag_meanings, which map each value i to names[i]. */
void hdf5_set_enum_names(Hdf5File *file, hid_t object, const char *const *names, int name_count);

/* Each getter reads the attribute `name` of the group at `group_path`. On failure,
 * hdf5_get_scalar leaves `value` unchanged, and the others return NaN or "". */
void hdf5_get_scalar(Hdf5File *file, const char *group_path, const char *name, hid_t type,
                     void *value);
double hdf5_get_double(Hdf5File *file, const char *group_path, const char *name);
/* Free the result with g_free. */
char *hdf5_get_text(Hdf5File *file, const char *group_path, const char *name);

/* Frees `text`, which HDF5 allocated, and returns a copy in valid UTF-8 ("" for nullptr). Free the
 * copy with g_free. */
char *hdf5_take_string(char *text);
