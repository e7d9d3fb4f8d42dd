/* Columnar tables in an HDF5 file. A table is a group with one dataset per column. The first column
 * is the dimension scale of the others, which netCDF readers require. */
#pragma once

#include "sim/output/hdf5/hdf5_file.h"
#include "sim/util/sim_time.h"

/* A column's in-memory type. The stored type is the same unless noted. */
typedef enum : uint8_t {
    CELL_INT32,
    CELL_INT64,
    CELL_DOUBLE,
    CELL_COUNT, /* double, stored as int64 */
    CELL_TIME,  /* Millis, stored as seconds in a double; UNSET becomes NaN */
    CELL_ENUM,  /* uint8_t */
    CELL_TEXT,  /* const char * */
} CellType;

typedef struct {
    char text[24];
} CellTextBuffer;

/* Consecutive rows of one column, buffered for a single write. */
typedef struct {
    int32_t first_row_index, row_count;
    void *cells;                  /* `row_count` values of the stored type */
    CellTextBuffer *text_buffers; /* one per row, for strings that a `derive` callback formats */
} RowBlock;

typedef struct {
    const char *name, *units, *long_name;
    CellType type;
    int enum_count;
    const char *const *enum_names; /* the `enum_count` value names of a CELL_ENUM column */
    /* The value of row i is at byte `offset + i * stride` of `source`, unless `derive` is set;
     * `derive` then computes `block.cells` from `source`. */
    const void *source;
    size_t offset, stride;
    void (*derive)(const void *source, RowBlock block);
} Hdf5Column;

/* Designated initialisers for an Hdf5Column. */
#define FROM_MEMBER(rows, member)                                                                  \
    .source = (rows), .offset = offsetof(typeof(*(rows)), member), .stride = sizeof *(rows)
#define FROM_ARRAY(values) .source = (values), .stride = sizeof *(values)
#define WITH_ENUM_NAMES(names) .enum_names = (names), .enum_count = G_N_ELEMENTS(names)

/* Returns a column of row indices, for use as a table's dimension. */
Hdf5Column hdf5_make_index_column(const char *name);

/* Creates the group `table_name`. columns[0] becomes the dimension scale of the other columns. */
void hdf5_write_table(Hdf5File *file, const char *table_name, int32_t row_count,
                      const Hdf5Column *columns, int column_count);
#define WRITE_TABLE(file, table, row_count, columns)                                               \
    hdf5_write_table(file, table, row_count, columns, G_N_ELEMENTS(columns))
/* Adds a second dimension scale to an existing table. */
void hdf5_add_dimension(Hdf5File *file, const char *table_name, int32_t row_count,
                        Hdf5Column dimension);
/* Adds a dataset over two dimensions of `table_name`. `matrix.source` holds doubles in row-major
 * order. */
void hdf5_add_matrix(Hdf5File *file, const char *table_name, const char *const dimensions[2],
                     Hdf5Column matrix);

/* Returns the HDF5 datatype in which cells of `type` are stored. */
hid_t hdf5_get_stored_type(const Hdf5File *file, CellType type);
/* Returns the length, at most `max_length`, that divides `row_count` rows into the fewest equal
 * chunks. HDF5 pads the last chunk to this length. */
int32_t hdf5_get_chunk_length(int32_t row_count, int32_t max_length);
/* Creates the dataset for `column` and attaches it to `scale`. If `scale` is H5I_INVALID_HID, the
 * new dataset becomes a dimension scale. Close the result with H5Dclose. */
hid_t hdf5_create_column(Hdf5File *file, hid_t group, const Hdf5Column *column, int32_t row_count,
                         int32_t chunk_length, hid_t scale);
/* Writes `block.cells`, of HDF5 datatype `type`, to the rows of `dataset` in `block`. */
void hdf5_write_block(Hdf5File *file, hid_t dataset, hid_t type, RowBlock block);

/* Returns 0 on failure. */
int32_t hdf5_get_column_length(Hdf5File *file, const char *table_name, const char *column_name);
/* Reads `row_count` cells starting at `first_row_index` into `values`, converted to `type`. */
void hdf5_read_column(Hdf5File *file, const char *table_name, const char *column_name, hid_t type,
                      int32_t first_row_index, int32_t row_count, void *values);
/* Reads one cell of a string or integer column as a string. Free the result with g_free. */
char *hdf5_read_cell_text(Hdf5File *file, const char *table_name, const char *column_name,
                          int32_t row_index);
