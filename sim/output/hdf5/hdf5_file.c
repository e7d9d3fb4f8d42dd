#include "sim/output/hdf5/hdf5_file.h"

#include "sim/output/hdf5/file_checksum.h"

#include <errno.h>
#include <math.h>
#include <sys/mman.h>

static void configure_hdf5_library()
{
    /* If H5Fclose failed on a full disk, HDF5's atexit handler would retry it and crash. */
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

hid_t hdf5_check_status(Hdf5File *file, hid_t status)
{
    if (status < 0 && !file->has_failed) {
        file->has_failed = true;
        file->saved_errno = errno;
    }
    errno = 0;
    return status;
}

/* Object timestamps would make the files of identical runs differ. */
static hid_t create_properties_without_timestamps(hid_t property_class)
{
    hid_t properties = H5Pcreate(property_class);
    H5Pset_obj_track_times(properties, false);
    return properties;
}

/* HDF5 crashes if an allocation fails while it initialises a file's metadata cache, so callers
 * first check that 8 MiB can be mapped. */
static bool has_memory_for_cache()
{
    constexpr size_t probe_size = (size_t)8 << 20;
    void *probe_mapping =
        mmap(nullptr, probe_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return probe_mapping != MAP_FAILED && munmap(probe_mapping, probe_size) == 0;
}

/* Returns a file access property list. Close it with H5Pclose. */
static hid_t initialize_file(Hdf5File *file)
{
    configure_hdf5_library();
    *file = (Hdf5File){
        .text_type = H5Tcopy(H5T_C_S1),
        .group_properties = create_properties_without_timestamps(H5P_GROUP_CREATE),
        .dataset_properties = create_properties_without_timestamps(H5P_DATASET_CREATE),
    };
    H5Tset_size(file->text_type, H5T_VARIABLE);
    H5Tset_cset(file->text_type, H5T_CSET_UTF8);
    /* HDF5 rejects a mandatory filter on a dataset of strings, but applies an optional one. */
    H5Pset_filter(file->dataset_properties, H5Z_FILTER_FLETCHER32, H5Z_FLAG_OPTIONAL, 0, nullptr);

    hid_t access_properties = H5Pcreate(H5P_FILE_ACCESS);
    /* Files are never modified in place, and shared file systems often do not support locks. */
    H5Pset_file_locking(access_properties, false, true);
    /* Each chunk is written once and whole, so a chunk cache would only use memory. */
    H5Pset_cache(access_properties, 0, 0, 0, 0);
    /* The format of HDF5 1.10 is the first with checksums on all metadata, including chunk indexes.
     */
    H5Pset_libver_bounds(access_properties, H5F_LIBVER_V110, H5F_LIBVER_V110);
    return access_properties;
}

void hdf5_close(Hdf5File *file)
{
    H5Tclose(file->text_type);
    H5Pclose(file->group_properties);
    H5Pclose(file->dataset_properties);
    hdf5_check_status(file, H5Fclose(file->id));
}

bool is_hdf5_file(const char *path)
{
    configure_hdf5_library();
    /* Probing a pipe would consume its data. */
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && H5Fis_hdf5(path) > 0;
}

bool hdf5_open_unverified(Hdf5File *file, const char *path)
{
    /* A false result would be reported as a corrupt file instead of a memory error. */
    if (!has_memory_for_cache())
        g_error("out of memory");
    hid_t access_properties = initialize_file(file);
    file->id = hdf5_check_status(file, H5Fopen(path, H5F_ACC_RDONLY, access_properties));
    H5Pclose(access_properties);
    return !file->has_failed;
}

bool hdf5_open(Hdf5File *file, const char *path)
{
    haddr_t hdf5_size = 0;
    if (hdf5_open_unverified(file, path))
        file->has_failed =
            H5Fget_eoa(file->id, &hdf5_size) < 0 || !file_checksum_verify(path, hdf5_size);
    return !file->has_failed;
}

bool hdf5_create(Hdf5File *file, const char *path, const char *temporary_path, AccessLimit limit,
                 Error *error)
{
    if (!has_memory_for_cache())
        return set_out_of_memory_error(error);
    FileReplacement replacement;
    if (!file_replacement_begin(&replacement, path, temporary_path, limit, error)) {
        file_replacement_clear(&replacement);
        return false;
    }
    hid_t access_properties = initialize_file(file);
    hid_t creation_properties = create_properties_without_timestamps(H5P_FILE_CREATE);
    file->replacement = replacement;

    file->id = hdf5_check_status(file, H5Fcreate(replacement.temporary_path, H5F_ACC_TRUNC,
                                                 creation_properties, access_properties));
    H5Pclose(creation_properties);
    H5Pclose(access_properties);
    return !file->has_failed || hdf5_commit(file, error);
}

bool hdf5_commit(Hdf5File *file, Error *error)
{
    g_auto(FileReplacement) replacement = file->replacement;
    hdf5_close(file);
    if (!file->has_failed && !file_checksum_append(replacement.descriptor))
        hdf5_check_status(file, -1);
    if (!file->has_failed)
        return file_replacement_commit(&replacement, error);
    return file->saved_errno ? set_output_error(error, replacement.path, file->saved_errno)
                             : set_write_error(error, replacement.path, "the HDF5 library failed");
}

hid_t hdf5_create_group(Hdf5File *file, const char *name)
{
    return hdf5_check_status(
        file, H5Gcreate2(file->id, name, H5P_DEFAULT, file->group_properties, H5P_DEFAULT));
}

/* Closes `dataspace`. */
static void set_attribute(Hdf5File *file, hid_t object, const char *name, hid_t type,
                          hid_t dataspace, const void *value)
{
    hid_t attribute = hdf5_check_status(
        file, H5Acreate2(object, name, type, dataspace, H5P_DEFAULT, H5P_DEFAULT));
    hdf5_check_status(file, H5Awrite(attribute, type, value));
    H5Aclose(attribute);
    H5Sclose(dataspace);
}

void hdf5_set_scalar(Hdf5File *file, hid_t object, const char *name, hid_t type, const void *value)
{
    set_attribute(file, object, name, type, H5Screate(H5S_SCALAR), value);
}

void hdf5_set_text(Hdf5File *file, hid_t object, const char *name, const char *text)
{
    g_autofree char *valid_text = g_utf8_make_valid(text, -1);
    hdf5_set_scalar(file, object, name, file->text_type, (const void *)&valid_text);
}

void hdf5_set_int(Hdf5File *file, hid_t object, const char *name, int64_t value)
{
    hdf5_set_scalar(file, object, name, H5T_NATIVE_INT64, &value);
}

void hdf5_set_double(Hdf5File *file, hid_t object, const char *name, double value)
{
    hdf5_set_scalar(file, object, name, H5T_NATIVE_DOUBLE, &value);
}

void hdf5_set_enum_names(Hdf5File *file, hid_t object, const char *const *names, int name_count)
{
    int8_t values[INT8_MAX];
    g_autoptr(GString) flag_meanings = g_string_new(nullptr);
    for (int value = 0; value < name_count; value++) {
        values[value] = (int8_t)value;
        /* flag_meanings is space-separated. */
        g_autofree char *token = g_strdelimit(g_strdup(names[value]), " ", '_');
        g_string_append_printf(flag_meanings, "%s%s", value ? " " : "", token);
    }
    hid_t dataspace = H5Screate_simple(1, &(hsize_t){name_count}, nullptr);
    set_attribute(file, object, "flag_values", H5T_NATIVE_INT8, dataspace, values);
    hdf5_set_text(file, object, "flag_meanings", flag_meanings->str);
}

void hdf5_get_scalar(Hdf5File *file, const char *group_path, const char *name, hid_t type,
                     void *value)
{
    hid_t attribute = H5Aopen_by_name(file->id, group_path, name, H5P_DEFAULT, H5P_DEFAULT);
    hid_t dataspace = H5Aget_space(attribute);
    bool is_scalar = H5Sget_simple_extent_npoints(dataspace) == 1;
    hdf5_check_status(file, is_scalar ? H5Aread(attribute, type, value) : -1);
    H5Sclose(dataspace);
    H5Aclose(attribute);
}

double hdf5_get_double(Hdf5File *file, const char *group_path, const char *name)
{
    double value = NAN;
    hdf5_get_scalar(file, group_path, name, H5T_NATIVE_DOUBLE, &value);
    return value;
}

char *hdf5_get_text(Hdf5File *file, const char *group_path, const char *name)
{
    char *text = nullptr;
    hdf5_get_scalar(file, group_path, name, file->text_type, (void *)&text);
    return hdf5_take_string(text);
}

char *hdf5_take_string(char *text)
{
    char *copy = g_utf8_make_valid(text ? text : "", -1);
    H5free_memory(text);
    return copy;
}
