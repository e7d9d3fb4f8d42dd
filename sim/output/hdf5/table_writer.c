#include "sim/output/hdf5/table_writer.h"

#include <errno.h>

constexpr int MAX_BUFFERED_ROWS = 2048;

void table_writer_open(TableWriter *writer, Hdf5File *file, const char *table_name,
                       const char *dimension_name, int64_t row_count)
{
    if (row_count > INT32_MAX) {
        errno = EFBIG;
        hdf5_check_status(file, -1);
    }
    *writer = (TableWriter){.file = file,
                            .group = hdf5_create_group(file, table_name),
                            .row_count = (int32_t)MIN(row_count, INT32_MAX),
                            .strings = g_string_chunk_new(1 << 16)};
    writer->chunk_length = hdf5_get_chunk_length(writer->row_count, MAX_BUFFERED_ROWS);
    table_writer_add_column(writer, hdf5_make_index_column(dimension_name));
}

void table_writer_add_column(TableWriter *writer, Hdf5Column column)
{
    hid_t scale = writer->columns.count == 0 ? H5I_INVALID_HID : writer->columns.data[0].dataset;
    hid_t dataset = hdf5_create_column(writer->file, writer->group, &column, writer->row_count,
                                       writer->chunk_length, scale);
    hid_t type = hdf5_get_stored_type(writer->file, column.type);
    ARRAY_PUSH(writer->columns,
               ((BufferedColumn){dataset, type, H5Tget_size(type), g_byte_array_new()}));
}

static void flush_rows(TableWriter *writer)
{
    FOR_EACH (column, writer->columns) {
        RowBlock block = {.first_row_index = writer->written_row_count,
                          .row_count = writer->buffered_row_count,
                          .cells = column->buffered_cells->data};
        if (!writer->file->has_failed && block.row_count > 0)
            hdf5_write_block(writer->file, column->dataset, column->type, block);
        g_byte_array_set_size(column->buffered_cells, 0);
    }
    writer->written_row_count += writer->buffered_row_count;
    writer->buffered_row_count = 0;
    g_string_chunk_clear(writer->strings);
}

void table_writer_close(TableWriter *writer)
{
    flush_rows(writer);
    FOR_EACH (column, writer->columns) {
        hdf5_check_status(writer->file, H5Dclose(column->dataset));
        g_byte_array_unref(column->buffered_cells);
    }
    ARRAY_FREE(writer->columns);
    g_string_chunk_free(writer->strings);
    H5Gclose(writer->group);
}

int32_t table_writer_begin_row(TableWriter *writer)
{
    if (writer->buffered_row_count == writer->chunk_length)
        flush_rows(writer);
    int32_t row_index = writer->written_row_count + writer->buffered_row_count++;
    writer->next_column_index = 0;
    table_writer_append_int(writer, row_index);
    return row_index;
}

static void append_cell(TableWriter *writer, const void *cell)
{
    const BufferedColumn *column = &writer->columns.data[writer->next_column_index++];
    g_byte_array_append(column->buffered_cells, cell, column->cell_size);
}

void table_writer_append_int(TableWriter *writer, int64_t value)
{
    size_t cell_size = writer->columns.data[writer->next_column_index].cell_size;
    if (cell_size == sizeof(int8_t))
        append_cell(writer, &(int8_t){(int8_t)value});
    else if (cell_size == sizeof(int32_t))
        append_cell(writer, &(int32_t){(int32_t)value});
    else
        append_cell(writer, &value);
}

void table_writer_append_double(TableWriter *writer, double value)
{
    append_cell(writer, &value);
}

void table_writer_append_text(TableWriter *writer, const char *text)
{
    g_autofree char *valid_text = g_utf8_make_valid(text, -1);
    const char *copy = g_string_chunk_insert(writer->strings, valid_text);
    append_cell(writer, (const void *)&copy);
}
