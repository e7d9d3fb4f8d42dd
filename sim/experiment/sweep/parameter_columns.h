/* The table columns that identify a row's point: its case and each varied parameter. */
#pragma once

#include "sim/experiment/sweep/design.h"
#include "sim/output/hdf5/table_writer.h"

typedef struct {
    Hdf5Column column;
    const SweepParameter *parameter; /* nullptr for the `case` column */
    double cached_number;
    char *cached_text;
} ParameterColumn;

typedef struct {
    const SweepDesign *design;
    int64_t cached_point_index; /* the point of the cached values; initially NONE */
    ARRAY(ParameterColumn) columns;
} ParameterColumns;

ParameterColumns parameter_columns_make(const SweepDesign *design);
void parameter_columns_clear(ParameterColumns *parameters);

void parameter_columns_add_to_table(const ParameterColumns *parameters, TableWriter *writer);
/* Appends the values at `point_index` to the current row of `writer`. */
void parameter_columns_append_values(ParameterColumns *parameters, int64_t point_index,
                                     TableWriter *writer);
