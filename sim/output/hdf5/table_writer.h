/* Writes an HDF5 table row by row, for data that is too large to hold in memory. */
#pragma once

#include "sim/output/hdf5/columns.h"
#include "sim/util/array.h"

typedef struct {
    hid_t dataset, type;
    size_t cell_size;
    GByteArray *buffered_cells;
} BufferedColumn;

typedef struct {
    Hdf5File *file;
    hid_t group;
    int32_t row_count, written_row_count, buffered_row_count;
    int32_t chunk_length; /* rows per HDF5 chunk, and per write */
    ARRAY(BufferedColumn) columns;
    int32_t next_column_index;
    GStringChunk *strings; /* owns the strings of the buffered rows */
} TableWriter;

/* Creates the table `table_name` with the index column `dimension_name`. Exactly `row_count` rows
 * must follow. */
void table_writer_open(TableWriter *writer, Hdf5File *file, const char *table_name,
                       const char *dimension_name, int64_t row_count);
/* Must precede the first row. `column.source` is ignored, and `column.type` must not be CELL_COUNT
 * or CELL_TIME. */
void table_writer_add_column(TableWriter *writer, Hdf5Column column);
void table_writer_close(TableWriter *writer);

/* Starts a row and returns its index. Append one value per added column, in column order. */
int32_t table_writer_begin_row(TableWriter *writer);
/* Appends to a CELL_INT32, CELL_INT64 or CELL_ENUM column. */
void table_writer_append_int(TableWriter *writer, int64_t value);
void table_writer_append_double(TableWriter *writer, double value);
void table_writer_append_text(TableWriter *writer, const char *text);
