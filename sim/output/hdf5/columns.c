#include "sim/output/hdf5/columns.h"

#include "sim/util/array.h"

#include <hdf5_hl.h>
#include <math.h>

/* A block of rows is one HDF5 chunk per column. Every column of a block is written before the next
 * block, while the source rows are still in the CPU cache. */
constexpr int MAX_BLOCK_CELLS = 16384;

int32_t hdf5_get_chunk_length(int32_t row_count, int32_t max_length)
{
    int32_t last_row_index = MAX(row_count - 1, 0);
    int32_t chunk_count = last_row_index / max_length + 1;
    return last_row_index / chunk_count + 1;
}

static void derive_row_indices(const void *, RowBlock block)
{
    int32_t *cells = block.cells;
    for (int32_t i = 0; i < block.row_count; i++)
        cells[i] = block.first_row_index + i;
}

Hdf5Column hdf5_make_index_column(const char *name)
{
    return (Hdf5Column){name, "1", "row index", CELL_INT32, .derive = derive_row_indices};
}

hid_t hdf5_get_stored_type(const Hdf5File *file, CellType type)
{
    const hid_t types[] = {
        [CELL_INT32] = H5T_NATIVE_INT32,   [CELL_INT64] = H5T_NATIVE_INT64,
        [CELL_DOUBLE] = H5T_NATIVE_DOUBLE, [CELL_COUNT] = H5T_NATIVE_INT64,
        [CELL_TIME] = H5T_NATIVE_DOUBLE,   [CELL_ENUM] = H5T_NATIVE_INT8,
        [CELL_TEXT] = file->text_type,
    };
    return types[type];
}

static double convert_to_seconds_or_nan(Millis time)
{
    return time == UNSET ? NAN : to_seconds(time);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GATHER_CELLS(StoredType, convert, SourceType)                                              \
    for (int32_t i = 0; i < block.row_count; i++)                                                  \
        ((StoredType *)block.cells)[i] = convert(*(SourceType const *)(first_cell + i * stride));  \
    break
// NOLINTEND(bugprone-macro-parentheses)

/* Copies the strided values of `column->source` into `block.cells`, in the stored type. */
static void gather_cells(const Hdf5Column *column, RowBlock block)
{
    size_t stride = column->stride;
    const char *first_cell =
        (const char *)column->source + column->offset + block.first_row_index * stride;
    switch (column->type) {
    case CELL_INT32:
        GATHER_CELLS(int32_t, , int32_t);
    case CELL_INT64:
        GATHER_CELLS(int64_t, , int64_t);
    case CELL_DOUBLE:
        GATHER_CELLS(double, , double);
    case CELL_COUNT:
        GATHER_CELLS(int64_t, (int64_t), double);
    case CELL_TIME:
        GATHER_CELLS(double, convert_to_seconds_or_nan, Millis);
    case CELL_ENUM:
        GATHER_CELLS(uint8_t, , uint8_t);
    case CELL_TEXT:
        GATHER_CELLS(const char *, , char *);
    }
}

static hid_t create_dataset(Hdf5File *file, hid_t group, const Hdf5Column *column, int rank,
                            const hsize_t *dimension_sizes, const hsize_t *chunk_sizes)
{
    hdf5_check_status(file, H5Pset_chunk(file->dataset_properties, rank, chunk_sizes));
    hid_t dataspace = H5Screate_simple(rank, dimension_sizes, nullptr);
    hid_t dataset = hdf5_check_status(
        file, H5Dcreate2(group, column->name, hdf5_get_stored_type(file, column->type), dataspace,
                         H5P_DEFAULT, file->dataset_properties, H5P_DEFAULT));
    H5Sclose(dataspace);
    hdf5_set_text(file, dataset, "units", column->units);
    hdf5_set_text(file, dataset, "long_name", column->long_name);
    if (column->type == CELL_ENUM)
        hdf5_set_enum_names(file, dataset, column->enum_names, column->enum_count);
    return dataset;
}

hid_t hdf5_create_column(Hdf5File *file, hid_t group, const Hdf5Column *column, int32_t row_count,
                         int32_t chunk_length, hid_t scale)
{
    hid_t dataset =
        create_dataset(file, group, column, 1, &(hsize_t){row_count}, &(hsize_t){chunk_length});
    if (!file->has_failed)
        hdf5_check_status(file, scale == H5I_INVALID_HID ? H5DSset_scale(dataset, column->name)
                                                         : H5DSattach_scale(dataset, scale, 0));
    return dataset;
}

/* The dataspaces for transferring a range of rows between a dataset and a contiguous buffer. */
typedef struct {
    hid_t memory_space, file_space;
} RowSelection;

static RowSelection select_rows(hid_t dataset, hsize_t first_row_index, hsize_t row_count)
{
    RowSelection selection = {H5Screate_simple(1, &row_count, nullptr), H5Dget_space(dataset)};
    if (H5Sget_simple_extent_ndims(selection.file_space) == 1)
        H5Sselect_hyperslab(selection.file_space, H5S_SELECT_SET, &first_row_index, nullptr,
                            &row_count, nullptr);
    return selection;
}

static void close_selection(RowSelection selection)
{
    H5Sclose(selection.memory_space);
    H5Sclose(selection.file_space);
}

void hdf5_write_block(Hdf5File *file, hid_t dataset, hid_t type, RowBlock block)
{
    RowSelection selection = select_rows(dataset, block.first_row_index, block.row_count);
    hdf5_check_status(file, H5Dwrite(dataset, type, selection.memory_space, selection.file_space,
                                     H5P_DEFAULT, block.cells));
    close_selection(selection);
}

static void fill_and_write_block(Hdf5File *file, hid_t dataset, const Hdf5Column *column,
                                 RowBlock block)
{
    if (column->derive)
        column->derive(column->source, block);
    else
        gather_cells(column, block);
    hdf5_write_block(file, dataset, hdf5_get_stored_type(file, column->type), block);
}

/* Closes `group`. */
static void write_columns(Hdf5File *file, hid_t group, int32_t row_count, const Hdf5Column *columns,
                          int column_count)
{
    int32_t chunk_length = hdf5_get_chunk_length(row_count, MAX_BLOCK_CELLS);
    g_autofree hid_t *datasets = NEW(hid_t, column_count);
    for (int i = 0; i < column_count; i++)
        datasets[i] = hdf5_create_column(file, group, &columns[i], row_count, chunk_length,
                                         i == 0 ? H5I_INVALID_HID : datasets[0]);

    g_autofree void *cells = NEW(int64_t, chunk_length);
    g_autofree CellTextBuffer *text_buffers = NEW(CellTextBuffer, chunk_length);
    for (int64_t first_row_index = 0; first_row_index < row_count;
         first_row_index += chunk_length) {
        RowBlock block = {(int32_t)first_row_index,
                          (int32_t)MIN(row_count - first_row_index, chunk_length), cells,
                          text_buffers};
        for (int i = 0; i < column_count && !file->has_failed; i++)
            fill_and_write_block(file, datasets[i], &columns[i], block);
    }
    for (int i = 0; i < column_count; i++)
        hdf5_check_status(file, H5Dclose(datasets[i]));
    H5Gclose(group);
}

void hdf5_write_table(Hdf5File *file, const char *table_name, int32_t row_count,
                      const Hdf5Column *columns, int column_count)
{
    if (!file->has_failed)
        write_columns(file, hdf5_create_group(file, table_name), row_count, columns, column_count);
}

void hdf5_add_dimension(Hdf5File *file, const char *table_name, int32_t row_count,
                        Hdf5Column dimension)
{
    if (!file->has_failed)
        write_columns(file, H5Gopen2(file->id, table_name, H5P_DEFAULT), row_count, &dimension, 1);
}

static hid_t open_column(Hdf5File *file, const char *table_name, const char *column_name)
{
    g_autofree char *path = g_strconcat(table_name, "/", column_name, nullptr);
    return hdf5_check_status(file, H5Dopen2(file->id, path, H5P_DEFAULT));
}

void hdf5_add_matrix(Hdf5File *file, const char *table_name, const char *const dimensions[2],
                     Hdf5Column matrix)
{
    if (file->has_failed)
        return;
    hsize_t dimension_sizes[2] = {hdf5_get_column_length(file, table_name, dimensions[0]),
                                  hdf5_get_column_length(file, table_name, dimensions[1])};
    hid_t group = H5Gopen2(file->id, table_name, H5P_DEFAULT);
    int32_t row_size = (int32_t)MAX(dimension_sizes[1], 1);
    hsize_t chunk_sizes[2] = {
        hdf5_get_chunk_length((int32_t)dimension_sizes[0], MAX(MAX_BLOCK_CELLS / row_size, 1)),
        row_size};
    hid_t dataset = create_dataset(file, group, &matrix, 2, dimension_sizes, chunk_sizes);
    for (int axis = 0; axis < 2; axis++) {
        hid_t scale = open_column(file, table_name, dimensions[axis]);
        hdf5_check_status(file, H5DSattach_scale(dataset, scale, axis));
        H5Dclose(scale);
    }
    hdf5_check_status(
        file, H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, matrix.source));
    hdf5_check_status(file, H5Dclose(dataset));
    H5Gclose(group);
}

int32_t hdf5_get_column_length(Hdf5File *file, const char *table_name, const char *column_name)
{
    hid_t dataset = open_column(file, table_name, column_name);
    hid_t dataspace = H5Dget_space(dataset);
    hssize_t length = H5Sget_simple_extent_npoints(dataspace);
    H5Sclose(dataspace);
    H5Dclose(dataset);
    hdf5_check_status(file, length < INT32_MAX ? length : -1);
    return file->has_failed ? 0 : (int32_t)length;
}

void hdf5_read_column(Hdf5File *file, const char *table_name, const char *column_name, hid_t type,
                      int32_t first_row_index, int32_t row_count, void *values)
{
    if (file->has_failed || row_count == 0)
        return;
    hid_t dataset = open_column(file, table_name, column_name);
    RowSelection selection = select_rows(dataset, first_row_index, row_count);
    hdf5_check_status(file, H5Dread(dataset, type, selection.memory_space, selection.file_space,
                                    H5P_DEFAULT, values));
    close_selection(selection);
    H5Dclose(dataset);
}

char *hdf5_read_cell_text(Hdf5File *file, const char *table_name, const char *column_name,
                          int32_t row_index)
{
    hid_t dataset = open_column(file, table_name, column_name);
    hid_t type = H5Dget_type(dataset);
    bool is_integer = H5Tget_class(type) == H5T_INTEGER;
    H5Tclose(type);
    H5Dclose(dataset);
    if (is_integer) {
        int64_t value = 0;
        hdf5_read_column(file, table_name, column_name, H5T_NATIVE_INT64, row_index, 1, &value);
        return g_strdup_printf("%" G_GINT64_FORMAT, value);
    }
    char *text = nullptr;
    hdf5_read_column(file, table_name, column_name, file->text_type, row_index, 1, (void *)&text);
    return hdf5_take_string(text);
}
